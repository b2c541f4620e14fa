import threading

import pytest

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.diff.baseline import Baseline
from pytest_agenttrace.trace.build import build_trace
from pytest_agenttrace.trace.form import from_json, to_json
from tests.dialects.recorded import FILES, recorded_file

CONCURRENT = """
    import os
    from concurrent.futures import ThreadPoolExecutor
    from my_agent import run_agent

    QUESTIONS = ["Refund invoice 42.", "What fell due in March?"]

    def test_both(agent_trace):
        if os.environ.get("ONE_BY_ONE"):
            for question in reversed(QUESTIONS):
                run_agent(question)
        else:
            with ThreadPoolExecutor() as pool:
                list(pool.map(run_agent, QUESTIONS))
        agent_trace.assert_unchanged()
"""


@pytest.mark.parametrize("name", FILES)
def test_a_frameworks_run_equals_its_own_baseline(name, tmp_path):
    trace = build_trace(read_records(recorded_file(name, tmp_path)))
    path = tmp_path / "baseline.json"
    Baseline(path, update=False).save(trace)
    baseline = Baseline(path, update=False)
    difference = compare(baseline.trace, trace)
    assert not difference.calls_changed
    assert [row for row in difference.rows if row.status != "same" or row.changes] == []
    assert baseline.is_current(from_json(to_json(trace)))


def test_concurrent_agents_replay_in_any_order_against_a_pinned_baseline(billing, model):
    both_asked, respond = threading.Barrier(2, timeout=60), model.respond

    def respond_once_both_have_asked(body):
        if len(body["messages"]) == 2:
            both_asked.wait()
        return respond(body)

    model.respond = respond_once_both_have_asked
    billing.write(test_a=CONCURRENT)
    billing.run("--agenttrace-update").assert_outcomes(passed=1)
    recorded = billing.stored()
    for options in ([], ["--agenttrace-update"]):
        billing.run(*options, env={"ONE_BY_ONE": "1"}).assert_outcomes(passed=1)
    name = "test_a/test_both.trace.json"
    assert billing.stored()[name] == recorded[name]
