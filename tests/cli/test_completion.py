import pytest
from click.shell_completion import BashComplete

from nmfx.cli import main


@pytest.mark.parametrize(
    ("command", "typed", "offered"),
    [("sample", "m", "plain,matrix"), ("fetch", "o", "plain,orl"), ("replicate", "stu", "file,stu")],
)
def test_arguments_are_completed(command, typed, offered):
    bash = BashComplete(main, {}, "nmfx", "_NMFX_COMPLETE")
    assert [bash.format_completion(item) for item in bash.get_completions([command], typed)] == [offered]
