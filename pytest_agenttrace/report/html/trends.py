"""Plots of a suite's history."""

from collections import Counter
from collections.abc import Callable, Sequence

from markupsafe import Markup

from pytest_agenttrace.history.series import Point
from pytest_agenttrace.report.html.plot import line_plot
from pytest_agenttrace.report.html.rendering import duration

_MOST_POINTS = 100
_MOST_TOOLS = 30

Shards = list[Point]


class Trends:
    """The shards of one run make one point."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.runs = _with_shards_together(points)[-_MOST_POINTS:]
        self._labels = [_label(shards[0]) for shards in self.runs]

    def totals(self) -> list[Markup]:
        runs = self.runs
        plots: dict[str, tuple[Sequence[float | None], Callable[[float], str]]] = {
            "Failed tests": ([sum(point.failed for point in run) for run in runs], _count),
            "Tool calls per trace": ([_calls(run) for run in runs], _ratio),
            "Tokens per trace": ([_mean(run, "tokens", "traces") for run in runs], _count),
            "Cost per trace": ([_mean(run, "cost", "traces") for run in runs], _dollars),
            "Latency per live trace": (
                [_mean(run, "latency", "live_traces") for run in runs],
                duration,
            ),
        }
        return [
            line_plot(title, self._labels, {title: values}, show=show)
            for title, (values, show) in plots.items()
            if any(value is not None for value in values)
        ]

    def tools(self) -> list[Markup]:
        """The most called first."""
        counts = sum((Counter(point.calls) for run in self.runs for point in run), Counter[str]())
        return [
            line_plot(name, self._labels, {name: [_calls(r, name) for r in self.runs]}, show=_ratio)
            for name, _ in counts.most_common(_MOST_TOOLS)
        ]


def _with_shards_together(points: Sequence[Point]) -> list[Shards]:
    runs: list[Shards] = []
    last: dict[object, Shards] = {}
    for point in points:
        info = point.info
        key = info.commit, info.mode, info.shard and info.shard[1]
        if key not in last or any(other.info.shard == info.shard for other in last[key]):
            last[key] = []
            runs.append(last[key])
        last[key].append(point)
    return runs


def _label(point: Point) -> str:
    info = point.info
    return f"{info.started[:10]} {(info.commit or info.id)[:7]}"


def _calls(run: Shards, tool: str | None = None) -> float | None:
    calls = sum(n for point in run for name, n in point.calls.items() if tool in (None, name))
    traces = sum(point.traces for point in run)
    return calls / traces if traces else None


def _mean(run: Shards, measure: str, weight: str) -> float | None:
    known = [point for point in run if getattr(point, measure) is not None]
    total = sum(getattr(point, measure) * getattr(point, weight) for point in known)
    return total / sum(getattr(point, weight) for point in known) if known else None


def _count(value: float) -> str:
    return f"{value:,.0f}" if value < 100_000 else f"{value / 1000:,.0f}k"


def _ratio(value: float) -> str:
    return f"{value:.3g}" if value < 100 else _count(value)


def _dollars(value: float) -> str:
    return "$" + f"{value:.{2 if value >= 1 else 5}f}".rstrip("0").rstrip(".")
