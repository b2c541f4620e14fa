"""Images, audio and documents in a request stand as their hash: replay only compares them."""

import re
from typing import Any

from pytest_agenttrace.replay.values import digest

LARGE = 1024
_BASE64 = re.compile(r"(data:[\w.+/;=-]+;base64,)?[\w+/=\r\n-]+", re.ASCII)
_TYPE_FIELDS = frozenset({"media_type", "mime_type", "mimeType", "format", "filename"})
# What tools were given and gave back is read by assertions, whatever it looks like.
_TOOL_VALUES = frozenset({"args", "arguments", "input", "json", "response"})


def hash_media(value: Any) -> None:
    """Replaces each large attachment, in place."""
    holders = [value]
    while holders:
        holder = holders.pop()
        if isinstance(holder, list):
            holders += holder
        elif isinstance(holder, dict):
            for name, inner in holder.items():
                if name == "images" and isinstance(inner, list):
                    inner[:] = map(_hashed, inner)
                elif isinstance(inner, str) and _is_attachment(holder, name):
                    holder[name] = _hashed(inner)
                elif name not in _TOOL_VALUES:
                    holders.append(inner)


def _is_attachment(holder: dict[str, Any], name: str) -> bool:
    if name == "data":
        return not _TYPE_FIELDS.isdisjoint(holder)
    return name in {"url", "image_url", "file_data", "bytes"}


def _hashed(text: Any) -> Any:
    if isinstance(text, str) and len(text) > LARGE and (match := _BASE64.fullmatch(text)):
        return f"{match[1] or ''}[{len(text)} characters, sha256:{digest(text)}]"
    return text
