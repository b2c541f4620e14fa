"""What each training test wants of the agent, read from its assertions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.rollout import Expectation, Rollout
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.messages import Tool

Plan = tuple[str, ...]


@dataclass(frozen=True)
class Lesson:
    """`plan` holds the tools that the test needs, in order. `unmet` are its failed assertions."""

    test: str
    request: str
    plan: Plan
    forbidden: tuple[str, ...]
    unmet: tuple[Expectation, ...]


def offered_tools(arena: Arena) -> dict[str, Tool]:
    traces = (rollout.trace for rollout in arena.original.rollouts.values())
    offers = (or_else(trace.maybe_tools_offered, {}) for trace in traces)
    return {name: tool for tools in offers for name, tool in tools.items()}


def by_plan(lessons: Iterable[Lesson], tools: Collection[str]) -> dict[Plan, list[Lesson]]:
    """Grouped by the part of each plan that falls to these tools."""
    groups: dict[Plan, list[Lesson]] = {}
    for lesson in lessons:
        groups.setdefault(tuple(name for name in lesson.plan if name in tools), []).append(lesson)
    return groups


def learn(arena: Arena) -> list[Lesson]:
    runs = {test: arena.original.rollouts[test] for test in arena.splits.train}
    failed = [test for test, run in runs.items() if not run.passed]
    probes = dict(zip(failed, arena.probed(failed), strict=True))
    return [_lesson(test, run, probes.get(test, run)) for test, run in runs.items()]


def _lesson(test: str, run: Rollout, probe: Rollout) -> Lesson:
    trace = run.trace
    expectations = max(run.expectations, probe.expectations, key=len)
    called = [call.name for call in trace.seen_calls]
    offered = or_else(trace.maybe_tools_offered, {})
    wanted = [name for each in expectations for name in each.wanted]
    forbidden = [name for each in expectations for name in each.forbidden]
    if run.passed:
        wanted = wanted or called
    elif not any(each.wanted or each.forbidden for each in run.expectations if not each.held):
        asked_for, refused = _tools_in_message(run.message, called, list(offered))
        wanted, forbidden = wanted + asked_for, forbidden + refused
    return Lesson(
        test,
        or_else(trace.maybe_input, ""),
        tuple(name for name in dict.fromkeys(wanted) if name in offered),
        tuple(name for name in dict.fromkeys(forbidden) if name in offered),
        tuple(each for each in expectations if not each.held),
    )


def _tools_in_message(
    message: str, called: list[str], offered: list[str]
) -> tuple[list[str], list[str]]:
    """For a bare `assert` on `tool_names`: the tools that it wanted, and those that it did not."""
    line = message.partition("\n")[0]
    named = [word for word in re.findall(r"""['"]([\w.-]+)['"]""", line) if word in offered]
    if " not in " in line:
        return [], named[:1]
    missing = [name for name in named if name not in called]
    return [name for name in named if missing and (name in missing or named.count(name) > 1)], []
