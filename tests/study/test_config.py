import json
from pathlib import Path

import pytest

from nmfx import InputError
from nmfx.api.init import config_schema
from nmfx.study.config_file import dump_config, load_config

DATASET = "datasets:\n  faces:\n    source: pictures\n    ranks: 10\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides, encoding="utf-8"):
        (tmp_path / "study.yaml").write_text(text, encoding=encoding)
        return load_config(tmp_path / "study.yaml", overrides)

    return load


def test_what_people_type_is_understood(load, tmp_path):
    config = load(
        DATASET + "    size: 120x160\nmethod:\n  tol: 1e-2\n  inits: qrcolpivot\n  levels: 1, 2\nsweep:\n"
    )
    faces = config.datasets["faces"]
    assert (faces.size, faces.ranks, faces.source) == ((120, 160), [10], str(tmp_path / "pictures"))
    assert (config.method.tol, config.method.inits, config.method.levels) == (0.01, ["QRColPivot"], [1, 2])
    assert (config.sweep.runs, config.classify) == (100, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(load, encoding):
    assert list(load(DATASET.replace("faces", "café"), encoding=encoding).datasets) == ["café"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("swep: {}", "swep is not a known key. Did you mean 'sweep'"),
        ("    per_clas: 3", "datasets.faces.per_clas is not a known key. Did you mean 'per_class'"),
        ("sweep: {rnus: 3}", "Did you mean 'runs'"),
        ("    ranks: 5", 'line 5: found duplicate key "ranks"'),
        ("sweep: {runs: many}", "sweep.runs is 'many', but should be a valid integer"),
        ("sweep: {runs: true}", "sweep.runs is True, but should be a number"),
        ("sweep: {runs: 2.5}", "sweep.runs is 2.5"),
        ("sweep: {runs: 0}", "sweep.runs is 0"),
        ("sweep: {runs: 10000000000}", "less than or equal to 1000000"),
        ("sweep: 5", "sweep is 5, but should be `key: value` pairs"),
        ("method: {tol: .nan}", "method.tol is nan"),
        ("method: {inits: [rando]}", "Did you mean 'random'"),
        ("    size: 120", "a height and a width"),
        ("    classes: 0", "datasets.faces.classes is 0"),
        ("  Faces: {source: a, ranks: 1}", "more than their case"),
        ("  other: {source: a}", "datasets.other.ranks is missing"),
        ("\tsweep: {}", "spaces, not tabs"),
    ],
)
def test_a_fault_names_the_file_the_key_and_the_remedy(load, text, message):
    with pytest.raises(InputError, match=r"study\.yaml") as error:
        load(DATASET + text)
    assert message in str(error.value)


def test_overrides_change_add_and_remove(load):
    config = load(DATASET + "classify: {}", "datasets.faces.ranks=[1, 2]", "sweep.runs=3", "classify=null")
    assert (config.datasets["faces"].ranks, config.sweep.runs, config.classify) == ([1, 2], 3, None)
    with pytest.raises(InputError, match=r"key\.path=value"):
        load(DATASET, "sweep.runs")


def test_shipped_configs_look_in_the_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("NMFX_DATA", str(tmp_path))
    faces = load_config("paper").datasets["faces"]
    assert (faces.source, faces.size, faces.per_class) == (str(tmp_path / "yaleb-full"), (120, 160), 384)
    assert load_config("paper", ["datasets.faces.source=mine"]).datasets["faces"].origin == "own"


def test_missing_data_say_what_to_put_where(monkeypatch, tmp_path, run):
    monkeypatch.setenv("NMFX_DATA", str(tmp_path))
    message = run("replicate", "paper", "--out", tmp_path / "out", code=2).stderr
    for expected in (tmp_path / "yaleb-full", "384 uncropped", "nmfx fetch uw-concepts", "peppers.png"):
        assert str(expected) in message


def test_the_resolved_config_means_the_same(load, tmp_path):
    config = load(DATASET + "    size: 3x4\ncompress: {images: {a: a.png}}")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "config.yaml").write_text(text := dump_config(config, tmp_path / "out"))
    assert str(tmp_path) not in text
    assert load_config(tmp_path / "out" / "config.yaml") == config


def test_the_shipped_schema_has_every_key():
    shipped = json.loads((Path(__file__).parents[2] / "configs" / "study.schema.json").read_text())
    current = json.loads(config_schema())

    def keys(schema):
        return {name: list(section["properties"]) for name, section in schema["$defs"].items()}

    assert keys(shipped) == keys(current)
