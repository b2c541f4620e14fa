import pytest

from pytest_agenttrace import MissingEvidence, ToolCall, TraceView, UsageError
from pytest_agenttrace.diff.baseline import Baseline
from tests.expect.views import failure, first_line, view_of
from tests.support.traces import did, trace_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.trace.json"


def approve(path, *traces):
    baseline = Baseline(path, update=True)
    TraceView(lambda: traces[0], baseline=baseline).assert_unchanged()
    baseline.save(*traces)


def rerun(path, *steps, update=False):
    trace = trace_of(*steps)
    return TraceView(lambda: trace, baseline=Baseline(path, update=update))


def test_with_no_baseline_it_says_how_to_make_one(path):
    with pytest.raises(MissingEvidence, match="--agenttrace-update"):
        rerun(path, "a").assert_unchanged()


def test_order_counts_between_rounds_but_not_within_one(path):
    approve(path, trace_of(["a", "b"], "c"))
    rerun(path, ["b", "a"], "c").assert_unchanged()
    assert first_line(rerun(path, "c", ["a", "b"]).assert_unchanged) == (
        "expected the calls of the baseline, but c moved from round 2"
    )


def test_calls_gained_and_lost_are_counted(path):
    approve(path, trace_of("a", did("b", id=7)))
    assert failure(rerun(path, "a", "c", "c").assert_unchanged).splitlines()[:3] == [
        "expected the calls of the baseline, but got c +2, b -1",
        "  - b(id=7)",
        "  + c()",
    ]


def test_arguments_are_compared_as_strictly_as_asked(path):
    approve(path, trace_of(did("a", q="x", limit=10)))
    other_value, other_type = (
        rerun(path, did("a", q="y", limit=10)),
        rerun(path, did("a", q="y", limit="10")),
    )
    assert first_line(other_value.assert_unchanged) == (
        'a: expected q="x" as in the baseline, but the call has q="y"'
    )
    other_value.assert_unchanged(args="shapes")
    other_value.assert_unchanged(ignore=["q"])
    assert first_line(other_type.assert_unchanged, args="shapes") == (
        'a: expected limit=10 as in the baseline, but the call has limit="10" (str)'
    )
    other_type.assert_unchanged(args="ignore")


def test_any_of_several_approved_runs_will_do(path):
    approve(path, trace_of("a"), trace_of("b", "c"))
    rerun(path, "a").assert_unchanged()
    rerun(path, "b", "c").assert_unchanged()
    assert first_line(rerun(path, "b").assert_unchanged) == (
        "expected the calls of the closest of 2 baselines, but got c -1"
    )


def test_an_update_accepts_the_change(path):
    approve(path, trace_of("a"))
    rerun(path, "b", update=True).assert_unchanged()


@pytest.mark.parametrize("update", [False, True])
def test_unrecorded_arguments_are_neither_the_same_nor_different(path, update):
    approve(path, trace_of(did("a", id=1)))
    trace = rerun(path, ToolCall("a"), update=update)
    with pytest.raises(MissingEvidence):
        trace.assert_unchanged()
    trace.assert_unchanged(args="ignore")
    failure(rerun(path, ToolCall("b")).assert_unchanged)


def test_a_turn_is_compared_with_the_same_turn(path):
    approve(path, trace_of("a"))
    rerun(path, "a").turns[0].assert_unchanged()
    failure(rerun(path, "b").turns[0].assert_unchanged)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"args": "shape"}, "Did you mean 'shapes'"),
        ({"args": False}, "args is one of"),
        ({"ignore": "limit"}, "a list of names"),
        ({"ignore": [1]}, "a list of names"),
        ({}, "a loaded trace has none"),
    ],
)
def test_a_wrong_option_is_named(options, reason):
    with pytest.raises(UsageError, match=reason):
        view_of("a").assert_unchanged(**options)
