"""Damaged and hostile input to the readers of streams, cassettes and journals."""

import contextlib
import json
import random
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.exchange import Reply, Target
from pytest_agenttrace.replay.format.folding import holder_of, leaves
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.format.replies import load_reply, store_reply
from pytest_agenttrace.replay.held import Held
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.storable import is_storable
from pytest_agenttrace.replay.values import spell
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.streams import AWS_EVENT_STREAM
from tests.replay.harness import run_agent
from tests.replay.test_format import FORMAT_1, values
from tests.support.apis import anthropic, bedrock, gemini, ollama, openai_chat, responses
from tests.support.model_server import ask, say

STREAMS = {
    "openai-chat": openai_chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "anthropic-bedrock": bedrock.WrappedAnthropic,
    "gemini": gemini,
    "bedrock-converse": bedrock,
    "ollama-chat": ollama,
}
REPLY = ask(("get_invoice", {"id": 42}), text="Let me look (€).")
NOISE = [
    b"\n",
    b"\r",
    b"\n\n",
    b"\0",
    b"\xff",
    b'"',
    b"\\",
    b"$",
    b"0",
    b"9" * 30,
    b"NaN",
    b"data: ",
]
NOISE += [b"\\ud800", b"\xe2\x80\xa8", b"[" * 2000, b"\xef\xbb\xbf"]
ENTRY = json.loads(FORMAT_1.read_text())["exchanges"][0]


def damaged(content, count):
    """Each with a stretch cut out, doubled or replaced by noise."""
    chance = random.Random(0)
    for _ in range(count):
        start = chance.randrange(len(content))
        end = start + chance.choice([0, 0, 1, 5, 200, len(content)])
        middle = chance.choice([b"", content[start:end] * 2, *chance.sample(NOISE, 3)])
        yield content[:start] + middle + content[end:]


def stream_of(api):
    content_type = AWS_EVENT_STREAM if "bedrock" in api else "text/event-stream"
    body = b"".join(STREAMS[api].stream(REPLY, {}))
    return Reply(200, {"content-type": content_type}, body)


def use(content):
    """Does with a cassette all that replay does."""
    keys = Keys(Settings())
    for exchange in read_cassette(Path("c.json"), content):
        exchange.request.as_round()
        exchange.reply.read_as(exchange.request.target)
        keys.of_exchange(exchange)


def refusal_of(content):
    try:
        use(content)
    except FileError as error:
        return str(error)
    return None


def cassette_of(*entries):
    numbered = [ENTRY | entry | {"number": n} for n, entry in enumerate(entries, 1)]
    return spell({"format": 1, "exchanges": numbered})


@contextlib.contextmanager
def memory_below(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("api", STREAMS)
def test_a_damaged_stream_is_an_error_or_replays_as_it_was_read(api):
    whole, target, errors = stream_of(api), Target(api, ""), 0
    for body in damaged(whole.body, 150):
        reply = Reply(200, whole.headers, body)
        read = reply.read_as(target)
        errors += bool(read.error)
        if is_storable(reply, read):
            stored = json.loads(spell(store_reply(reply, from_model=True)))
            assert load_reply(stored).read_as(target) == read, body
    assert errors > 30


@pytest.mark.parametrize("api", STREAMS)
def test_a_stream_cut_at_any_byte_is_stored_only_with_all_that_the_model_said(api):
    whole, target = stream_of(api), Target(api, "")
    said = whole.read_as(target)
    assert (said.error, said.text, len(said.calls)) == (None, REPLY.text, 1)
    for end in range(len(whole.body)):
        reply = Reply(200, whole.headers, whole.body[:end])
        if is_storable(reply, read := reply.read_as(target)):
            assert (read.text, read.calls) == (said.text, said.calls)


def test_a_cassette_with_damaged_bytes_is_read_or_refused_by_name():
    refusals = list(filter(None, map(refusal_of, damaged(FORMAT_1.read_bytes(), 400))))
    assert len(refusals) > 100
    assert all(refusal.startswith("c.json ") for refusal in refusals)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), values)
def test_a_cassette_with_any_value_changed_is_read_or_refused_by_name(data, value):
    document = json.loads(FORMAT_1.read_text())
    path, _ = data.draw(st.sampled_from(leaves(document)))
    path = path[: data.draw(st.integers(1, len(path)))]
    holder_of(document, path)[path[-1]] = value
    refusal = refusal_of(json.dumps(document).encode())
    assert refusal is None or refusal.startswith("c.json ")


@pytest.mark.parametrize("depth", [200, 490, 950, 1010, 100_000])
@pytest.mark.parametrize("spelling", [b"%s", b'"$json %s"'])
@pytest.mark.parametrize("place", ["messages", "tools", "reply"])
def test_a_deeply_nested_cassette_is_read_or_refused_by_name(place, spelling, depth):
    entry = {"request": {place: ["DEEP"]}}
    if place == "reply":
        entry = {"reply": ENTRY["reply"] | {"json": "DEEP"}}
    nested = spelling % (b"[" * depth + b"]" * depth)
    refusal = refusal_of(cassette_of(entry).replace(b'"DEEP"', nested))
    assert refusal is None or (depth > 200 and refusal.startswith("c.json "))


def doubling(count):
    """The last request has 2**count messages."""
    runs = ([f"$items 1-{2**n} of {n}"] * 2 for n in range(1, count))
    return [{}, *({"request": {"messages": run}} for run in runs)]


def flood(**event):
    sse = [{"data": {"b": 0}, "each": {"b": [0] * 20_000}} | event]
    return [{"reply": {"status": 200, "headers": {}, "sse": sse}}]


@pytest.mark.parametrize(
    ("entries", "complaint", "megabytes"),
    [
        (doubling(40), "repeats more than 10,000,000", 200),
        (
            doubling(17) + [{"request": {"messages": [f"$items 1-{2**17} of 17"]}}] * 800,
            "more than 100,000,000 messages",
            30,
        ),
        (flood(data={"a": "x" * 50_000, "b": 0}), "size limit", 10),
        (flood(event="x" * 50_000), "size limit", 10),
    ],
    ids=["doubled", "continued", "repeated data", "repeated label"],
)
def test_a_small_cassette_that_unfolds_without_end_is_refused(entries, complaint, megabytes):
    content = cassette_of(*entries)
    with memory_below(megabytes * 2**20), pytest.raises(FileError, match=complaint):
        read_cassette(Path("c.json"), content)


def test_a_damaged_journal_gives_the_replies_before_the_damage(tape, model):
    model.script(ask("get_invoice"), ask("get_customer"), say("Paid."))
    with tape.run(passed=False):
        run_agent()
    (journal,) = tape.root.rglob("*.jsonl")
    first, rest = journal.read_bytes().split(b"\n", 1)
    counts = set()
    for content in damaged(rest, 100):
        journal.write_bytes(first + b"\n" + content)
        counts.add(len(Held(tape.root, tape.cassette().path, None).read()))
    assert counts == {1, 2, 3}
