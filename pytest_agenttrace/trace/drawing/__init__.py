"""Traces, calls and values as text for a terminal."""

from pytest_agenttrace.trace.drawing.text import printable
from pytest_agenttrace.trace.drawing.values import json_type, show_call, show_value


def draw(trace, width=80):
    return "\n".join(show_call(call, width) for call in trace.seen_calls)


__all__ = ["draw", "json_type", "printable", "show_call", "show_value"]
