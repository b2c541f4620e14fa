import asyncio
import contextlib
import gzip
import inspect
import json
import ssl
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import httpx
import httpx2
import pytest
import requests
import urllib3

from pytest_agenttrace.errors import ReplayMiss, RunStopped, SideEffectBlocked
from pytest_agenttrace.replay.player import Player
from tests.replay.harness import Listener, body_of, chat, chat_url, post, user
from tests.support.model_server import ask, http_error, raw, say

WHOLE = {"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}]}
STREAMED = json.dumps(body_of(user("hi"), stream=True)).encode()
TEXT = "A reply that is long enough to come in many chunks."


# Each stack posts `body` and gives the reply's chunks to `take`, until that returns True.
def with_httpx(library):
    def send(url, body, take):
        with library.stream("POST", url, content=body) as response:
            any(map(take, response.iter_bytes()))

    return send


def with_async_httpx(library):
    async def send(url, body, take):
        async with library.AsyncClient() as client, client.stream("POST", url, content=body) as r:
            async for chunk in r.aiter_bytes():
                if take(chunk):
                    break

    return lambda *arguments: asyncio.run(send(*arguments))


def with_requests(url, body, take):
    with requests.post(url, data=body, stream=True) as response:
        any(map(take, response.iter_content(2**16)))


def with_urllib(url, body, take):
    with urllib.request.urlopen(url, body) as response:
        any(map(take, response))


def with_aiohttp(url, body, take):
    async def send():
        async with aiohttp.ClientSession() as session, session.post(url, data=body) as response:
            async for chunk in response.content.iter_any():
                if take(chunk):
                    break

    asyncio.run(send())


STACKS = {
    "httpx": with_httpx(httpx),
    "httpx2": with_httpx(httpx2),
    "async httpx": with_async_httpx(httpx),
    "async httpx2": with_async_httpx(httpx2),
    "requests": with_requests,
    "urllib": with_urllib,
    "aiohttp": with_aiohttp,
}
each_stack = pytest.mark.parametrize("send", STACKS.values(), ids=STACKS)


def read(send, url, body):
    chunks = []
    send(url, body, chunks.append)
    return b"".join(chunks)


@each_stack
def test_what_one_stack_records_replays_on_all(tape, model, send):
    model.script(raw(WHOLE))
    body = json.dumps(body_of(user("hi"))).encode()
    with tape.run():
        assert json.loads(read(send, chat_url(), body)) == WHOLE
    assert len(tape.entries) == 1
    for other in STACKS.values():
        with tape.run("replay"):
            assert json.loads(read(other, chat_url(), body)) == WHOLE
    with tape.run("replay"), pytest.raises(ReplayMiss):
        read(send, chat_url(), STREAMED)
    assert len(model.requests) == 1


@each_stack
@pytest.mark.parametrize("stops_reading", [False, True])
def test_a_live_stream_arrives_as_it_is_sent_and_is_stored_whole(tape, model, send, stops_reading):
    gate, replies_at_first_chunk = threading.Event(), []
    model.script(say(TEXT).held_until(gate))

    def take(chunk):
        replies_at_first_chunk.append(player.observer.records[0].reply)
        gate.set()
        return stops_reading

    with tape.run() as player:
        send(chat_url(), STREAMED, take)
    assert replies_at_first_chunk[0] is None
    with tape.run("replay") as player:
        assert read(send, chat_url(), STREAMED).endswith(b"data: [DONE]\n\n")
    assert player.observer.records[0].reply.text == TEXT


class Guard(Listener):
    guards_replies = True

    def model_call_ended(self, record, reply, *, replayed):
        raise SideEffectBlocked(reply.calls[0].name)


@each_stack
def test_a_guard_stops_a_stream_before_the_agent_sees_any_of_it(tape, model, send):
    model.script(ask("issue_refund"))
    for _ in ("live", "held"):
        with tape.run(observer=Guard()) as player, pytest.raises(SideEffectBlocked):
            send(chat_url(), STREAMED, pytest.fail)
        assert len(player.stops) == 1


@each_stack
def test_other_http_is_neither_held_back_nor_stored(tape, model, send):
    gate, chunks = threading.Event(), []
    model.script(say(TEXT).held_until(gate), raw("mine"))
    with tape.run("replay") as player:
        send(f"{model.url}/mcp", STREAMED, lambda chunk: chunks.append(chunk) or gate.set())
        assert read(send, f"{model.url}/api/chat", b'{"question": "hi"}') == b"mine"
    assert b"[DONE]" not in chunks[0]
    assert (player.counts.sent, player.stops) == (0, [])


@each_stack
def test_a_named_host_is_recorded_byte_for_byte(tape, model, send):
    tape.configure(record_hosts=("127.0.0.1",))
    model.script(raw('{"rate": 1.10, "created": 5}'))
    for mode in ("auto", "replay"):
        with tape.run(mode, limit=0) as player:
            assert read(send, f"{model.url}/rates", b"eur") == b'{"rate": 1.10, "created": 5}'
    assert (len(model.requests), player.observer.records) == (1, [])


@each_stack
def test_a_failed_connection_reaches_the_agent_and_the_trace(tape, model, send):
    model.respond = lambda body: (_ for _ in ()).throw(ConnectionError())
    errors = (OSError, httpx.TransportError, httpx2.TransportError, aiohttp.ClientError)
    with tape.run() as player, pytest.raises(errors):
        read(send, chat_url(), STREAMED)
    assert player.observer.records[0].reply.error
    assert not tape.cassette().path.exists()


@pytest.mark.parametrize("name", ["httpx", "async httpx2", "requests", "aiohttp"])
def test_a_compressed_reply_is_stored_decoded(tape, model, name):
    model.script(
        raw(gzip.compress(json.dumps(WHOLE).encode()), headers={"content-encoding": "gzip"})
    )
    with tape.run():
        assert json.loads(read(STACKS[name], chat_url(), STREAMED)) == WHOLE
    assert tape.entries[0]["reply"]["json"] == WHOLE


def test_a_compressed_request_is_matched_by_what_it_says(tape, model):
    model.script(raw(WHOLE))
    for mode, clock in (("auto", 1), ("replay", 2)):
        with tape.run(mode) as player:
            packed = gzip.compress(json.dumps(body_of(user("a"))).encode(), mtime=clock)
            assert post(packed, headers={"content-encoding": "gzip"}).json() == WHOLE
        assert player.observer.records[0].request.messages[0].text == "a"
    assert len(model.requests) == 1


def test_a_request_in_an_unknown_encoding_is_not_sent(tape, model):
    with tape.run("replay"), pytest.raises(RunStopped, match="encoding 'zstd'"):
        post(b"\x28\xb5\x2f\xfd", headers={"content-encoding": "zstd"})
    assert model.requests == []


def test_whole_replies_read_as_usual_in_urllib3_and_aiohttp(tape, model):
    async def with_session():
        async with aiohttp.ClientSession(model.url, raise_for_status=True) as session:
            return await (
                await session.post("/v1/chat/completions", json=body_of(user("b")))
            ).json()

    model.respond = lambda body: raw(WHOLE)
    for mode in ("auto", "replay"):
        with tape.run(mode):
            assert urllib3.request("POST", chat_url(), json=body_of(user("a"))).json() == WHOLE
            assert asyncio.run(with_session()) == WHOLE


def test_an_upload_matches_although_its_boundary_is_random(tape, model):
    model.script(raw({"text": "hello"}))
    for mode in ("auto", "replay"):
        with tape.run(mode):
            reply = httpx.post(
                f"{model.url}/v1/audio/transcriptions", files={"file": b"\xff" * 9999}
            )
        assert reply.json() == {"text": "hello"}
    assert len(tape.text) < 1000


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_the_private_method_is_still_asked_for_every_request(library):
    for client in (library.Client, library.AsyncClient):
        assert list(inspect.signature(client._transport_for_url).parameters) == ["self", "url"]
        assert "self._transport_for_url(" in inspect.getsource(client._send_single_request)


def test_an_older_client_whose_transport_uses_another_stack_is_recorded_once(tape, model):
    def through_requests(request):
        return httpx.Response(200, json=requests.post(str(request.url), request.content).json())

    client = httpx.Client(transport=httpx.MockTransport(through_requests))
    model.script(raw(WHOLE))
    for mode in ("auto", "replay"):
        with tape.run(mode) as player:
            assert client.post(chat_url(), json=body_of(user("hi"))).json() == WHOLE
        assert len(player.observer.records) == len(tape.entries) == 1


def test_an_app_under_test_runs_even_if_it_speaks_a_model_api(tape, model):
    def app(environ, start_response):
        start_response("200 OK", [])
        return [chat("inner").encode()]

    model.script(say("hi"))
    with tape.run(), httpx.Client(transport=httpx.WSGITransport(app)) as client:
        client.post(chat_url(), json=body_of(user("outer")))
    assert [entry["request"]["messages"] for entry in tape.entries] == [[user("inner")]]


@each_stack
def test_a_player_can_send_another_body(tape, model, send, monkeypatch):
    other = body_of(user("A longer question than the agent asked"))
    begin = Player.begin

    def swap(player, *arguments):
        call = begin(player, *arguments)
        call.replacement = json.dumps(other).encode()
        return call

    monkeypatch.setattr(Player, "begin", swap)
    model.script(raw(WHOLE))
    with tape.run("live"):
        assert json.loads(read(send, chat_url(), STREAMED)) == WHOLE
    assert model.requests == [other]


def test_an_error_that_the_agent_never_reads_reaches_the_trace(tape, model):
    model.script(http_error(429), http_error(503))
    with tape.run() as player:
        with pytest.raises(urllib.error.HTTPError) as unread:
            urllib.request.urlopen(chat_url(), STREAMED)
        response = requests.post(chat_url(), STREAMED, stream=True)
        errors = [record.reply.error[:8] for record in player.observer.records]
    assert errors == ["HTTP 429", "HTTP 503"]
    assert json.load(unread.value)["message"] == response.json()["message"]


def test_threads_replay_in_any_order(tape, model):
    model.respond = lambda body: say(body["messages"][0]["content"])
    words = [str(number) for number in range(16)]
    for mode, order in (("auto", words), ("replay", words[::-1])):
        with tape.run(mode), ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda word: post(body_of(user(word))).json(), order)
            assert [reply["choices"][0]["message"]["content"] for reply in replies] == order


