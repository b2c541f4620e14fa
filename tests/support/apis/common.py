import json
import secrets

SSE = "text/event-stream"


def fresh_id(prefix):
    return prefix + secrets.token_hex(8)


def args_text(args):
    return args if isinstance(args, str) else json.dumps(args)


def pieces(text, size=7):
    return [text[start : start + size] for start in range(0, len(text), size)]


def sse(event, *, named=False):
    name = f"event: {event['type']}\n" if named else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
