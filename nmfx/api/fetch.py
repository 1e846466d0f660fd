"""`fetch`: put a public data set where the shipped configs look for it."""

import logging
from pathlib import Path

from nmfx.errors import InputError, suggest
from nmfx.io.downloads import DownloadError, download
from nmfx.io.images import read_grey
from nmfx.io.sources import SOURCES, paper_picture
from nmfx.study.config_file import data_folder

log = logging.getLogger(__name__)


def fetch(name: str, *, out: str | Path | None = None, mirror: str | None = None) -> Path:
    """Download, verify and unpack the public data set `name`, and return its path.

    Parameters
    ----------
    out : path, optional
        The data folder. By default `$NMFX_DATA`, else `./data`. What is there already is left alone.
    mirror : str, optional
        The address of a folder that has the same files, to use in place of their usual addresses.
    """
    if name not in SOURCES:
        raise InputError(f"There is no data set {name!r}. {suggest(name, SOURCES)}")
    source, root = SOURCES[name], Path(out or data_folder())
    place = root / source.place
    by_hand = f"Get it from {source.page}, so that {place} is {source.contents}."
    log.info("Credit: %s.\nTerms: %s", source.credit, source.terms)
    if not source.downloads and not place.exists():
        raise InputError(f"No address is known from which {name} can be downloaded. {by_hand}")
    for item in source.downloads:
        if (target := root / item.target).exists():
            log.info("%s is there already.", target)
            continue
        url = f"{mirror.rstrip('/')}/{item.file}" if mirror else item.url
        log.info("Downloading %s%s", url, "" if item.checksum else " (no checksum is known for it)")
        try:
            download(item, url, target)
        except DownloadError as error:
            remedy = f"Give --mirror another server with {item.file}, or do it by hand. {by_hand}"
            raise InputError(f"{url} did not give {name}: {error}. {remedy}") from None
    if name in ("barbara", "peppers") and paper_picture(read_grey(place)) != name:
        log.warning("%s is not the version that the paper used, so its figures will differ.", place)
    return place
