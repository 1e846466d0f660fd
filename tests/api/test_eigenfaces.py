import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.decomposition import PCA

import nmfx
from nmfx.apps import face_space
from nmfx.apps.face_space import nmf_parts

FACES = np.random.default_rng(0).integers(0, 256, (6, 12, 9), np.uint8)
NAMES = ["$x^$.png", "=1.png", "顔.png", "sub/2.png", "sub/9.png", "sub/10.png"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "faces/sub").mkdir(parents=True)
    for name, face in zip(NAMES, FACES, strict=True):
        Image.fromarray(face).save(tmp_path / "faces" / name)
    return tmp_path / "faces"


def test_the_space_is_scikit_learns_pca(folder):
    space, pca = nmfx.eigenfaces(folder, rank=3), PCA(3, svd_solver="full").fit(FACES.reshape(6, -1))
    assert space.names == NAMES
    np.testing.assert_allclose(space.shares, pca.explained_variance_ratio_)
    np.testing.assert_allclose(
        np.abs(space.components.reshape(3, -1) @ pca.components_.T), np.eye(3), atol=1e-9
    )
    np.testing.assert_allclose(space.coordinates, [space.locate(face) for face in FACES])
    query = FACES[0, ::-1]
    expected = pca.inverse_transform(pca.transform(query.reshape(1, -1)))
    np.testing.assert_allclose(space.rebuild(query, 3), expected.reshape(12, 9))


def test_parts_come_back_the_right_way_up():
    parts = np.zeros((2, 6, 4))
    parts[0, :2], parts[1, 3:, :1] = 100, 100
    found = nmf_parts(np.tensordot([[1, 0], [0, 1], [2, 1]], parts, 1).astype(np.uint8), 2, 0)
    np.testing.assert_array_equal(found > 0.05, parts > 0)


def test_the_command_writes_everything_and_a_rerun_drops_the_old_query(run, folder):
    out = folder / "out"
    assert (
        "5 eigenfaces explain 100.0%"
        in run("eigenfaces", folder, "--out", out, "--query", folder / NAMES[3]).stdout
    )
    np.testing.assert_allclose(Image.open(out / "mean.png"), FACES.mean(axis=0), atol=0.5)
    similar = pd.read_csv(out / "similar.csv")
    assert similar.path[0] == NAMES[3]
    apart = np.linalg.norm((FACES - FACES[3].astype(float)).reshape(6, -1), axis=1)
    np.testing.assert_allclose(similar.distance, np.sort(apart), atol=1e-6)
    assert {path.stem for path in out.glob("*.png")} == {
        "mean",
        "gallery",
        "variance",
        "reconstruction",
        "similar",
    }

    run("eigenfaces", folder, "--out", out, "-k", 2)
    assert {path.stem for path in out.glob("[!.]*")} == {"mean", "gallery", "variance", "coordinates"}
    coordinates = pd.read_csv(out / "coordinates.csv", index_col="path")
    assert coordinates.shape == (6, 2)
    assert coordinates.index[1] == "'=1.png"
    variance = pd.read_csv(out / "variance.csv")
    np.testing.assert_allclose(variance.share, coordinates.var(ddof=0) / FACES.var(axis=0).sum())


def test_bad_input_is_refused_before_anything_is_written(run, folder, tmp_path):
    out = ("--out", tmp_path / "out")
    (tmp_path / "query.png").write_text("no picture")
    assert "query.png" in run("eigenfaces", folder, *out, "--query", tmp_path / "query.png", code=2).stderr
    assert "at least 1" in run("eigenfaces", folder, *out, "-k", 0, code=2).stderr
    for path in (folder / "sub").iterdir():
        Image.fromarray(FACES[0]).save(path)
    assert "two different pictures" in run("eigenfaces", folder / "sub", *out, code=2).stderr
    assert not out[1].exists()


def test_pictures_in_the_output_folder_still_count(folder):
    for _ in range(2):
        assert nmfx.eigenfaces(folder, folder / "sub", rank=1).names == NAMES


def test_a_large_set_is_sketched_and_comes_close_to_the_exact_answer(monkeypatch):
    rng = np.random.default_rng(0)
    values = 128 + (rng.normal(size=(700, 80)) / np.arange(1, 81)) @ rng.normal(0, 20, (80, 900))
    faces = values.clip(0, 255).astype(np.uint8).reshape(700, 30, 30)
    exact = face_space.face_space(faces, [], 5)
    monkeypatch.setattr(face_space, "MOST_EXACT", 0)
    sketched = face_space.face_space(faces, [], 5)
    assert not np.array_equal(sketched.components, exact.components)
    np.testing.assert_allclose(sketched.components, exact.components, atol=1e-5)
    np.testing.assert_allclose(sketched.shares, exact.shares)
