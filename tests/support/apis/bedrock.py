import base64
import json

from pytest_agenttrace.wire.streams import AWS_EVENT_STREAM, AwsEvent, join_aws_events
from tests.support.apis import anthropic
from tests.support.apis.common import args_text, fresh_id, pieces

STREAM_TYPE = AWS_EVENT_STREAM


def whole(reply, request):
    content = [{"text": reply.text}] if reply.text else []
    content += [
        {"toolUse": {"toolUseId": fresh_id("tooluse_"), "name": name, "input": args}}
        for name, args in reply.calls
    ]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use" if reply.calls else "end_turn",
        "usage": {
            "inputTokens": reply.input_tokens - reply.cached_tokens,
            "cacheReadInputTokens": reply.cached_tokens,
            "outputTokens": reply.output_tokens,
            "totalTokens": reply.input_tokens + reply.output_tokens,
        },
        "metrics": {"latencyMs": 1},
    }


def stream(reply, request):
    response = whole(reply, request)
    yield event("messageStart", {"role": "assistant"})
    for index, block in enumerate(response["output"]["message"]["content"]):
        place = {"contentBlockIndex": index}
        if call := block.get("toolUse"):
            args = args_text(call.pop("input") or "")
            deltas = [{"toolUse": {"input": piece}} for piece in pieces(args)]
            yield event("contentBlockStart", {**place, "start": block})
        else:
            deltas = [{"text": piece} for piece in pieces(block["text"])]
        for delta in deltas:
            yield event("contentBlockDelta", {**place, "delta": delta})
        yield event("contentBlockStop", place)
    yield event("messageStop", {"stopReason": response["stopReason"]})
    yield event("metadata", {"usage": response["usage"], "metrics": response["metrics"]})


def event(name, payload, kind="event"):
    headers = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    return join_aws_events([AwsEvent(headers, json.dumps(payload).encode())])


class WrappedAnthropic:
    STREAM_TYPE = AWS_EVENT_STREAM

    @staticmethod
    def stream(reply, request):
        for inner in anthropic.events(reply, request):
            yield event("chunk", {"bytes": base64.b64encode(json.dumps(inner).encode()).decode()})
