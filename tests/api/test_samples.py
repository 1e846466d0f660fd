import pytest

import nmfx
from nmfx.io import sample_documents


def test_an_interrupted_sample_leaves_nothing_in_the_way(tmp_path, monkeypatch):
    def write_once_and_stop(path, text):
        write_text(path, text)
        raise KeyboardInterrupt

    write_text, out = sample_documents.write_text, tmp_path / "notes"
    with monkeypatch.context() as patch:
        patch.setattr(sample_documents, "write_text", write_once_and_stop)
        with pytest.raises(KeyboardInterrupt):
            nmfx.sample("documents", out)
    assert not list(tmp_path.iterdir())
    assert len(list(nmfx.sample("Documents", out).rglob("*.txt"))) == 150
    assert list(tmp_path.iterdir()) == [out]
