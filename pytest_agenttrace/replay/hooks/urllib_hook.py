"""The hook for the standard library's `urllib.request`."""

import functools
import io
from collections.abc import Iterable
from http.client import HTTPMessage
from typing import IO, Any
from urllib.response import addinfourl

from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.hooks import active
from pytest_agenttrace.replay.hooks.relay import Relay, as_file, body_bytes


def install(urllib_request: Any) -> None:
    original = urllib_request.AbstractHTTPHandler.do_open

    @functools.wraps(original)
    def do_open(handler: Any, http_class: Any, req: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        claim = active.claim(req.get_method(), req.full_url)
        if claim and req.data and not isinstance(req.data, bytes):
            req.data = body_bytes(req.data)
        live = claim and claim.begin(req.data or b"", dict(req.header_items()))
        if not live:
            return original(handler, http_class, req, **options)
        if isinstance(live, Reply):
            body = io.BytesIO(live.body)
            return _Response(body, live.headers.items(), req.full_url, live.status, live.reason)
        if live.replacement is not None:
            req.data = live.replacement
        with live.sending():
            real = original(handler, http_class, req, **options)
        live.start(real.status, real.headers.items())
        relay = Relay(live, iter(real.read1, b""), real.close)
        file = as_file(relay, real.status)
        return _Response(file, live.headers, req.full_url, real.status, real.reason)

    urllib_request.AbstractHTTPHandler.do_open = do_open


class _Response(addinfourl):
    def __init__(
        self,
        body: IO[bytes],
        headers: Iterable[tuple[str, str]],
        url: str,
        status: int,
        reason: str,
    ) -> None:
        message = HTTPMessage()
        for name, value in headers:
            message[name] = value
        super().__init__(body, message, url, status)
        self.msg = self.reason = reason
        self.getheader, self.getheaders = message.get, message.items
