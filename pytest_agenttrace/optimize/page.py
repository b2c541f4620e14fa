"""A result as one HTML page."""

from pytest_agenttrace.optimize import terminal
from pytest_agenttrace.optimize.result import Result
from pytest_agenttrace.report.html.plot import line_plot
from pytest_agenttrace.report.html.rendering import render

_WIDTH = 110
_MOST_TRACES = 100


def page_of(result: Result) -> str:
    return render(
        "optimizer.html",
        result=result,
        verdict=terminal.verdict(result),
        passes=terminal.passes(result),
        plots=[
            _curves(result, "Best so far", _best_so_far(result)),
            _curves(result, "Each candidate", [(c.train, c.validation) for c in result.candidates]),
        ],
        diffs={name: terminal.prompt_diff(result, name) for name in result.best.prompts},
        fixed=[
            (each.test, terminal.split_of(result, each.test), terminal.trace_diff(each, _WIDTH))
            for each in result.fixed[:_MOST_TRACES]
        ],
        hopeless=terminal.HOPELESS,
    )


def _curves(result: Result, title: str, scores: list[tuple[float | None, float | None]]) -> str:
    labels = [f"candidate {entry.number}" for entry in result.candidates]
    series = {"train": [pair[0] for pair in scores], "validation": [pair[1] for pair in scores]}
    return line_plot(title, labels, series, show="{:.2f}".format, top=1)


def _best_so_far(result: Result) -> list[tuple[float | None, float | None]]:
    best, curve = result.original, []
    for entry in result.candidates[: result.winner + 1]:
        if not entry.dropped and (entry.validation or 0) >= (best.validation or 0):
            best = entry
        curve.append((best.train, best.validation))
    return curve + curve[-1:] * (len(result.candidates) - len(curve))
