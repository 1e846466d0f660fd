import hashlib
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from nmfx.io import downloads
from nmfx.io.sources import CONCEPTS, SOURCES
from nmfx.study.config_file import load_config
from tests.studies import write_classes


@pytest.fixture
def served(tmp_path):
    (tmp_path / "served").mkdir()
    return tmp_path / "served"


@pytest.fixture
def fetch(tmp_path, served, run, monkeypatch):
    monkeypatch.setenv("NMFX_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda name, code=0: run(
            "fetch", name, "--mirror", f"http://127.0.0.1:{server.server_port}", code=code
        )
        server.shutdown()


@pytest.fixture
def orl(served, monkeypatch):
    with zipfile.ZipFile(served / "att_faces.zip", "w") as archive:
        for name in ("faces/s1/1.pgm", "faces/s2/1.pgm"):
            archive.writestr(name, "P2 1 1 255 0")
    checksum = hashlib.sha256((served / "att_faces.zip").read_bytes()).hexdigest()
    known = replace(SOURCES["orl"].downloads[0], checksum=f"sha256:{checksum}")
    monkeypatch.setitem(SOURCES, "orl", replace(SOURCES["orl"], downloads=(known,)))
    return served / "att_faces.zip"


def test_a_set_is_verified_unpacked_and_credited(fetch, orl, tmp_path):
    assert "Olivetti" in fetch("orl").stderr
    assert sorted(path.name for path in (tmp_path / "data" / "orl").iterdir()) == ["s1", "s2"]
    orl.unlink()
    assert "there already" in fetch("orl").stderr


def test_a_wrong_checksum_leaves_nothing(fetch, orl, tmp_path):
    orl.write_bytes(orl.read_bytes() + b"!")
    assert "checksum is not the known one" in fetch("orl", code=2).stderr
    assert not list((tmp_path / "data").iterdir())


def test_an_archive_past_the_limit_is_refused(fetch, orl, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_UNPACKED_BYTES", 10)
    assert "the limit" in fetch("orl", code=2).stderr


def test_the_concepts_land_where_the_paper_config_looks(fetch, served, tmp_path):
    originals = write_classes(tmp_path / "originals", CONCEPTS, count=2)
    for name in CONCEPTS:
        with tarfile.open(served / f"{name}.tar", "w") as archive:
            archive.add(originals / name, f"groundtruth/{name}")
    fetch("uw-concepts")
    concepts = load_config("paper").datasets["concepts"]
    assert all((tmp_path / concepts.source / name / "2.png").exists() for name in concepts.classes)


def test_a_member_cannot_leave_the_folder(fetch, served, tmp_path):
    (tmp_path / "payload").touch()
    with tarfile.open(served / "cambridge.tar", "w") as archive:
        archive.add(tmp_path / "payload", "../../../escaped")
    fetch("uw-concepts", code=2)
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("name", ["orl", "yaleb-full"])
def test_a_dead_address_says_what_to_put_where(fetch, tmp_path, name):
    assert f"so that {tmp_path / 'data' / name} is a folder" in fetch(name, code=2).stderr


def test_a_picture_must_be_one_and_is_compared_with_the_papers(fetch, served):
    (served / "barbara.png").write_text("<html>Moved</html>")
    assert "cannot be used" in fetch("barbara", code=2).stderr
    Image.new("L", (8, 8)).save(served / "barbara.png")
    assert "not the version that the paper used" in fetch("barbara").stderr
