"""Records as the recorder makes them, on a clock that ticks once for each event."""

import itertools
import json
from contextlib import contextmanager

from pytest_agenttrace.trace.build import build_trace
from pytest_agenttrace.trace.messages import (
    AskedCall,
    Message,
    ModelReply,
    ModelRequest,
    Tool,
    ToolReply,
)
from pytest_agenttrace.trace.records import AgentRecord, ModelRecord, ToolRecord


class Run:
    def __init__(self):
        self.records = []
        self.tick = itertools.count(1).__next__
        self._open = [None]

    def trace(self, **options):
        return build_trace(self.records, **options)

    def chat(self, question, *, system="Help.", tools=("search",), history=()):
        return Chat(self, system, tools, [*history, Message("user", question)])

    @contextmanager
    def span(self, kind, *, orphan=False, **fields):
        start = self.tick()
        record = kind(id=str(start), start=start, **fields)
        record.parent_id = None if orphan else self._open[-1]
        self.records.append(record)
        self._open.append(record.id)
        yield record
        self._open.pop()
        record.end = self.tick()

    def agent(self, name, **fields):
        return self.span(AgentRecord, name=name, **fields)

    def watching(self, name, args, **fields):
        fields = {"raw_args": json.dumps(args), "received_args": args, **fields}
        return self.span(ToolRecord, name=name, watched=True, **fields)

    def watched(self, name, args, **fields):
        with self.watching(name, args, **fields):
            pass

    def add(self, kind, **fields):
        with self.span(kind, **fields) as record:
            return record


class Chat:
    """One conversation. Each request holds what was added since the last, as replay has it."""

    def __init__(self, run, system, tools, messages):
        self.run, self.system, self.tools = run, system, tools
        self.unsent, self.earlier, self.asked = messages, None, ()

    def reply(self, reply, **fields):
        tools = tuple(Tool(tool) if isinstance(tool, str) else tool for tool in self.tools)
        self.earlier = ModelRequest(
            "gpt-4o-mini", self.system, tools, messages=tuple(self.unsent), earlier=self.earlier
        )
        failed = reply is None or reply.error
        self.unsent = [] if failed else [Message("assistant", reply.text, reply.calls)]
        return self.run.add(
            ModelRecord, request=self.earlier, reply=reply, from_wire=True, **fields
        )

    def asks(self, *calls, ids=None, **fields):
        """Each call is a name or `(name, arguments)`."""
        calls = [(call, {}) if isinstance(call, str) else call for call in calls]
        ids = ids or [f"call_{self.run.tick()}" for _ in calls]
        self.asked = tuple(
            AskedCall(id_, name, args if isinstance(args, str) else json.dumps(args))
            for id_, (name, args) in zip(ids, calls, strict=True)
        )
        self.reply(ModelReply(calls=self.asked, input_tokens=100, output_tokens=10), **fields)
        return self

    def gets(self, *results, failed=None):
        for call, result in zip(self.asked, results, strict=True):
            self.unsent.append(Message("tool", results=(ToolReply(call.id, result, None, failed),)))
        return self

    def says(self, text, **fields):
        self.reply(ModelReply(text, input_tokens=100, output_tokens=10), **fields)
        return self

    def fails(self, error="HTTP 429"):
        self.reply(ModelReply(error=error))
        return self

    def hears(self, text):
        self.unsent.append(Message("user", text))
        return self


def shape(nodes):
    """The tree as nested lists: a round is its number, an agent or a tool its name."""
    labels = [getattr(node, "name", None) or node.round for node in nodes]
    return [
        {label: shape(node.children)} if node.children else label
        for label, node in zip(labels, nodes, strict=True)
    ]
