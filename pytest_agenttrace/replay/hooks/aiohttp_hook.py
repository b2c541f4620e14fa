"""The hook for aiohttp: a client middleware, innermost in every request.

vcrpy builds the replayed response. Its own patch would hold a live stream back until its end.
"""

import asyncio
import functools
from typing import Any

from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.hooks import active


def install(aiohttp: Any) -> None:
    original = aiohttp.ClientSession._request

    @functools.wraps(original)
    async def request(session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if active.player and hasattr(session, "_middlewares"):
            chosen = options.get("middlewares")
            theirs = session._middlewares if chosen is None else chosen
            options["middlewares"] = (*(theirs or ()), _middleware)
        elif claim := active.claim(method, str(str_or_url)):
            claim.player.stop("Model calls through aiohttp need aiohttp 3.12 or later.")
        return await original(session, method, str_or_url, **options)

    aiohttp.ClientSession._request = request


async def _middleware(request: Any, send: Any) -> Any:
    __tracebackhide__ = True
    claim = active.claim(request.method, str(request.url))
    if claim is None or "upgrade" in request.headers:
        return await send(request)
    body = await request.body.as_bytes() if request.body else b""
    live = claim.begin(body, request.headers)
    if live is None:
        return await send(request)
    if isinstance(live, Reply):
        return _replayed(request, live)
    if live.replacement is not None:
        await request.update_body(live.replacement)
    # A session may be set not to decompress.
    request.headers["Accept-Encoding"] = "identity"
    with live.sending():
        response = await send(request)
    live.start(response.status, response.headers.items())
    relay = _Relay(live, response)
    if live.must_be_held_back or response.content_length is not None:
        await relay.pump()
    else:
        relay.pump_in_background()
    return response


def _replayed(request: Any, reply: Reply) -> Any:
    from vcr.request import Request
    from vcr.stubs.aiohttp_stubs import build_response

    recorded = {
        "status": {"code": reply.status, "message": reply.reason},
        "headers": reply.headers,
        "body": {"string": reply.body},
    }
    return build_response(Request(request.method, str(request.url), None, {}), recorded, ())


class _Relay:
    """Copies the reply into a second reader, which the agent gets. Stands as its protocol."""

    connected = True
    _reading_paused = False

    def __init__(self, live: active.Live, response: Any) -> None:
        from aiohttp import StreamReader

        self._live = live
        self._response = response
        self._source = response.content
        protocol: Any = self
        self._reader = StreamReader(
            protocol, active.MAX_REPLY_BYTES, loop=asyncio.get_running_loop()
        )
        response.content = self._reader

    def pause_reading(self) -> None:
        """Never needed: the whole reply is kept in any case."""

    def resume_reading(self, resume_parser: bool = True) -> None:
        """Reading is never paused."""

    async def pump(self) -> None:
        try:
            with self._live.sending():
                while chunk := self._live.add(await self._source.readany() or None):
                    self._reader.feed_data(chunk)
        except BaseException as error:
            self._reader.set_exception(error)
            type(self._response).close(self._response)
            raise
        self._reader.feed_eof()

    def pump_in_background(self) -> None:
        self._task = asyncio.create_task(self.pump())
        # The agent gets a failure from its reader, so the loop need not report it too.
        self._task.add_done_callback(lambda task: task.cancelled() or task.exception())
        response = self._response
        response.release = functools.partial(self._leave, response.release)
        response.close = functools.partial(self._close, response.close)
        response.wait_for_close = functools.partial(self._wait, response.wait_for_close)

    def _leave(self, release: Any) -> Any:
        """A stream that the agent stops reading runs on, so that it can be replayed."""
        return self._task if self._live.wants_the_rest() else self._close(release)

    def _close(self, close: Any) -> Any:
        self._live.end(active.CLOSED_EARLY)
        self._task.cancel()
        return close()

    async def _wait(self, wait_for_close: Any) -> None:
        while self._live.wants_the_rest():
            await asyncio.wait([self._task], timeout=1)
        await wait_for_close()
