import pytest

from tests.history.stored import run_of
from tests.support.traces import did, trace_of

GET, QUOTED, LIST = trace_of(did("get", id=1)), trace_of(did("get", id="1")), trace_of("list")


def story(kept, *endings, modes=()):
    for day, ending in enumerate(endings):
        kept.add(day, {"test_a": ending}, mode=modes[day] if modes else "live")
    return pytest.LineMatcher(kept.command("history", "test_a").lines)


def test_the_last_pass_is_compared_with_the_first_failure_after_it(kept):
    endings = (LIST, "failed"), GET, GET, "skipped", "not run", (QUOTED, "failed"), (LIST, "failed")
    story(kept, *endings).fnmatch_lines(
        [
            "Last passed in 0002aaaa (2026-01-03 00:00).",
            "Then it failed in 0005aaaa (*), and has not passed in 1 run since.",
            '  ~ *get(id=1 → "1")*',
            "6 runs: 3 failed, 2 passed, 1 skipped",
            "failed   #1          1     1  0006aaaa*",
            "passed   #2          2     2  0001aaaa*",
        ]
    )


def test_a_passing_test_shows_when_its_calls_last_changed(kept):
    both, swapped = trace_of(["get", "list"]), trace_of(["list", "get"])
    story(kept, GET, both, swapped).fnmatch_lines(
        ["Last passed in 0002aaaa*", "Its calls last changed in 0001aaaa*", "  + *list()"]
    )


def test_a_passing_replay_does_not_hide_a_live_failure(kept):
    story(kept, GET, (LIST, "failed"), GET, modes=["live", "live", "replay"]).fnmatch_lines(
        ["It passes in replay*but not live.", "Last passed live in 0000aaaa*", "  + *list()"]
    )


def test_a_test_that_never_passed_says_so(kept):
    story(kept, "failed", "error").fnmatch_lines(["It has not passed in any of 2 runs."])


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("test_pay", "test_it.py::test_pay\n"),
        (".\\test_it.py::test_pay", "test_it.py::test_pay\n"),
        ("LATER[eur", "test_it.py::test_pay_later[eur]\n"),
        ("later", "could mean 2 tests"),
        ("test_pya", "Did you mean 'test_pay'?"),
        ("' OR 1=1 --", "No run holds"),
    ],
)
def test_a_test_is_found_by_a_part_of_its_id(kept, typed, found):
    kept.add(0, dict.fromkeys(["test_pay", "test_pay_later[eur]", "test_pay_later[usd]"], "passed"))
    done = kept.command("history", typed)
    assert found in done.out + done.err


def test_a_moved_test_is_found_under_its_new_id(kept):
    kept.add(0, {"test_pay": "passed"})
    moved = run_of(1, {"test_pay": "failed"})
    moved.tests[0].id = "test_moved.py::test_pay"
    kept.write(moved)
    assert kept.command("history", "pay").lines[0] == "test_moved.py::test_pay"

    kept.add(2, {"test_pay": "passed"})
    assert "could mean 2 tests" in kept.command("history", "pay").err
