"""`agenttrace report`, on run files written for the purpose."""

import itertools
import re

import pytest

from pytest_agenttrace.cli.main import main
from pytest_agenttrace.diff.baseline import Baseline
from pytest_agenttrace.history.run import Run, RunInfo, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import write_run
from pytest_agenttrace.settings import RUNS_FOLDER
from pytest_agenttrace.trace.form import to_json
from tests.report.html.pages import text_of
from tests.support.traces import did, trace_of

GOOD, COERCED = ("passed", did("search", limit=10)), ("failed", did("search", limit="10"))


@pytest.fixture
def ran(project, monkeypatch):
    """`ran(test_a=(outcome, *steps))` keeps a run, at a new commit unless one is given."""
    monkeypatch.chdir(project.path)
    numbers = itertools.count(1)

    def ran(info=None, /, **tests):
        n = next(numbers)
        failed = any(outcome == "failed" for outcome, *_ in tests.values())
        facts = {"mode": "replay", "exit_status": int(failed), "commit": f"c{n:06}", **(info or {})}
        elsewhere = facts.pop("other_shards", [])
        run = Run(RunInfo(f"{n:08}", f"2026-03-{n:02}T04:00:00Z", **facts), [])
        run.other_shards = elsewhere
        for name, (outcome, *steps) in tests.items():
            message = "AssertionError: wrong" if outcome == "failed" else None
            run.tests.append(StoredTest(name, outcome, message=message, traces=[len(run.traces)]))
            form = to_json(trace_of(*steps, question=name))
            run.traces.append(StoredTrace("test_it.py", name, run.info.mode, form))
        return write_run(project.path / RUNS_FOLDER, run)

    return ran


@pytest.fixture
def report(project):
    def report(*words):
        assert main(["report", *words]) == 0
        return text_of((project.path / ".agenttrace/report.html").read_text(encoding="utf-8"))

    return report


def test_tests_that_changed_alike_are_one_group_and_each_is_named(ran, report):
    names = [f"test_{n:03}" for n in range(200)]
    ran(**dict.fromkeys(names, GOOD), test_other=GOOD, test_old=("failed",))
    ran(**dict.fromkeys(names, COERCED), test_other=("passed", "list"), test_old=("failed",))

    text = report()

    assert "201 failed 1 passed 201 changed" in text
    assert re.search(
        r"passed → failed search \(limit int → str\) 200 tests .* "
        r"passed in both search removed · list added 1 test .* "
        r"Other failures failed in both AssertionError: wrong 1 test test_old",
        text,
    )
    assert [name for name in names if name not in text] == []
    assert text.count("Calls: 1 changed.") == 5


def test_it_compares_with_the_last_run_of_these_tests_that_passed(ran, report):
    ran(test_a=GOOD)
    ran(test_a=COERCED)
    ran({"filters": ["-k b"]}, test_b=GOOD)
    ran(test_a=COERCED)

    assert re.search(r"Earlier run 00000001 .* 1 changed .* 3 runs in the trends", report())
    assert re.search(r"Earlier run 00000002 .* 0 changed", report("--against", "last~2"))
    assert re.search(r"This run 00000002 .* 2 runs in the trends", report("00000002"))


def test_with_no_earlier_run_a_failure_meets_its_baseline(project, ran, report):
    path = project.path / "cassettes/test_it/test_a.trace.json"
    Baseline(path, update=False).save(trace_of(GOOD[1], question="test_a"))
    path.with_name("test_b.trace.json").write_text("<<<<<<< HEAD")
    ran(test_a=COERCED, test_b=("failed", "list"))

    text = report()

    assert re.search(r"failed search \(limit int → str\) 1 test test_a .* Baseline This run", text)
    assert re.search(r"Other failures .* test_b .* list \(\)", text)
    assert "test_b.trace.json has merge conflict markers" in text


def test_shards_are_one_run_and_a_missing_one_shows(ran, report):
    for commit in ("a" * 7, "b" * 7):
        ran({"commit": commit, "shard": (1, 2), "other_shards": ["test_b"]}, test_a=COERCED)
        ran({"commit": commit, "shard": (2, 2), "other_shards": ["test_a"]}, test_b=COERCED)
    text = report()
    assert "2 failed 0 passed 0 changed" in text
    assert re.search(r"Failed tests 2 .* aaaaaaa: 2 \S+ bbbbbbb: 2 ", text)

    ran({"shard": (1, 2), "other_shards": ["test_b"]}, test_a=GOOD)
    assert re.search(r"1 passed 1 not run .* Not run 1 test test_b", report())


def test_a_run_that_broke_off_does_not_look_like_a_pass(ran, report):
    ran({"exit_status": 2}, test_a=GOOD)
    ran({"exit_status": None})

    text = report()

    assert "A later run has not finished" in text
    assert "pytest exited with 2" in text


def test_drift_stands_above_the_plots(ran, report):
    for day in range(24):
        ran({"mode": "live"}, **{f"test_{n}": GOOD if day < 12 else COERCED for n in range(6)})

    assert re.search(r"Trends drift search\(limit\) changed type.* First in 00000013", report())


def test_it_says_when_there_is_no_run_and_overwrites_no_run_file(ran, capsys):
    assert main(["report"]) == 2
    assert "There is no run" in capsys.readouterr().err

    assert main(["report", "-o", str(ran(test_a=GOOD))]) == 2
    assert "must name an .html file" in capsys.readouterr().err
