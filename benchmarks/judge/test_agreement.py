"""How often each way of judging agrees with the labels. Run with -s to see the table."""

from collections import Counter
from pathlib import Path

import pytest
from labelled import read_runs

from pytest_agenttrace.judge.facts import grounding_facts

DOCS = Path(__file__).parents[2] / "docs" / "judge.md"
PASS_MARK = 4


def passes_with_no_model(trace):
    try:
        trace.assert_grounded()
    except AssertionError:
        return False
    return True


def judged_each_way(judge, trace):
    default = judge.score(trace)
    # With no fact to tell, the two requests are the same, so the model is asked once.
    bare = judge.score(trace, facts=False) if grounding_facts(trace.trace) else default
    return {
        "Bare rubric": bare.score >= PASS_MARK,
        "Rubric, told the facts": default.votes[0].value >= PASS_MARK,
        "Rubric, told the facts and capped by them (default)": default.score >= PASS_MARK,
        "`assert_grounded()` alone": passes_with_no_model(trace),
    }


def table_row(way, runs, passed):
    """`passed` holds the runs that this way of judging let through."""
    good = sum(run.label == "grounded" for run in runs)
    false_passes = sum(run.label != "grounded" for run in passed)
    false_fails = good - (len(passed) - false_passes)
    agreed = len(runs) - false_passes - false_fails
    return (
        f"| {way} | {agreed} of {len(runs)} ({agreed / len(runs):.1%}) "
        f"| {false_passes} of {len(runs) - good} | {false_fails} of {good} |"
    )


@pytest.mark.agenttrace(max_model_calls=200)
def test_the_docs_give_the_measured_agreement(agent_judge, pytestconfig):
    runs = read_runs("held_out.jsonl")
    outcomes = [judged_each_way(agent_judge, run.trace) for run in runs]

    rows = []
    for way in outcomes[0]:
        passed = [run for run, outcome in zip(runs, outcomes, strict=True) if outcome[way]]
        rows.append(table_row(way, runs, passed))
        print(rows[-1], dict(Counter(run.label for run in passed)))

    # The docs describe the recorded judge, not one that you name to measure it.
    if not pytestconfig.getoption("agenttrace_judge"):
        assert set(rows) <= set(DOCS.read_text(encoding="utf-8").splitlines())
