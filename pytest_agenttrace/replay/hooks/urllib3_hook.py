"""The hook for urllib3, and so for requests and boto3.

vcrpy's own patch reads a live reply to its end before the client sees any of it.
"""

import functools
import io
from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.hooks import active
from pytest_agenttrace.replay.hooks.relay import Relay, as_file, body_bytes
from pytest_agenttrace.replay.passing import passing_through

_CHUNK = 2**16


def install(urllib3: Any) -> None:
    original = urllib3.HTTPConnectionPool.urlopen
    response_type = type("HTTPResponse", (urllib3.HTTPResponse,), {"stream": _as_it_arrives})

    @functools.wraps(original)
    def urlopen(
        pool: Any,
        method: str,
        url: str,
        body: Any = None,
        headers: Any = None,
        *more: Any,
        **kw: Any,
    ) -> Any:
        __tracebackhide__ = True
        claim = active.claim(method, _absolute(pool, url)) if active.player else None
        if claim:
            body = body and body_bytes(body)
        given = pool.headers if headers is None else headers
        live = claim and claim.begin(body or b"", given)
        if not live:
            return original(pool, method, url, body, headers, *more, **kw)
        respond = functools.partial(
            response_type, preload_content=kw.get("preload_content", True), request_url=url
        )
        if isinstance(live, Reply):
            return respond(io.BytesIO(live.body), live.headers, live.status, reason=live.reason)
        if live.replacement is not None:
            body, headers = live.replacement, active.unsized(given)
        unread = kw | {"preload_content": False, "release_conn": False}
        with live.sending(), passing_through():
            real = original(pool, method, url, body, headers, *more, **unread)
        live.start(real.status, real.headers.items())
        relay = Relay(live, _as_it_arrives(real, _CHUNK, True), functools.partial(_close, real))
        return respond(
            as_file(relay, real.status),
            live.headers,
            real.status,
            reason=real.reason,
            retries=real.retries,
            # requests reads cookies from it.
            original_response=getattr(real, "_original_response", None),
        )

    urllib3.HTTPConnectionPool.urlopen = urlopen


def _absolute(pool: Any, url: str) -> str:
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    port = "" if pool.port in {None, 80, 443} else f":{pool.port}"
    return f"{pool.scheme}://{host}{port}{url}" if url.startswith("/") else url


def _as_it_arrives(
    response: Any, amt: int | None = _CHUNK, decode_content: bool | None = None
) -> Iterator[bytes]:
    """`read` would wait for `amt` bytes. `read1` came with urllib3 2.2."""
    read = getattr(response, "read1", response.read)
    while chunk := read(amt, decode_content=decode_content):
        yield chunk


def _close(response: Any) -> None:
    response.close()
    response.release_conn()
