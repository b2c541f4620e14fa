from tests.support.apis.common import SSE, fresh_id, pieces, sse

STREAM_TYPE = SSE


def whole(reply, request):
    text = [{"text": reply.text}] if reply.text else []
    return _response(reply, fresh_id(""), text + _calls(reply), last=True)


def stream(reply, request):
    response_id = fresh_id("")
    parts = [{"text": piece} for piece in pieces(reply.text)] + _calls(reply) or [{"text": ""}]
    for part in parts:
        response = _response(reply, response_id, [part], last=part is parts[-1])
        yield sse(response).replace(b"\n", b"\r\n")


def _calls(reply):
    return [{"functionCall": {"name": name, "args": args}} for name, args in reply.calls]


def _response(reply, response_id, parts, *, last):
    candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
    usage = {"promptTokenCount": reply.input_tokens, "totalTokenCount": reply.input_tokens}
    if last:
        candidate["finishReason"] = "STOP"
        usage["candidatesTokenCount"] = reply.output_tokens
        usage["cachedContentTokenCount"] = reply.cached_tokens
        usage["totalTokenCount"] += reply.output_tokens
    return {
        "candidates": [candidate],
        "usageMetadata": usage,
        "modelVersion": "scripted",
        "responseId": response_id,
    }
