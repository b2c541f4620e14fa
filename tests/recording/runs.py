"""Plays the parts of the wire and of an instrumented agent."""

import itertools
import json

from pytest_agenttrace.trace.messages import (
    AskedCall,
    Message,
    ModelReply,
    ModelRequest,
    ToolReply,
)
from pytest_agenttrace.trace.records import ToolRecord

_ids = itertools.count()


def as_tool(name):
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}


def tool_records(recorder):
    return [record for record in recorder.records() if isinstance(record, ToolRecord)]


def names(recorder):
    return [record.name for record in tool_records(recorder)]


class Talk:
    """One conversation with a model, reported to the recorder as replay reports it."""

    def __init__(self, recorder, tools=()):
        self.recorder = recorder
        self.tools = tuple(tools)
        self.request = None
        self.unsent = [Message("user", "Refund invoice 42.")]

    def model_asks(self, name, args):
        raw = args if isinstance(args, str) else json.dumps(args)
        self.asked = AskedCall(f"call_{next(_ids)}", name, raw)
        self._round(ModelReply(calls=(self.asked,), finish_reason="tool_calls"))

    def agent_reports(self, result):
        self.unsent.append(Message("tool", results=(ToolReply(self.asked.id, str(result)),)))

    def model_answers(self):
        return self._round(ModelReply(text="Done.", finish_reason="stop"))

    def _round(self, reply):
        self.request = ModelRequest(
            tools=self.tools, messages=tuple(self.unsent), earlier=self.request
        )
        self.unsent = [Message("assistant", reply.text, reply.calls)]
        record = self.recorder.model_call_started(self.request)
        self.recorder.model_call_ended(record, reply, replayed=False)
        return record
