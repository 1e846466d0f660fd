"""Each page's `sh` and `python` examples run as typed, in order, in an empty folder."""

import glob
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import nmfx
from nmfx.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=lambda page: page.name
)
def test_examples(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("nmfx ") and not re.search("[|>]", line):
                words = shlex.split(line, comments=True)[1:]
                run(*(match for word in words for match in sorted(glob.glob(word)) or [word]))  # noqa: PTH207
            else:
                subprocess.run(re.sub("^nmfx ", f"{sys.executable} -m nmfx ", line), shell=True, check=True)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "data" / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", main.commands)
def test_the_help_gives_an_example(command, run):
    assert f"nmfx {command}" in run(command, "--help").stdout.partition("Example:")[2]


def test_the_help_imports_nothing_heavy():
    code = "import sys, nmfx.cli; print(*{'numpy', 'rich', 'pydantic', 'PIL', 'ruamel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in nmfx.__all__ if f"`{name}`" not in manual or not getattr(nmfx, name)] == []
