"""Sample documents: short notes on five subjects, put together from sentence patterns."""

import random
from pathlib import Path

from nmfx.io.atomic import write_text

# For each subject: who acts, what they do, and to what.
_SUBJECTS = {
    "astronomy": (
        "astronomer telescope observatory probe satellite",
        "observed tracked photographed measured orbited",
        "comet planet galaxy nebula moon star eclipse asteroid",
    ),
    "baking": (
        "baker cook bakery chef apprentice",
        "kneaded baked glazed sliced sweetened",
        "dough loaf pastry cake crust bun tart biscuit",
    ),
    "football": (
        "striker goalkeeper referee captain defender",
        "kicked headed saved missed disputed",
        "ball penalty goal corner cross pass shot rebound",
    ),
    "gardening": (
        "gardener grower nursery florist botanist",
        "planted pruned watered mulched repotted",
        "rose seedling hedge tomato shrub tulip fern lavender",
    ),
    "programming": (
        "programmer compiler debugger developer linker",
        "compiled refactored profiled patched optimized",
        "function module loop library parser kernel script thread",
    ),
}
_PATTERNS = (
    "The {0} {1} the {2} in the morning.",
    "Last week our {0} {1} another {2}.",
    "The {2} was {1} by the {0} after a long wait.",
    "Nobody knows why the {0} {1} that {2}.",
    "It was late when the {0} {1} the second {2}.",
)
_NOTES, _SENTENCES = 30, 6
# The chance that a sentence strays to any subject, so that the notes are mixtures.
_STRAY = 0.15


def write_documents(folder: Path) -> None:
    rng = random.Random(0)
    for subject in _SUBJECTS:
        for number in range(1, _NOTES + 1):
            note = " ".join(_sentence(subject, rng) for _ in range(_SENTENCES))
            write_text(folder / subject / f"{number:02}.txt", note + "\n")


def _sentence(subject: str, rng: random.Random) -> str:
    if rng.random() < _STRAY:
        subject = rng.choice(list(_SUBJECTS))
    return rng.choice(_PATTERNS).format(*(rng.choice(words.split()) for words in _SUBJECTS[subject]))
