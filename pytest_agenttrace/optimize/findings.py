"""What a search found, as a result."""

import math
from collections.abc import Callable

from pytest_agenttrace.optimize.arena import Arena, Candidate
from pytest_agenttrace.optimize.intervals import gain_interval
from pytest_agenttrace.optimize.result import FORMAT, Change, Entry, Fixed, HeldOut, Result
from pytest_agenttrace.optimize.rollout import Rollout
from pytest_agenttrace.optimize.search import Search
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.form import to_baseline_json


def result_of(search: Search, model: str | None) -> Result:
    arena = search.arena
    before, after = arena.original.rollouts, arena.best.rollouts
    tests = [test for split in vars(arena.splits).values() for test in sorted(split)]
    both = [test for test in tests if test in before and test in after]
    stop = search.stopped
    return Result(
        FORMAT,
        "pytest_agenttrace_propose" if search.propose else search.strategy,
        model,
        calls=len(arena.ledger.replies),
        stopped=None if stop is None else redact(str(stop)) or "it was interrupted",
        winner=arena.best.number,
        held_out=_held_out(arena),
        splits=arena.splits,
        candidates=[_entry(arena, candidate) for candidate in arena.candidates],
        fixed=[
            Fixed(test, to_baseline_json(before[test].trace), to_baseline_json(after[test].trace))
            for test in both
            if after[test].passed and not before[test].passed
        ],
        broken=[test for test in both if before[test].passed and not after[test].passed],
        hopeless=[
            test for test in tests if test not in arena.splits.test and _is_stuck(arena, test)
        ],
        warnings=_warnings(arena),
    )


def _entry(arena: Arena, candidate: Candidate) -> Entry:
    train, validation = (
        arena.score(candidate, tests) for tests in (arena.splits.train, arena.splits.validation)
    )
    runs = dict(sorted(candidate.rollouts.items()))
    return Entry(
        candidate.number,
        candidate.origin,
        {name: redact(text) for name, text in candidate.prompts.items()},
        candidate.calls,
        candidate.dropped,
        train and round(train, 4),
        validation and round(validation, 4),
        {test: round(run.score, 4) for test, run in runs.items()},
        [test for test, run in runs.items() if run.passed],
    )


def _held_out(arena: Arena) -> HeldOut | None:
    tests = arena.splits.test
    if arena.best is arena.original or arena.score(arena.best, tests) is None:
        return None

    def change(value: Callable[[Rollout], float], weights: list[float]) -> Change:
        before, after = (
            math.fsum(value(side.rollouts[t]) * w for t, w in zip(tests, weights, strict=True))
            / math.fsum(weights)
            for side in (arena.original, arena.best)
        )
        # Uneven weights leave the evidence of fewer tests.
        count = round(math.fsum(weights) ** 2 / math.fsum(weight**2 for weight in weights))
        low, high = gain_interval(before, after, count)
        return Change(round(before, 4), round(after, 4), (round(low, 4), round(high, 4)))

    return HeldOut(
        change(lambda run: run.passed, [1.0] * len(tests)),
        change(lambda run: run.score, [arena.weights[test] for test in tests]),
    )


def _is_stuck(arena: Arena, test: str) -> bool:
    """It scored 0 under every candidate, or failed under each at the same point."""
    runs = [each.rollouts[test] for each in arena.candidates if test in each.rollouts]
    scores = {run.score for run in runs}
    never_passed = not any(run.passed for run in runs)
    return len(runs) > 1 and (scores == {0} or (never_passed and len(scores) == 1))


def _warnings(arena: Arena) -> list[str]:
    runs = arena.original.rollouts
    warnings = []
    if warm := [run.temperature for run in runs.values() if run.temperature != 0]:
        how = "sets no temperature" if warm[0] is None else f"samples at temperature {warm[0]:g}"
        warnings.append(
            f"The agent {how}, so each score is one draw, and a gain may be luck. "
            "Set the temperature to 0 if the model allows it."
        )
    if arena.validation_is_full and arena.best is not arena.original:
        warnings.append(
            "The original already passed every validation test, so the training tests chose the "
            "winner. Validation shows only that it breaks nothing."
        )
    kept = {test for tests in vars(arena.splits).values() for test in tests}
    if idle := sorted(runs.keys() - kept):
        warnings.append(f"Left out, having skipped or asked no model: {', '.join(idle)}")
    return warnings
