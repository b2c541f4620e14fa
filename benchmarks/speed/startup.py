"""What the plugin costs a suite that does not use it, and one that has a single test."""

from functools import partial

from benchmarks.speed.measure import best_of, run_pytest, table

INSTALLED_WITH_US = ("-p", "xdist", "-p", "metadata", "-p", "html")
PLAIN = """
import pytest

@pytest.mark.parametrize("n", range({tests}))
def test_plain(n):
    assert n >= 0
"""
OURS = """
from pytest_agenttrace import call
from opentelemetry import trace

def test_one(agent_trace):
    facts = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "get_invoice",
        "gen_ai.tool.call.arguments": '{"id": 42}',
    }
    trace.get_tracer("agent").start_span("execute_tool", attributes=facts).end()
    agent_trace.assert_called(call("get_invoice", id=42))
"""
AGENTEVALS = """
from agentevals.trajectory.match import create_trajectory_match_evaluator

def test_one():
    asked = {"function": {"name": "get_invoice", "arguments": '{"id": 42}'}}
    messages = [{"role": "assistant", "content": "", "tool_calls": [asked]}]
    evaluate = create_trajectory_match_evaluator(trajectory_match_mode="strict")
    assert evaluate(outputs=messages, reference_outputs=messages)["score"]
"""


def _suite(folder, name, source, *args):
    (folder / name).mkdir()
    (folder / name / "pytest.ini").write_text("[pytest]\n")
    (folder / name / "test_it.py").write_text(source)
    return partial(run_pytest, folder / name, *INSTALLED_WITH_US, *args)


def startup(folder, repeats):
    rows = []
    plain = {f"{n:,} plain tests": PLAIN.format(tests=n) for n in (10, 1_000)}
    cases = {name: (source, source, "no plugin") for name, source in plain.items()}
    cases["one traced test"] = (OURS, AGENTEVALS, "agentevals")
    for name, (ours, theirs, peer) in cases.items():
        contenders = {
            "ours": _suite(folder, f"{name}-ours", ours, "-p", "agenttrace"),
            "peer": _suite(folder, f"{name}-peer", theirs),
        }
        with_ours, with_peer = (cost.cpu for cost in best_of(3 * repeats, contenders).values())
        rows.append(
            [name, f"{with_ours:.3f}", f"{with_peer:.3f} ({peer})", f"{with_ours / with_peer:.2f}"]
        )
    table(["Start to exit", "Ours, s", "Theirs, s", "Ratio"], rows)
