"""Whole-sequence assertions beside agentevals and pydantic-evals, and the failure report."""

import json
import os
import random
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from types import SimpleNamespace

from agentevals.trajectory.match import create_trajectory_match_evaluator
from pydantic_evals.evaluators.agentic import TrajectoryMatch
from pydantic_evals.otel.span_tree import SpanNode, SpanTree

from benchmarks.speed.measure import best_of, seconds, table
from pytest_agenttrace import TraceView, any_order, call
from pytest_agenttrace.report.failure import failure_report
from tests.support.traces import did, trace_of

SIZES = (10, 100, 1_000, 10_000)


def _calls(size, seed=0):
    chance = random.Random(seed)
    return [(f"tool_{chance.randrange(11)}", {"id": n, "q": f"text {n}"}) for n in range(size)]


def _trace(calls):
    return trace_of(*(did(name, args) for name, args in calls))


def _agentevals(mode, made, expected):
    evaluate = create_trajectory_match_evaluator(trajectory_match_mode=mode)
    outputs, reference = (
        [
            {
                "role": "assistant",
                "content": "",
                "tool_calls": [{"function": {"name": name, "arguments": json.dumps(args)}}],
            }
            for name, args in calls
        ]
        for calls in (made, expected)
    )

    def check():
        assert evaluate(outputs=outputs, reference_outputs=reference)["score"]

    return check


def _pydantic_evals(order, made, expected):
    tree, start = SpanTree(), datetime(2026, 1, 1)
    spans = [("invoke_agent", {"gen_ai.operation.name": "invoke_agent"})]
    spans += [(f"execute_tool {name}", {"gen_ai.tool.name": name}) for name, _ in made]
    tree.add_spans(
        [
            SpanNode(
                name=name,
                trace_id=1,
                span_id=n + 1,
                parent_span_id=1 if n else None,
                start_timestamp=start + timedelta(seconds=n),
                end_timestamp=start + timedelta(seconds=n + 1),
                attributes=attributes,
            )
            for n, (name, attributes) in enumerate(spans)
        ]
    )
    names = [name for name, _ in expected]

    def check():
        assert (
            TrajectoryMatch(names, order=order).evaluate(SimpleNamespace(span_tree=tree)).value == 1
        )

    return check


def _ours(with_args, in_order, made, expected):
    trace = _trace(made)

    def check():
        patterns = [call(name, args) if with_args else name for name, args in expected]
        unread = replace(trace)  # A trace remembers its list of calls.
        TraceView(lambda: unread).assert_calls(*patterns if in_order else [any_order(*patterns)])

    return check


CASES = {
    "arguments, in order (agentevals)": (True, True, partial(_agentevals, "strict")),
    "arguments, any order (agentevals)": (True, False, partial(_agentevals, "unordered")),
    "names, in order (pydantic-evals)": (False, True, partial(_pydantic_evals, "exact")),
    "names, any order (pydantic-evals)": (False, False, partial(_pydantic_evals, "any_order")),
}


def _cell(repeats, size, with_args, in_order, peer):
    made = _calls(size)
    expected = made if in_order else random.Random(size).sample(made, size)
    checks = {"ours": _ours(with_args, in_order, made, expected), "peer": peer(made, expected)}
    times = max(1, 1000 // size)
    timers = {name: partial(seconds, check, times) for name, check in checks.items()}
    best = best_of(repeats, timers)
    return f"{best['ours'] * 1000:.2f} ms, {best['peer'] / best['ours']:.1f}×"


def assertions(folder, repeats):
    os.environ["LANGSMITH_TRACING"] = "false"  # Or agentevals may upload each evaluation.
    rows = [[name, *(_cell(repeats, n, *case) for n in SIZES)] for name, case in CASES.items()]
    table(["Our time, and the peer's over ours", *(f"{n:,} calls" for n in SIZES)], rows)


def diffs(folder, repeats):
    rows = []
    for size in SIZES[2:]:
        calls = _calls(size)
        close = [
            (name, {**args, "id": "0"} if args["id"] % 997 == 0 else args) for name, args in calls
        ]
        for kind, after in (("close", close), ("unrelated", _calls(size, seed=1))):
            report = partial(
                failure_report, _trace(after), _trace(calls), [], width=80, colour=False
            )
            cost = min(seconds(report) for _ in range(repeats))
            rows.append([f"{size:,} calls, {kind}", f"{cost:.2f}", len(report().splitlines())])
    table(["Failure report", "Seconds", "Lines"], rows)
