import json
from datetime import UTC, datetime

from tests.support.apis.common import pieces

STREAM_TYPE = "application/x-ndjson"


def whole(reply, request):
    return _response(request, content=reply.text, **_calls(reply)) | _ending(reply)


def stream(reply, request):
    lines = [_response(request, content=piece) for piece in pieces(reply.text)]
    if reply.calls:
        lines.append(_response(request, content="", **_calls(reply)))
    lines.append(_response(request, content="") | _ending(reply))
    return (json.dumps(line).encode() + b"\n" for line in lines)


def _calls(reply):
    calls = [{"function": {"name": name, "arguments": args}} for name, args in reply.calls]
    return {"tool_calls": calls} if calls else {}


def _response(request, **message):
    return {
        "model": request.get("model", "scripted"),
        "created_at": datetime.now(UTC).isoformat(),
        "message": {"role": "assistant", **message},
        "done": False,
    }


def _ending(reply):
    return {
        "done": True,
        "done_reason": "stop",
        "prompt_eval_count": reply.input_tokens,
        "eval_count": reply.output_tokens,
    }
