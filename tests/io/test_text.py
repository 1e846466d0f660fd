import pytest

from nmfx import InputError
from nmfx.io.text import read_text

WESTERN = [
    "café",
    "Größe;Höhe\n1;2\n",
    "El niño comió mañana, ¿sí?",
    "Søren Åberg, 25°C £5 “x”",
    "São João não é",
]
OTHER = ["Zażółć,Привет,中文\n1,2,3\n", "µg/m³,α,β,Δt\n", "😀 ok 👍", "ñ", "x,€\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_files_are_read_rightly(tmp_path, encoding):
    for text in WESTERN + OTHER * (encoding != "cp1252"):
        (tmp_path / "a").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "a") == text


def test_another_old_encoding_is_refused(tmp_path):
    (tmp_path / "a").write_bytes("Привет, как дела? Это простой текст.".encode("cp1251"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "a")
