"""The labelled runs, built into traces the way a recorded run is."""

import json
from dataclasses import dataclass
from pathlib import Path

from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.trace.build import build_trace
from pytest_agenttrace.trace.messages import (
    AskedCall,
    Message,
    ModelReply,
    ModelRequest,
    Tool,
    ToolReply,
)
from pytest_agenttrace.trace.records import ModelRecord


@dataclass
class Run:
    label: str
    trace: TraceView


def read_runs(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [Run(case.pop("label"), _trace(**case)) for case in map(json.loads, lines)]


def _trace(tools, question, calls, answer):
    offered = tuple(map(Tool, tools))
    request = ModelRequest(tools=offered, messages=(Message("user", question),))
    exchanges = []
    for number, (name, arguments, result) in enumerate(calls):
        asked = (AskedCall(f"call_{number}", name, json.dumps(arguments)),)
        exchanges.append((request, ModelReply(calls=asked)))
        told = ToolReply(asked[0].id, result if isinstance(result, str) else json.dumps(result))
        added = (Message("assistant", calls=asked), Message("tool", results=(told,)))
        request = ModelRequest(tools=offered, messages=added, earlier=request)
    exchanges.append((request, ModelReply(text=answer)))
    records = [
        ModelRecord(id=str(n), start=2 * n, end=2 * n + 1, request=sent, reply=got, from_wire=True)
        for n, (sent, got) in enumerate(exchanges)
    ]
    trace = build_trace(records)
    return TraceView(lambda: trace)
