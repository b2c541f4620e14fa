"""The grounding check."""

import decimal

from pytest_agenttrace.expect.grounding.claims import claimed_figures, counts_a_list
from pytest_agenttrace.expect.grounding.figures import find_figures
from pytest_agenttrace.expect.grounding.sources import Sources
from pytest_agenttrace.expect.grounding.supplied import Supplied
from pytest_agenttrace.expect.grounding.values import Figure
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing import printable, show_value
from pytest_agenttrace.trace.evidence import known, or_else
from pytest_agenttrace.trace.model import Trace

_MOST_SHOWN = 20


def ungrounded(trace: Trace) -> list[Figure]:
    """The answer's figures and dates that no tool returned and no one supplied, each once."""
    __tracebackhide__ = True
    answer = known(trace.maybe_output) or ""
    # A billing agent may well have changed the thread's decimal precision or traps.
    with decimal.localcontext(decimal.Context(prec=100)):
        figures = claimed_figures(answer)
        if not figures:
            return []
        sources = Sources.of(trace)
        supplied = Supplied(sources.values)
        loose = {
            figure.text: figure
            for figure in figures
            if not supplied.covers(figure) and not counts_a_list(figure, answer, sources.counts)
        }
    if loose:
        known(sources.gap)
    return list(loose.values())


def check_grounded(trace: Trace) -> None:
    __tracebackhide__ = True
    answer = known(trace.maybe_output)
    if not answer or not answer.strip():
        outcome = or_else(trace.maybe_outcome, "unknown")
        raise AssertionError(f"expected a grounded answer, but the run gave none ({outcome})")
    loose = ungrounded(trace)
    if loose:
        lines = [
            f"no tool returned and no one supplied: {name_figures(loose, answer)}",
            f"  answer: {show_value(answer, width=300)}",
        ]
        if unused := unused_tools(trace):
            lines.append(f"  offered but never called: {printable(', '.join(unused))}")
        raise AssertionError("\n".join(lines))


def name_figures(figures: list[Figure], answer: str) -> str:
    # A figure can be a piece of a secret, which redaction would no longer recognise.
    shown = redact(answer)
    visible = {figure.text for figure in find_figures(shown)} if shown != answer else None
    names = [
        figure.text[:60] if visible is None or figure.text in visible else "(part of a secret)"
        for figure in figures[:_MOST_SHOWN]
    ]
    more = f" and {len(figures) - _MOST_SHOWN} more" if len(figures) > _MOST_SHOWN else ""
    return "; ".join(names) + more


def unused_tools(trace: Trace) -> list[str]:
    called = {call.name for call in trace.seen_calls}
    return [name for name in or_else(trace.maybe_tools_offered, {}) if name not in called]
