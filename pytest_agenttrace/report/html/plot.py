"""A line plot as inline SVG."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from pytest_agenttrace.report.html.rendering import render

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 350, 10, 116
_MOST_DOTS = 60


@dataclass(frozen=True)
class _Point:
    x: float
    y: float
    note: str


def line_plot(
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    show: Callable[[float], str] = "{:,.4g}".format,
    top: float | None = None,
) -> Markup:
    """Each series has a value of 0 or more for each label, or None, which breaks its line.

    The axis runs from 0 to `top`, or to a round number above the largest value.
    """
    known = [value for values in series.values() for value in values if value is not None]
    ceiling = top or _round_above(max(known, default=0))
    step = (_RIGHT - _LEFT) / max(len(labels) - 1, 1)
    first = _LEFT if len(labels) > 1 else (_LEFT + _RIGHT) / 2

    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(value / ceiling, 1), 1)

    lines = []
    for name, values in series.items():
        points = [
            None
            if value is None
            else _Point(round(first + step * index, 1), height(value), f"{label}: {show(value)}")
            for index, (label, value) in enumerate(zip(labels, values, strict=True))
        ]
        stretches = [list(run) for is_known, run in groupby(points, key=bool) if is_known]
        last = next((show(value) for value in reversed(values) if value is not None), "")
        lines.append({"name": name, "stretches": stretches, "last": last})
    return render(
        "plot.html",
        title=title,
        lines=lines,
        labels=labels,
        ticks=[(height(value), show(value)) for value in (0, ceiling / 2, ceiling)],
        dotted=len(labels) <= _MOST_DOTS,
        left=_LEFT,
        right=_RIGHT,
    )


def _round_above(value: float) -> float:
    """Half of it is a round number too, for the middle tick."""
    if value <= 0:
        return 2
    unit = 10.0 ** math.floor(math.log10(value))
    return next(size * unit for size in (2, 4, 6, 8, 10) if size * unit >= value * (1 - 1e-9))
