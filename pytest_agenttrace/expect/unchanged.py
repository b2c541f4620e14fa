"""Checks a run against the trajectories that were approved for its test."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from pytest_agenttrace.errors import MissingEvidence, UsageError, did_you_mean
from pytest_agenttrace.trace.evidence import known
from pytest_agenttrace.trace.model import Trace

if TYPE_CHECKING:
    from pytest_agenttrace.diff.baseline import Baseline

_COMPARISONS = ("values", "shapes", "ignore")


def check_unchanged(
    trace: Trace,
    baseline: "Baseline | None",
    narrow: Callable[[Trace], Trace],
    args: str,
    ignore: Iterable[str],
) -> None:
    __tracebackhide__ = True
    from pytest_agenttrace.diff.align import compare

    if args not in _COMPARISONS:
        hint = did_you_mean(str(args), _COMPARISONS)
        raise UsageError(f"assert_unchanged(): args is one of {_COMPARISONS}, not {args!r}.{hint}")
    ignore = list(ignore)
    if baseline is None:
        raise UsageError("assert_unchanged() needs a test's baseline, and a loaded trace has none.")
    known(trace.calls_gap)
    approved = baseline.approved()
    if baseline.update:
        return
    if not approved:
        raise MissingEvidence("This test has no baseline. Run it with --agenttrace-update.")
    diffs = [compare(narrow(before), trace, args=args, ignore=ignore) for before in approved]
    if all(diff.calls_changed for diff in diffs):
        raise AssertionError("The calls differ from the baseline.")
