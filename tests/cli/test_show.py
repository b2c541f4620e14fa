from importlib.metadata import version

from pytest_agenttrace.cli.main import main
from tests.expect.stored_runs import write_runs

RUNS = ("One?", [[("get", {"id": 1})]]), ("Two?\x1b[2J", [[("put", {"id": 2})]])


def test_every_run_is_drawn_under_its_number(tmp_path, capsys):
    assert main(["show", str(write_runs(tmp_path / "runs.jsonl", *RUNS))]) == 0
    first, second = capsys.readouterr().out.split("\n\n")
    assert first.startswith("Run 1 of 2\n")
    assert "get(id=1)" in first
    assert "put(id=2)" in second
    assert "\x1b" not in second


def test_one_run_can_be_chosen(tmp_path, capsys):
    path = str(write_runs(tmp_path / "runs.jsonl", *RUNS))
    assert main(["show", path, "--run", "2"]) == 0
    assert "get(" not in capsys.readouterr().out
    assert main(["show", path, "--run", "3"]) == 2
    assert "holds 2 runs, and no run 3" in capsys.readouterr().err


def test_an_absent_file_is_named(tmp_path, capsys):
    assert main(["show", str(tmp_path / "absent.json")]) == 2
    assert "absent.json cannot be read" in capsys.readouterr().err


def test_the_command_gives_its_release(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"agenttrace {version('pytest-agenttrace')}\n"
