"""Sample inputs, so that every command can be tried without data."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfx.errors import InputError
from nmfx.factor.checks import checked_choice

# A name, and the module of `io` and its function that write that sample to a path.
WRITERS = {
    "faces": ("sample_images", "write_faces"),
    "scenes": ("sample_images", "write_scenes"),
    "photo": ("sample_images", "write_photo"),
    "matrix": ("sample_matrix", "write_matrix"),
    "clip": ("sample_clip", "write_clip"),
    "documents": ("sample_documents", "write_documents"),
    "ratings": ("sample_ratings", "write_ratings"),
}


def sample(name: str, out: str | Path) -> Path:
    """Write the sample input `name` to `out`, which must not exist yet."""
    module, writer = WRITERS[checked_choice(name, "sample", WRITERS)]
    path = Path(out)
    if path.exists():
        raise InputError(f"{path} exists already. Give a new name for the sample.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Half of a folder would pass for the sample, and stand in the way of a second try.
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        getattr(import_module(f"nmfx.io.{module}"), writer)(draft := Path(scratch, path.name))
        draft.rename(path)
    return path
