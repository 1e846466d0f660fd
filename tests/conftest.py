import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from nmfx.cli import main
from tests.studies import Tiny

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests that use it skip where there is none."""
    folder = Path(os.environ.get("NMFX_DATA", ""), "images")
    if "NMFX_DATA" not in os.environ or not folder.is_dir():
        pytest.skip("NMFX_DATA does not point to the real data sets")
    return folder.parent


@pytest.fixture(scope="session")
def run():
    """Run a command in this process, check its exit code, and return click's result."""

    def run(*args, code=0):
        result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def study(tmp_path, run):
    return Tiny(tmp_path, run)
