"""Download a file, verify it and unpack it, so that it appears whole or not at all."""

import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from nmfx.io.images import read_grey
from nmfx.io.sources import Download

MAX_UNPACKED_BYTES = 2**33
MAX_MEMBERS = 10**6


class DownloadError(Exception):
    """The address is dead, or what it gave is not the data."""


def download(item: Download, url: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        pooch.get_logger().setLevel("WARNING")
        try:
            file = Path(pooch.retrieve(url, item.checksum, fname=item.file, path=scratch))
        except ValueError:
            raise DownloadError("its checksum is not the known one") from None
        except OSError as error:
            raise DownloadError(error) from None
        try:
            _contents(file).rename(target)
        except (ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
            raise DownloadError(f"what it gave cannot be used ({str(error).splitlines()[0]})") from None


def _contents(file: Path) -> Path:
    """A picture as it is, or an archive's contents without the folders that only wrap them."""
    if not file.name.endswith((".zip", ".tar", ".tar.gz")):
        read_grey(file)  # Not an error page, which a server may send with a status of success.
        return file
    folder = file.parent / "contents"
    folder.mkdir()
    _unpack(file, folder)
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    if not inside:
        raise ValueError("it is empty")
    return folder


def _unpack(file: Path, folder: Path) -> None:
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as zipped:
            _check_size([member.file_size for member in zipped.infolist()])
            zipped.extractall(folder)  # This drops any `..` and root from a member's path.
    else:
        with tarfile.open(file) as tarred:
            files = [member for member in tarred if member.isfile()]
            _check_size([member.size for member in files])
            tarred.extractall(folder, files, filter="data")


def _check_size(sizes: list[int]) -> None:
    if sum(sizes) > MAX_UNPACKED_BYTES or len(sizes) > MAX_MEMBERS:
        raise ValueError(
            f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes or {MAX_MEMBERS:,} files, the limit"
        )
