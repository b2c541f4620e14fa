"""When each agent, model call and tool ran."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest

from pytest_agenttrace.trace.drawing.text import clip, printable
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, ToolCall, walk

_MOST_BARS = 40


@dataclass(frozen=True, slots=True)
class Bar:
    kind: str
    label: str
    started: float
    seconds: float
    failed: bool


@dataclass(frozen=True, slots=True)
class Timeline:
    """Of a long run only the slowest steps get a bar. `quicker` counts the rest."""

    bars: list[Bar]
    seconds: float
    quicker: int
    untimed: int
    replayed: bool

    def percent(self, seconds: float) -> float:
        return round(100 * seconds / self.seconds, 1) if self.seconds else 0


def timeline(trace: Trace) -> Timeline:
    steps = list(_bars(trace))
    timed = [bar for bar in steps if bar]
    slowest = nlargest(_MOST_BARS, timed, key=lambda bar: bar.seconds)
    return Timeline(
        sorted(slowest, key=lambda bar: bar.started),
        max((bar.started + bar.seconds for bar in timed), default=0),
        quicker=len(timed) - len(slowest),
        untimed=len(steps) - len(timed),
        replayed=any(call.replayed for call in trace.seen_model_calls),
    )


def _bars(trace: Trace) -> Iterator[Bar | None]:
    for node in walk(trace.roots):
        match node:
            case ToolCall():
                kind, label = "call", node.name
                seconds, error = or_else(node.maybe_duration, None), or_else(node.maybe_error, None)
            case ModelCall():
                kind, label, seconds, error = (
                    "round",
                    f"round {node.round}",
                    node.duration,
                    node.error,
                )
            case AgentRun():
                kind, label, seconds, error = (
                    "agent",
                    f"agent {node.name}",
                    node.duration,
                    node.error,
                )
        if node.started is None or seconds is None:
            yield None
        else:
            yield Bar(kind, clip(printable(label), 60), node.started, seconds, error is not None)
