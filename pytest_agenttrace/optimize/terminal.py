"""A result as lines for a terminal. The page shows the same lines."""

import difflib
from collections.abc import Iterator

from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.optimize.result import Change, Fixed, Result
from pytest_agenttrace.report.failure import diff_lines
from pytest_agenttrace.report.sent import paragraph
from pytest_agenttrace.trace.drawing import printable
from pytest_agenttrace.trace.drawing.text import counted, escaped
from pytest_agenttrace.trace.drawing.tree import Line
from pytest_agenttrace.trace.form import from_json

_MOST_TRACES = 3
_MOST_LISTED = 30
_TONES = {"+": "added", "-": "removed", "@": "quiet"}
HOPELESS = "No candidate did any better on these, so look at the test or its tools"


def result_lines(result: Result, width: int) -> Iterator[Line]:
    """The verdict comes last, where it stays on the screen."""
    for name in result.best.prompts:
        if lines := prompt_diff(result, name):
            yield from (Line(printable(name), "title"), *lines, Line(""))
    held_out_first = sorted(result.fixed, key=lambda each: each.test not in result.splits.test)
    for fixed in held_out_first[:_MOST_TRACES]:
        yield Line(printable(f"{fixed.test}, against the original"), "title")
        yield from (*trace_diff(fixed, width), Line(""))
    yield from _listed(result, "Fixed", [each.test for each in result.fixed], "added")
    yield from _listed(result, "Broken", result.broken, "removed")
    yield from _listed(result, HOPELESS, result.hopeless, "changed")
    yield from _table(result)
    for warning in result.warnings:
        yield from paragraph(warning, width, "changed")
    for sentence in verdict(result):
        yield from paragraph(sentence, width, "title")


def prompt_diff(result: Result, name: str) -> list[Line]:
    before, after = (side.prompts[name].splitlines() for side in (result.original, result.best))
    lines = list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]
    return [Line(escaped(line), _TONES.get(line[0], "same")) for line in lines]


def trace_diff(fixed: Fixed, width: int) -> list[Line]:
    return diff_lines(compare(from_json(fixed.before), from_json(fixed.after)), width)


def split_of(result: Result, test: str) -> str:
    return next(name for name, tests in vars(result.splits).items() if test in tests)


def verdict(result: Result) -> list[str]:
    tried = counted(len(result.candidates) - 1, "candidate")
    sentences = [f"Stopped early: {result.stopped.rstrip('.')}."] if result.stopped else []
    if not result.winner:
        return [*sentences, f"Nothing better than the original was found in {tried}."]
    sentences.append(f"The best of {tried} is number {result.winner} ({result.best.origin}).")
    if not (held_out := result.held_out):
        return [*sentences, "It was not scored on the held-out tests, so its gain is unconfirmed."]
    sentences.append(f"Held-out tests passed: {_change(held_out.passed, '.0%')}.")
    sentences.append(f"Held-out score: {_change(held_out.score, '.2f')}.")
    if held_out.score.after <= held_out.score.before:
        sentences.append("It is no better on tests that it never saw. Keep the original.")
    elif max(held_out.score.interval[0], held_out.passed.interval[0]) <= 0:
        sentences.append("With so few held-out tests, the gain may be luck.")
    return sentences


def _change(change: Change, form: str) -> str:
    low, high = change.interval
    return (
        f"{change.before:{form}} → {change.after:{form}} "
        f"(gain {low:+{form}} to {high:+{form}}, 95% interval)"
    )


def _listed(result: Result, title: str, tests: list[str], tone: str) -> Iterator[Line]:
    if tests:
        yield Line(f"{title}:", "title")
        for test in tests[:_MOST_LISTED]:
            yield Line(printable(f"  {test} ({split_of(result, test)})"), tone)
        if len(tests) > _MOST_LISTED:
            yield Line(f"  and {len(tests) - _MOST_LISTED} more", "quiet")
        yield Line("")


def passes(result: Result) -> dict[str, list[str]]:
    """For each split, how many tests the original and the winner passed."""
    return {
        name: [
            f"{len(set(tests) & set(side.passed))}/{len(tests)}"
            if side.scores.keys() >= set(tests)
            else "not run"
            for side in (result.original, result.best)
        ]
        for name, tests in vars(result.splits).items()
    }


def _table(result: Result) -> Iterator[Line]:
    sides = 2 if result.winner else 1
    rows = {"Passed": ["original", "winner"], **passes(result)}
    for name, cells in rows.items():
        yield Line(f"{name:<10}" + "".join(f"{cell:>10}" for cell in cells[:sides]))
    yield Line("")
