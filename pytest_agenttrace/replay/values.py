"""JSON values that must survive exactly: orjson rounds long integers and turns NaN into null."""

import hashlib
import json
from typing import Any

import orjson


class _NotFinite(float):
    """NaN or an infinity. orjson refuses a subclass, where it would write null for a float."""


_decoder = json.JSONDecoder(parse_constant=_NotFinite)


def parse(text: bytes | str) -> Any:
    try:
        return _decoder.decode(text if isinstance(text, str) else text.decode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def spell(value: Any) -> bytes:
    """Compact JSON. Unlike `==`, it tells 1 from true and one order of keys from another."""
    try:
        return orjson.dumps(value)
    except TypeError:
        return json.dumps(value, separators=(",", ":")).encode()


def is_portable(value: Any) -> bool:
    """Whether any JSON reader gives this value back unchanged."""
    try:
        orjson.dumps(value)
    except TypeError:
        return False
    return True


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
        hashed.update(b"\0")
    return hashed.hexdigest()[:24]
