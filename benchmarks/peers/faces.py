"""scikit-learn's face example: PCA, then an SVM with a randomized search. And its eigenfaces."""

from pathlib import Path

import joblib
import numpy as np
from PIL import Image


def pictures(folder: str) -> list[Path]:
    return sorted(Path(folder).glob("*/*"))


def size_of(path: Path, pixels: int | None) -> tuple[int, int]:
    width, height = Image.open(path).size
    scale = min(1, (pixels / (width * height)) ** 0.5) if pixels else 1
    return round(width * scale), round(height * scale)


def read(paths: list[Path], size: tuple[int, int]) -> np.ndarray:
    return np.stack([np.ravel(Image.open(path).convert("L").resize(size)) for path in paths]) / np.float32(
        255
    )


def train(folder: str, out: str, pixels: int | None = None, seed: int = 0) -> None:
    from scipy.stats import loguniform
    from sklearn.decomposition import PCA
    from sklearn.model_selection import RandomizedSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    size = size_of((paths := pictures(folder))[0], pixels)
    space = {"C": loguniform(1e3, 1e5), "gamma": loguniform(1e-4, 1e-1)}
    search = RandomizedSearchCV(SVC(class_weight="balanced"), space, n_iter=10, random_state=seed)
    pca = PCA(min(150, len(paths) - 1), svd_solver="randomized", whiten=True, random_state=seed)
    model = make_pipeline(StandardScaler(), pca, search)
    joblib.dump((model.fit(read(paths, size), [path.parent.name for path in paths]), size), out)


def predict(saved: str, folder: str) -> dict[Path, str]:
    (model, size), paths = joblib.load(saved), pictures(folder)
    return dict(zip(paths, model.predict(read(paths, size)), strict=True))


def eigenfaces(folder: str, out: str | None = None) -> float:
    """The share of the variance explained. With `out`, it also draws the eigenfaces beside NMF's parts."""
    from sklearn.decomposition import NMF, PCA

    size = size_of((paths := pictures(folder))[0], None)
    X, pca = read(paths, size), PCA(100, random_state=0)
    coordinates = pca.fit_transform(X)
    if out:
        from matplotlib.figure import Figure

        gallery, variance = Figure(figsize=(10, 6)), Figure()
        shown = [*pca.components_[:16], *NMF(16, random_state=0).fit(X).components_]
        for axes, picture in zip(gallery.subplots(4, 8).flat, shown, strict=True):
            axes.imshow(picture.reshape(size[::-1]), cmap="grey")
            axes.set_axis_off()
        gallery.savefig(f"{out}/gallery.png")
        variance.subplots().plot(pca.explained_variance_ratio_.cumsum())
        variance.savefig(f"{out}/variance.png")
        np.savetxt(f"{out}/coordinates.csv", coordinates, delimiter=",")
    return float(pca.explained_variance_ratio_.sum())
