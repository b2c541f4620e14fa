"""The features that have no peer, each through the command that users type."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.speed.measure import best_of, run, table
from benchmarks.speed.replay import Shape, Suite
from benchmarks.speed.workload.agent import planned_call
from tests.support.model_server import ModelServer

SUITE_SIZES = (34, 340)
SPAN_COUNTS = (1_000, 100_000)
AGENTTRACE = Path(sys.executable).with_name("agenttrace")
OPTIONS = {
    "`pytest`": [],
    "`pytest --agenttrace-cov`": ["--agenttrace-cov"],
    "`pytest --html`": ["-p", "metadata", "-p", "html", "--html=report.html"],
}
COMMANDS = [
    ["--help"],
    ["coverage"],
    ["gate"],
    ["report"],
    ["diff", "last~1", "last"],
    ["history", "test_agent[0]"],
    ["sql", "select count(*) from tool_calls"],
]


def features(folder, repeats):
    columns = [_on_a_suite(folder, repeats, size) for size in SUITE_SIZES]
    rows = [[name, *(f"{column[name]:.2f}" for column in columns)] for name in columns[0]]
    table(["Seconds", *(f"{size} tests" for size in SUITE_SIZES)], rows)
    rows = [_loading(folder, count) for count in SPAN_COUNTS]
    table(["`load_traces`", "Seconds", "Memory, MB"], rows)


def _on_a_suite(folder, repeats, size):
    with ModelServer() as server:
        suite = Suite(folder, "agenttrace", Shape(size), server)
        suite.run()
    contenders = {name: partial(suite.run, *args) for name, args in OPTIONS.items()}
    for words in COMMANDS:
        contenders[f"`agenttrace {words[0]}`"] = partial(run, suite.folder, AGENTTRACE, *words)
    costs = best_of(repeats, contenders)
    costs["`pytest --agenttrace-mutate`"] = suite.run("--agenttrace-mutate")
    return {name: cost.cpu for name, cost in costs.items()}


def _loading(folder, count):
    """Runs of one agent span and nine tool spans, in the GenAI conventions."""
    with (folder / "spans.jsonl").open("w") as file:
        for start in range(0, count, 10):
            spans = [_span(number) for number in range(start, start + 10)]
            print(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}), file=file)
    code = (
        f"import pytest_agenttrace as p; assert len(p.load_traces('spans.jsonl')) == {count / 10}"
    )
    cost = run(folder, sys.executable, "-c", code)
    return [f"{count:,} spans", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"]


def _span(number):
    step = number % 10
    name, args = planned_call(number)
    facts = {"operation.name": "invoke_agent", "agent.name": "billing"}
    if step:
        facts = {"operation.name": "execute_tool", "tool.name": name}
        facts |= {"tool.call.arguments": json.dumps(args), "tool.call.result": "paid"}
    return {
        "traceId": f"{number - step + 1:032x}",
        "spanId": f"{number + 1:016x}",
        "parentSpanId": f"{number - step + 1:016x}" if step else "",
        "name": facts["operation.name"],
        "startTimeUnixNano": str(10 * number + 1),
        "endTimeUnixNano": str(10 * number + (5 if step else 99)),
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"stringValue": value}}
            for key, value in facts.items()
        ],
    }
