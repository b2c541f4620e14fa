"""The hook for httpx and its fork httpx2.

`_transport_for_url` is private, but it is asked for every request of every client, whenever that
was made and whatever its transport.
"""

import contextlib
import functools
from collections.abc import AsyncIterator
from typing import Any

from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.hooks import active, tls
from pytest_agenttrace.replay.hooks.relay import Relay
from pytest_agenttrace.replay.passing import passing_through

# These call an app in this process. It is the code under test, and its own model calls count.
_APP_TRANSPORTS = frozenset({"ASGITransport", "WSGITransport", "_TestClientTransport"})


@functools.cache  # httpx2 can stand in under the name httpx.
def install(httpx: Any) -> None:
    tls.install(httpx)
    for client, transport, stream in (
        (httpx.Client, _Transport, type("Stream", (_Stream, httpx.SyncByteStream), {})),
        (
            httpx.AsyncClient,
            _AsyncTransport,
            type("AsyncStream", (_AsyncStream, httpx.AsyncByteStream), {}),
        ),
    ):
        _wrap(client, functools.partial(transport, httpx, stream))


def _wrap(client: Any, hooked: Any) -> None:
    original = client._transport_for_url

    @functools.wraps(original)
    def transport_for_url(self: Any, url: Any) -> Any:
        transport = original(self, url)
        if active.player is None or type(transport).__name__ in _APP_TRANSPORTS:
            return transport
        return hooked(transport)

    client._transport_for_url = transport_for_url


class _Hooked:
    def __init__(self, httpx: Any, stream: Any, transport: Any) -> None:
        self._httpx = httpx
        self._stream = stream
        self._transport = transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _replayed(self, reply: Reply) -> Any:
        stream = self._httpx.ByteStream(reply.body)
        return self._httpx.Response(reply.status, headers=reply.headers, stream=stream)

    def _to_send(self, live: active.Live, request: Any) -> Any:
        if live.replacement is None:
            return request
        return self._httpx.Request(
            request.method,
            request.url,
            headers=active.unsized(request.headers),
            content=live.replacement,
            extensions=request.extensions,
        )

    def _relayed(self, live: active.Live, request: Any, response: Any) -> Any:
        response.request = request
        live.start(response.status_code, response.headers.multi_items())
        return self._httpx.Response(
            response.status_code,
            headers=[(name.encode(), value.encode()) for name, value in live.headers],
            stream=self._stream(live, response),
            extensions=response.extensions,
        )


class _Transport(_Hooked):
    def handle_request(self, request: Any) -> Any:
        __tracebackhide__ = True
        claim = active.claim(request.method, str(request.url))
        live = claim and claim.begin(request.read(), request.headers)
        if not live:
            return self._transport.handle_request(request)
        if isinstance(live, Reply):
            return self._replayed(live)
        with live.sending(), passing_through():
            response = self._transport.handle_request(self._to_send(live, request))
        return self._relayed(live, request, response)


class _AsyncTransport(_Hooked):
    async def handle_async_request(self, request: Any) -> Any:
        __tracebackhide__ = True
        claim = active.claim(request.method, str(request.url))
        live = claim and claim.begin(await request.aread(), request.headers)
        if not live:
            return await self._transport.handle_async_request(request)
        if isinstance(live, Reply):
            return self._replayed(live)
        with live.sending(), passing_through():
            response = await self._transport.handle_async_request(self._to_send(live, request))
        return self._relayed(live, request, response)


class _Stream(Relay):
    def __init__(self, live: active.Live, response: Any) -> None:
        super().__init__(live, response.iter_bytes(), response.close)


class _AsyncStream:
    def __init__(self, live: active.Live, response: Any) -> None:
        self._live = live
        self._response = response
        self._chunks = response.aiter_bytes()

    def __aiter__(self) -> AsyncIterator[bytes]:
        # Not a generator: the event loop would finalise an abandoned one after the test.
        return self

    async def __anext__(self) -> bytes:
        held = []
        while self._live.must_be_held_back and (chunk := await self._next()) is not None:
            held.append(chunk)
        chunk = b"".join(held) or await self._next()
        if chunk is None:
            raise StopAsyncIteration
        return chunk

    async def aclose(self) -> None:
        try:
            with contextlib.suppress(Exception):
                while self._live.wants_the_rest():
                    await self._next()
        finally:
            try:
                self._live.end(active.CLOSED_EARLY)
            finally:
                await self._response.aclose()

    async def _next(self) -> bytes | None:
        with self._live.sending():
            return self._live.add(await anext(self._chunks, None))
