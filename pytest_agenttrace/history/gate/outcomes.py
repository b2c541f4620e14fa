"""How the runs and their tests ended. Each test counts alone: there is no suite-wide rate."""

from collections.abc import Iterator, Sequence

from pytest_agenttrace.history.comparison import Case
from pytest_agenttrace.history.gate.finding import Finding, about, listed
from pytest_agenttrace.history.run import FAILING, NOT_RUN, Run

_NO_TESTS_COLLECTED = 5
_EXIT_MEANINGS = {2: "interrupted", 3: "internal error", 4: "usage error", 5: "no test was run"}


def failures(runs: Sequence[Run]) -> list[Case]:
    """A pass in another run does not make up for one."""
    return [Case(run, test) for run in runs for test in run.tests if test.outcome in FAILING]


def check_endings(runs: Sequence[Run]) -> Iterator[Finding]:
    yield from about(
        (run.info.label for run in runs if run.info.exit_status is None),
        "Runs that were killed or are still going: {}.",
    )
    errors = {name: text for run in runs for name, text in run.collection_errors.items()}
    yield from about(
        (f"{name}: {text.strip().rpartition(chr(10))[2]}" for name, text in errors.items()),
        "Errors in collection: {}.",
    )
    for run in filter(_ended_badly, runs):
        status = run.info.exit_status or 0
        meaning = _EXIT_MEANINGS.get(status, "a check beside the tests failed")
        details = [run.info.label, *listed(run.notices)]
        yield Finding(f"pytest exited with {status}: {meaning}.", details)
    yield from about(
        (test.id for run in runs for test in run.tests if test.outcome == NOT_RUN),
        "Tests that were selected but never ran: {}.",
    )


def _ended_badly(run: Run) -> bool:
    status = run.info.exit_status
    if status == _NO_TESTS_COLLECTED:
        return not run.other_shards  # There may be more shards than tests.
    explained = run.collection_errors or (status == 1 and failures([run]))
    return bool(status) and not explained


def check_evidence(runs: Sequence[Run], max_skipped: int | None) -> Iterator[Finding]:
    """Each mode stands alone, so replays cannot hide a live run that skipped for want of a key."""
    tests = [(run.info.mode, test) for run in runs for test in run.tests]
    proven = {mode for mode, test in tests if test.outcome == "passed" and test.traces}
    if not failures(runs):
        idle = (run.info for run in runs if run.info.mode not in proven)
        yield from about(
            (f"{info.label}, {info.mode} mode" for info in idle),
            "No test passed on a trace of the agent.",
        )
    ran = {(mode, test.id) for mode, test in tests if test.outcome != "skipped"}
    # A test marked `live` is skipped by every replay, and a live run makes up for that.
    ran |= {("replay", test) for _, test in ran}
    skipped = {test.id: test.message for mode, test in tests if (mode, test.id) not in ran}
    too_many = max_skipped is not None and len(skipped) > max_skipped
    yield from about(
        (f"{test}: {reason}" for test, reason in skipped.items()),
        "Skipped: {}" + (f", and --max-skipped is {max_skipped}." if too_many else "."),
        holds=too_many,
    )
    xfailed = (test.id for _, test in tests if test.outcome == "xfailed")
    yield from about(xfailed, "Failing, but marked xfail: {}.", holds=False)
    retried = (test.id for _, test in tests if test.reruns and test.outcome == "passed")
    yield from about(retried, "Passed only when run again: {}.", holds=False)
