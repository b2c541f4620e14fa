"""Runs the original, and checks that there is something to optimize."""

from collections.abc import Sequence
from contextlib import closing

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.lessons import offered_tools
from pytest_agenttrace.optimize.rollout import Rollout
from pytest_agenttrace.optimize.splits import check_size
from pytest_agenttrace.optimize.targets import tool_of

# Enough that a suite of several agents is unlikely to be refused by chance.
_TESTS_TO_REACH_A_TARGET = 8


def run_original(arena: Arena, targets: Sequence[str]) -> None:
    original, splits = arena.original, arena.splits
    reached: set[str] = set()
    asked = 0
    with closing(arena.run(original, splits.train + splits.validation)) as runs:
        for _, rollout in runs:
            reached |= rollout.reached.keys()
            asked += bool(rollout.replies)
            if asked == _TESTS_TO_REACH_A_TARGET and not reached:
                break
    tools = offered_tools(arena)
    for target in targets:
        if target not in reached:
            raise UsageError(_how_to_connect(target, arena, list(tools)))
        if tool := tool_of(target):
            original.prompts[target] = tools[tool].description if tool in tools else ""
    arena.answers.given(original.prompts)
    leave_out_idle_tests(arena)
    check_size(splits, marked={"train", "validation", "test"})


def leave_out_idle_tests(arena: Arena) -> None:
    """No prompt can change a test that skips or asks no model, and it would dilute the scores."""
    for tests in vars(arena.splits).values():
        tests[:] = [test for test in tests if not _is_idle(arena.original.rollouts.get(test))]


def _is_idle(rollout: Rollout | None) -> bool:
    return rollout is not None and (rollout.skipped or not rollout.trace.roots)


def _how_to_connect(target: str, arena: Arena, tools: list[str]) -> str:
    runs = arena.original.rollouts
    if not any(run.replies for run in runs.values()):
        causes = (f" {test}: {run.message}" for test, run in runs.items() if run.message)
        return f"{target} reaches no model request, because no test made one over HTTP." + next(
            causes, ""
        )
    start = f"{target} reaches no model request in {len(runs)} tests."
    if tool := tool_of(target):
        return f"{start} They offer {', '.join(tools) or 'no tools'}.{did_you_mean(tool, tools)}"
    return (
        f"{start} Either have the agent send the file's text as it is, placeholders aside, or "
        f'read it through the fixture, as in run_agent(prompt=agent_prompt("{target}")). '
        "If only some tests use it, select those."
    )