# httpx2 closes its stream from a generator, where an interrupt looks like a `break`.
@pytest.mark.parametrize("stack", ["httpx", "requests", "urllib"])
def test_ctrl_c_in_the_agents_code_does_not_wait_for_the_streams_end(tape, model, stack):
    def interrupt(chunk):
        raise KeyboardInterrupt

    model.script(say(TEXT).held_until(gate := threading.Event()))
    with tape.run() as player, contextlib.suppress(KeyboardInterrupt):
        STACKS[stack](chat_url(), STREAMED, interrupt)
    gate.set()
    assert "closed before its end" in player.observer.records[0].reply.error


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_ctrl_c_while_a_stream_is_awaited_ends_it_and_stores_nothing(tape, model, library):
    def chunks():
        yield b'data: {"choices": [{"delta": {"content": "Hel"}}]}\n\n'
        raise KeyboardInterrupt

    transport = library.MockTransport(lambda request: library.Response(200, content=chunks()))
    with tape.run() as player, pytest.raises(KeyboardInterrupt):
        library.Client(transport=transport).post(chat_url(), content=STREAMED)
    reply = player.observer.records[0].reply
    assert (reply.text, reply.error) == ("Hel", "KeyboardInterrupt")
    assert not tape.everything_written()


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_each_client_gets_a_tls_context_of_its_own_only_when_it_needs_one(
    tape, library, monkeypatch
):
    def context_of(**options):
        return library.HTTPTransport(**options)._pool._ssl_context

    usual = context_of()
    with tape.run():
        with monkeypatch.context() as patch:
            patch.setattr(ssl.SSLContext, "load_verify_locations", pytest.fail)
            one, other = context_of(), context_of()
        assert context_of(verify=False).verify_mode == ssl.CERT_NONE
    one.check_hostname = False
    assert isinstance(other, ssl.SSLContext)
    assert (one.check_hostname, other.check_hostname) == (False, True)
    assert (other.verify_mode, other.options) == (ssl.CERT_REQUIRED, usual.options)
    assert other.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="localhost")


def test_no_http_library_is_imported_for_the_program(project):
    code = """if True:
        import sys
        from pytest_agenttrace.replay import hooks
        hooks.activate(object())
        print(*{"httpx", "httpx2", "urllib3", "requests", "aiohttp", "vcr"} & sys.modules.keys())
        import httpx2
        print(hasattr(httpx2.Client._transport_for_url, "__wrapped__"))
    """
    assert project.execute(sys.executable, "-c", code).outlines == ["", "True"]
