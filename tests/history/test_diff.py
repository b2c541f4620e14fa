import pytest

from pytest_agenttrace.trace.evidence import Missing
from tests.history.stored import run_of
from tests.support.traces import did, trace_of

GET, LIST = trace_of(did("get", id=1)), trace_of("list")
OLD, NEW = "1b" * 20, "2c" * 20


def test_what_broke_comes_first_and_a_passing_test_that_changed_is_shown(kept):
    tools = ["get", "list"]
    get, quoted = (trace_of(did("get", id=value), tools=tools) for value in (1, "1"))
    kept.add(0, {"test_a": get, "test_b": get, "test_c": (get, "failed"), "test_d": get})
    later = {"test_a": quoted, "test_b": (trace_of("list", tools=tools), "failed")}
    kept.add(1, later | {"test_c": get, "test_d": get}, model="other-model")
    done = kept.command("diff", "--exit-code")
    pytest.LineMatcher(done.lines).fnmatch_lines(
        [
            "3 of 4 tests changed: 1 broke, 1 fixed, 1 still passing.",
            "Calls: list +1, get −1",
            "In 4 tests: model",
            '  "test-model" → "other-model"',
            "test_it.py::test_b: passed → failed",
            "test_it.py::test_a: passed in both",
            '  ~ *get(id=1 → "1")*',
            "test_it.py::test_c: failed → passed",
        ]
    )
    assert (done.status, kept.command("diff").status) == (1, 0)
    assert kept.command("diff", "-k", "TEST_D", "--exit-code").status == 0


def test_a_rename_a_new_answer_and_reordered_parallel_calls_are_no_change(kept):
    kept.add(0, {"test_old": trace_of(["get", "list"], tools=[])})
    kept.add(1, {"test_new": trace_of(["list", "get"], answer="Finished.", tools=[])})
    done = kept.command("diff", "--exit-code")
    assert done.status == 0
    assert "No change in the outcomes or calls of 1 test." in done.lines
    assert "  test_it.py::test_old → test_it.py::test_new" in done.lines


def test_a_test_that_no_longer_runs_is_a_change_and_not_a_rename(kept):
    kept.add(0, {"test_a": GET})
    kept.add(1, {"test_a": "skipped", "test_b": GET})
    done = kept.command("diff", "--exit-code")
    assert (done.status, done.lines[-2:]) == (1, ["Only in A: 1 test", "  test_it.py::test_a"])


def test_a_test_that_stopped_calling_the_agent_has_changed(kept):
    kept.add(0, {"test_a": GET})
    kept.add(1, {"test_a": "passed"})
    assert "Calls: get −1" in kept.command("diff").lines


def test_a_replay_miss_gives_its_reason_and_loses_no_calls(kept):
    kept.add(0, {"test_a": GET})
    run = run_of(1, {"test_a": "failed"})
    run.tests[0].miss = "system prompt changed"
    kept.write(run)
    lines = kept.command("diff").lines
    assert "  ReplayMiss: system prompt changed" in lines
    assert "Calls: get −1" not in lines


def test_calls_that_were_not_recorded_are_not_passed_off_as_the_same(kept):
    for day in range(2):
        kept.add(day, {"test_a": trace_of(calls_gap=Missing("No spans."))})
    assert "Not all calls were recorded" in kept.command("diff").out


def test_a_commit_is_its_shards_together_without_later_edits(kept):
    kept.add(0, {"test_a": GET}, commit=OLD, shard=(1, 2))
    kept.add(1, {"test_b": GET}, commit=OLD, shard=(2, 2))
    kept.add(2, {"test_a": GET, "test_b": LIST}, commit=OLD, dirty=True)
    kept.add(3, {"test_a": GET, "test_b": LIST}, commit=NEW, branch="topic")
    for later in (NEW[:7].upper(), "topic", "0003", "last"):
        assert "1 of 2 tests changed: 1 still passing." in kept.command("diff", OLD, later).lines


def test_long_lists_are_cut_unless_all_is_asked_for(kept):
    for day, trace in enumerate((GET, LIST)):
        kept.add(day, {f"test_{n}": trace for n in range(12)})
    assert kept.command("diff").out.count("passed in both") == 10
    assert kept.command("diff", "--all").out.count("passed in both") == 12


def test_stored_text_cannot_drive_the_terminal(kept):
    code = "\x1b]0;x\x07"
    kept.add(0, {code: GET, f"gone{code}": "passed"})
    run = run_of(1, {code: (trace_of(code), "failed")}, branch=code, commit=code, prompt=code)
    run.tests[0].message = code
    kept.write(run)
    for words in (["diff"], ["history", f"test_it.py::{code}"], ["history", "]0"]):
        done = kept.command(*words)
        assert "]0;x" in done.out + done.err
        assert "\x1b" not in done.out + done.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Only one run is kept"),
        (["last~1"], "'last~1' is not a run file"),
        (["", "last"], "'' is not a run file"),
        (["last", "last", "-k", "nothing"], "No test with 'nothing' in its id"),
    ],
)
def test_nothing_to_compare_is_an_error(kept, words, cause):
    kept.add(0, {"test_a": GET})
    done = kept.command("diff", *words)
    assert (done.status, cause in done.err) == (2, True)
