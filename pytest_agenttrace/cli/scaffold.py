"""`agenttrace scaffold FILE`: prints a pytest test that pins a stored run's tool calls."""

import argparse
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

from pytest_agenttrace.cli.stored_runs import add_run_arguments, read_runs
from pytest_agenttrace.errors import MissingEvidence, UsageError
from pytest_agenttrace.expect.source import Code, call_pattern, is_name, string
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing import show_value
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall

_INDENT = "    "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "--agent",
        metavar="MODULE:FUNCTION",
        help="the function that takes a user's message and runs your agent; "
        "without it, the test reads the stored run",
    )


def run(args: argparse.Namespace) -> int:
    module, _, function = (args.agent or "").partition(":")
    if args.agent is not None and not all(map(is_name, [*module.split("."), function])):
        raise UsageError(f"--agent takes MODULE:FUNCTION, such as app:run, not {args.agent!r}.")
    chosen, total = read_runs(args)
    needs: set[str] = set()
    tests = []
    for number, trace in chosen.items():
        try:
            name = _test_name(trace) + (f"_run_{number}" if total > 1 else "")
            if function:
                start = _run_the_agent(name, function, trace)
            else:
                needs.add("load_traces")
                start = _read_the_file(name, args.file.as_posix(), number)
            tests.append("\n".join([*start, "", *_assertion(trace, needs).lines(_INDENT)]))
        except MissingEvidence as error:
            raise MissingEvidence(f"{args.file}, run {number}: {error}") from None
    print("\n\n\n".join(filter(None, [_imports(needs, module, function), *tests])))
    return 0


def _imports(needs: set[str], module: str, function: str) -> str:
    ours = ", ".join(sorted(needs - {"ANY"}))
    lines = [
        "ANY" in needs and "from unittest.mock import ANY",
        ours and f"from pytest_agenttrace import {ours}",
        function and f"from {module} import {function}",
    ]
    return "\n\n".join(line for line in lines if line)


def _test_name(trace: Trace) -> str:
    words = re.findall(r"[a-z0-9]+", redact(or_else(trace.maybe_input, "")).lower())
    return "test_" + ("_".join(words[:7])[:50].rstrip("_") or "tool_calls")


def _run_the_agent(name: str, function: str, trace: Trace) -> list[str]:
    messages = [Code(string(redact(turn.input))) for turn in trace.turns or [trace]]
    calls = [Code(f"{function}(", [message], ")").lines(_INDENT) for message in messages]
    return [f"def {name}(agent_trace):", *(line for lines in calls for line in lines)]


def _read_the_file(name: str, path: str, number: int) -> list[str]:
    return [
        f"def {name}():",
        f"{_INDENT}# This checks the stored run. To check your agent instead, run it here and take",
        f"{_INDENT}# the agent_trace fixture, or scaffold again with --agent MODULE:FUNCTION.",
        *Code("agent_trace = load_traces(", [Code(string(path))], f")[{number - 1}]").lines(
            _INDENT
        ),
    ]


def _assertion(trace: Trace, needs: set[str]) -> Code:
    calls = trace.calls
    rounds = Counter(call.maybe_round for call in calls)
    has_rounds = not any(isinstance(number, Missing) for number in rounds)
    steps = []
    for number, group in groupby(calls, key=lambda call: call.maybe_round):
        patterns = [_pattern(call, needs) for call in group]
        # A sub-agent's calls can split a round, and then only the order is pinned.
        if has_rounds and len(patterns) == rounds[number] > 1:
            needs.add("parallel")
            patterns = [Code("parallel(", _folded(patterns, needs), ")")]
        steps += patterns
    return Code("agent_trace.assert_calls(", _folded(steps, needs), ")")


def _folded(patterns: list[Code], needs: set[str]) -> list[Code]:
    folded = []
    for pattern, same in groupby(patterns):
        if (count := len(list(same))) > 1:
            needs.add("repeat")
            bounds = [Code(f"at_least={count}"), Code(f"at_most={count}")]
            pattern = Code("repeat(", [pattern.labelled(""), *bounds], ")", pattern.comment)
        folded.append(pattern)
    return folded


def _pattern(call: ToolCall, needs: set[str]) -> Code:
    args = or_else(call.maybe_args, {})
    comment = "Its arguments were not a JSON object." if args is None else ""
    if isinstance(call.maybe_error, str):
        comment = f"Failed with {show_value(call.maybe_error, 60)}"
    return replace(call_pattern(call.name, args or {}, needs), comment=comment)
