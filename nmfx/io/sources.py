"""The public data sets: where they come from, on what terms, and where they go in the data folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from nmfx.io.images import Pixels


@dataclass(frozen=True)
class Download:
    """`target` is under the data folder. `file` is the download's own name; an archive is unpacked."""

    target: str
    file: str
    url: str
    checksum: str | None = None


@dataclass(frozen=True)
class Source:
    place: str
    contents: str
    credit: str
    terms: str
    page: str
    downloads: tuple[Download, ...] = ()


CONCEPTS = (
    "cambridge campusinfall cannonbeach cherries columbiagorge football greenlake sanjuans springflowers "
    "yellowstone"
).split()
_UW = "http://imagedatabase.cs.washington.edu/groundtruth/"
_YALE = "https://www.cs.yale.edu/cvc/projects/yalefacesB/yalefacesB.html"
_CROPPED = "https://web.archive.org/web/20220127084451id_/http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/"
_ORL = "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip"
_NEWS = "https://ndownloader.figshare.com/files/5975967"
_MOVIES = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"
_BARBARA = "https://homepages.cae.wisc.edu/~ece533/images/barbara.png"
_PEPPERS = "https://sipi.usc.edu/database/download.php?vol=misc&img=4.2.07"
_RESEARCH = "For research, with credit. Do not pass it on."
_TEST_PICTURE = "Long used in research. Its copyright is unclear, so do not pass it on."


def _single(place: str, file: str, url: str, checksum: str | None = None, **about: str) -> Source:
    return Source(place, page=url, downloads=(Download(place, file, url, checksum),), **about)


SOURCES = {
    "uw-concepts": Source(
        "uw-concepts",
        contents=f"a folder of images for each of {', '.join(CONCEPTS)}",
        credit="Linda Shapiro's group, University of Washington",
        terms=_RESEARCH,
        page=_UW,
        downloads=tuple(
            Download(f"uw-concepts/{name}", f"{name}.tar", f"{_UW}_tars.for.download/{name}.tar")
            for name in CONCEPTS
        ),
    ),
    "yaleb-full": Source(
        "yaleb-full",
        contents="a folder for each of the ten people, with at least 384 uncropped images in each",
        credit="Georghiades, Belhumeur and Kriegman 2001",
        terms=_RESEARCH,
        page=_YALE,
    ),
    "yaleb": _single(
        "yaleb",
        "CroppedYale.zip",
        f"{_CROPPED}CroppedYale.zip",
        "sha256:8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573",
        contents="a folder of cropped images for each person",
        credit="Georghiades, Belhumeur and Kriegman 2001; crops by Lee, Ho and Kriegman 2005",
        terms=_RESEARCH,
    ),
    "scenes": Source(
        "scenes",
        contents="48 images in a folder for each of ten outdoor classes of the 15 Scenes set",
        credit="Oliva and Torralba; Fei-Fei and Perona; Lazebnik, Schmid and Ponce",
        terms=_RESEARCH,
        page="the pages of Lazebnik, Schmid and Ponce 2006",
    ),
    "orl": _single(
        "orl",
        "att_faces.zip",
        _ORL,
        "sha256:509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
        contents="a folder of ten images for each of 40 people",
        credit="Olivetti Research Laboratory",
        terms=_RESEARCH,
    ),
    "barbara": _single(
        "images/barbara.png",
        "barbara.png",
        _BARBARA,
        contents="the grey 512×512 Barbara",
        credit="a standard test image",
        terms=_TEST_PICTURE,
    ),
    "peppers": Source(
        "images/peppers.png",
        contents="the dark grey 512×512 Peppers, whose mean is 104.21",
        credit="USC-SIPI image database",
        terms=_TEST_PICTURE,
        page="a collection of standard test images",
    ),
    "peppers-colour": _single(
        "images/peppers_colour.tiff",
        "4.2.07.tiff",
        _PEPPERS,
        contents="the colour Peppers",
        credit="USC-SIPI image database",
        terms=_TEST_PICTURE,
    ),
    "20news": _single(
        "20news",
        "20news-bydate.tar.gz",
        _NEWS,
        "sha256:8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
        contents="the training and test posts, in a folder for each group",
        credit="Ken Lang; split by Jason Rennie",
        terms="The posts belong to their authors. Use them for research, with credit.",
    ),
    "ml-100k": _single(
        "ml-100k",
        "ml-100k.zip",
        _MOVIES,
        "md5:0e33842e24a9c977be4e0107933c0723",
        contents="the files of MovieLens 100K",
        credit="GroupLens; Harper and Konstan 2015",
        terms="For research, with credit. Its README has the terms on passing it on and on commercial use.",
    ),
}

# SHA-256 of the grey pixels, row by row, of the versions that de Fréin used.
_PAPER_PICTURES = {
    "79f36e2eeecf465a6e14b7c547969bb8c3bf5ab8e832205b95ba040fe012e927": "barbara",
    "f0007ce0b4d7c6c13d45acb47108d6115bc5f6d2421f0fa4747a9b3017df91bf": "peppers",
}


def paper_picture(pixels: Pixels) -> str | None:
    """Which of the IMF paper's pictures this is, if it is one."""
    return _PAPER_PICTURES.get(hashlib.sha256(pixels.tobytes()).hexdigest())


def where_to_get(path: Path) -> str:
    """For a missing path that is a public set's place, what belongs there and how to get it."""
    for name, source in SOURCES.items():
        if path.match(str(PurePosixPath(source.place))):
            how = f"Run `nmfx fetch {name}`" if source.downloads else f"Get it from {source.page}"
            return f": {source.contents}. {how}."
    return ""
