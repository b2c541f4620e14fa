import asyncio
import base64
import json
import shutil
import tracemalloc
from pathlib import Path

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.errors import FileError, ReplayMiss, RunStopped
from pytest_agenttrace.replay.conversations import Conversations
from pytest_agenttrace.replay.exchange import Exchange, Reply, Target
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.format.replies import load_reply, split, store_reply
from pytest_agenttrace.replay.format.writer import cassette_text
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.values import parse, spell
from pytest_agenttrace.report.miss import explain_miss
from pytest_agenttrace.settings import Settings
from tests.replay.harness import SYSTEM, TOOLS, body_of, chat, post, run_agent, user
from tests.support.model_server import ask, raw, say

FORMAT_1 = Path(__file__).with_name("format_1.json")
CHAT = Target("openai-chat", "/chat/completions")
quick = settings(derandomize=True, max_examples=60, deadline=None)


def written(bodies):
    conversations = Conversations()
    requests = [conversations.read(CHAT, parse(json.dumps(body))) for body in bodies]
    exchanges = [Exchange(request, "", Reply(200, {}, b"{}")) for request in requests]
    return cassette_text(exchanges, Keys(Settings()))


def test_a_file_in_format_1_still_replays(tape, model):
    tape.cassette().path.parent.mkdir(parents=True)
    shutil.copy(FORMAT_1, tape.cassette().path)
    with tape.run("replay"):
        assert run_agent() == "It is paid."
        assert chat(stream=True) == "Hello there my friend"


def test_a_file_holds_no_host_time_or_stray_header(tape, model):
    reply = {"created": 1767225600, "timings": {"predicted_ms": 812.5}}
    reply["choices"] = [{"message": {"content": "hi"}, "finish_reason": "stop"}]
    model.script(raw(reply, headers={"set-cookie": "a=crumb", "openai-organization": "acme"}))
    with tape.run():
        chat()
    for text in ("127.0.0.1", "1767225600", "812.5", "crumb", "acme"):
        assert text not in tape.text


@pytest.mark.parametrize("stream", [False, True])
def test_recording_the_same_behaviour_again_changes_no_byte(tape, model, stream):
    texts = []
    for cached, answer in ((0, "Paid."), (7, "Paid."), (0, "Open.")):
        model.script(ask("get_invoice", cached_tokens=cached), say("ok"), say(answer))
        with tape.run("record"):
            run_agent(), chat(stream=stream)
        texts.append(tape.text)
    assert texts[0] == texts[1] != texts[2]


def test_a_changed_argument_named_id_is_a_change(tape, model):
    for number in ("a", "b"):
        model.script(ask(("get_invoice", {"id": number, "created": 1999})))
        with tape.run("record"):
            post(body_of(user("hi"), max_tokens=9), "/messages")
    assert '{"id":"b","created":1999}' in tape.text


def test_new_response_ids_in_a_chain_change_no_byte(tape, model):
    model.respond = lambda body: say("ok")
    texts = set()
    for _ in range(2):
        with tape.run("record"), openai.OpenAI() as client:
            first = client.responses.create(model="m", input="one")
            client.responses.create(model="m", input="two", previous_response_id=first.id)
        texts.add(tape.text)
    assert len(texts) == 1


def test_concurrent_agents_replay_and_record_in_any_order(tape, model):
    model.respond = lambda body: say(body["messages"][0]["content"].upper())

    async def agents(names):
        async with openai.AsyncOpenAI() as client:
            create = client.chat.completions.create
            replies = await asyncio.gather(*(create(model="m", messages=[user(n)]) for n in names))
        return "".join(reply.choices[0].message.content for reply in replies)

    texts = set()
    for mode, names in (("record", "abc"), ("record", "cab"), ("replay", "bca")):
        with tape.run(mode):
            assert asyncio.run(agents(names)) == names.upper()
        texts.add(tape.text)
    assert len(texts) == 1


def conversation(calls, shape):
    messages = []
    for number in range(calls):
        messages.append(user(f"Message number {number}, long enough to be worth a reference."))
        system = {"role": "system", "content": SYSTEM}
        if shape == "clock in the prompt":
            system["content"] = f"It is {number} o'clock."
        sent = [system, *(messages[-10:] if shape == "window" else messages)]
        if shape == "moving cache mark":
            sent[-1] = sent[-1] | {"cache_control": {"type": "ephemeral"}}
        yield body_of(*sent, tools=TOOLS[::-1] if shape == "handoffs" and number % 2 else TOOLS)


@pytest.mark.parametrize(
    "shape", ["plain", "clock in the prompt", "window", "moving cache mark", "handoffs"]
)
def test_size_grows_with_the_conversation_and_not_its_square(shape):
    short, long = written(conversation(20, shape)), written(conversation(80, shape))
    assert len(long) < 4.2 * len(short)
    assert long.count(b"Runs get_invoice") == 1
    read = [each.request.body() for each in read_cassette(Path("c"), long)]
    assert read == list(conversation(80, shape))


@pytest.mark.parametrize("shape", ["plain", "moving cache mark"])
def test_memory_grows_with_the_conversation_and_not_its_square(shape):
    def peak(calls):
        text = written(conversation(calls, shape))
        tracemalloc.start()
        rounds = [each.request.as_round() for each in read_cassette(Path("c"), text)]
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        said = [message.text for message in rounds[-1].conversation()]
        assert [text.split()[2] for text in said] == [f"{n}," for n in range(calls)]
        return size

    assert peak(160) < 4.5 * peak(40)


def test_an_edit_of_the_last_message_is_not_taken_for_a_moved_cache_mark():
    talks = [["a", "b"], ["a", "B", "c"], ["a", "B"], ["a", "B", "c", "d"]]
    exchanges = read_cassette(Path("c"), written(body_of(*map(user, talk)) for talk in talks))
    rounds = [each.request.as_round() for each in exchanges]
    assert [[message.text for message in each.conversation()] for each in rounds] == talks


def test_a_plain_hit_does_not_parse_the_request(tape, model, monkeypatch):
    model.script(ask("get_invoice"), say("Paid."))
    with tape.run():
        run_agent()
    monkeypatch.setattr(Conversations, "read", pytest.fail)
    with tape.run("replay") as player:
        run_agent()
    first, second = (record.request for record in player.observer.records)
    assert second.earlier is first


def test_an_image_is_stored_as_its_hash_and_still_tells_requests_apart(tape, model):
    def look_at(pixels, **fields):
        url = "data:image/png;base64," + base64.b64encode(pixels * 50_000).decode()
        return post(body_of(user([{"type": "image_url", "image_url": {"url": url}}]), **fields))

    model.script(say("A cat."))
    with tape.run():
        look_at(b"cat")
    assert len(tape.text) < 2000
    with tape.run("replay"):
        assert "A cat." in look_at(b"cat", prompt_cache_key="new").text
        with pytest.raises(ReplayMiss):
            look_at(b"dog")


@pytest.mark.parametrize(
    ("recorded", "other"),
    [(2**70, 2**70 + 1), (float("nan"), None), ("\ud800", "\ud801"), (1, True)],
)
def test_values_that_json_libraries_blur_stay_apart(tape, model, recorded, other):
    model.script(say("hi"))
    with tape.run():
        post(body_of(user("hi"), seed=recorded))
    with tape.run("replay"):
        with pytest.raises(ReplayMiss):
            post(body_of(user("hi"), seed=other))
        assert post(body_of(user("hi"), seed=recorded, prompt_cache_key="new")).is_success


scalars = st.sampled_from(
    [None, 1, True, 1.5, 2**70, "", "$same as 1", "$items 1-1 of 1", "$$", "\ud800", "é" * 60]
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b.c", "0"]), inner)
    ),
    max_leaves=6,
)


@quick
@given(st.lists(st.fixed_dictionaries({"messages": values, "tools": values}), max_size=5))
def test_any_requests_read_back_as_written(bodies):
    read = read_cassette(Path("c"), written(bodies))
    assert [spell(each.request.body()) for each in read] == [spell(body) for body in bodies]


@quick
@given(st.lists(st.tuples(st.sampled_from(["", "event: e\r\n"]), values), min_size=1, max_size=6))
def test_any_stream_reads_back_as_the_same_events(events):
    body = "".join(f": ping\n\n{name}data: {json.dumps(data)}\r\n\r\n" for name, data in events)
    reply = Reply(200, {}, body.encode())
    stored = json.loads(json.dumps(store_reply(reply, from_model=True)))
    assert spell(split(load_reply(stored))) == spell(split(reply))


@quick
@given(st.binary(max_size=30) | values.map(lambda value: json.dumps(value).encode()))
def test_a_reply_that_is_not_a_models_keeps_every_byte(body):
    assert load_reply(store_reply(Reply(200, {}, body), from_model=False)).body == body


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "", "not valid JSON"),
        (lambda text: "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> main\n", "conflict markers"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: text.replace("exchanges", "interactions"), "not a cassette"),
        (lambda text: text.replace("1-2 of 1", "1-9 of 1"), "exchange 2: it refers to messages"),
        (lambda text: text.replace('"number": 2', '"number": 3'), "numbered 3"),
    ],
)
def test_a_damaged_file_is_named_and_never_read_as_empty(tape, model, damage, complaint):
    path = tape.cassette().path
    path.parent.mkdir(parents=True)
    path.write_text(damaged := damage(FORMAT_1.read_text()))
    with tape.run() as player, pytest.raises(RunStopped, match=f"test_it.json.*{complaint}"):
        chat()
    assert isinstance(player.stops[0], FileError)
    assert (tape.text, model.requests) == (damaged, [])
    model.script(say("hi"))
    with tape.run("record"):
        chat()
    assert len(tape.entries) == 1


@pytest.mark.parametrize("layout", [{"indent": "\t"}, {"separators": (",", ":")}])
def test_a_file_that_a_formatter_laid_out_anew_replays_by_structure(tape, model, layout):
    path = tape.cassette().path
    path.parent.mkdir(parents=True)
    path.write_text(saved := json.dumps(json.loads(FORMAT_1.read_text()), **layout))
    with tape.run():
        assert run_agent(system=SYSTEM.replace("\n", " ")) == "It is paid."
        chat(stream=True)
    assert (tape.text, model.requests) == (saved, [])


def test_a_miss_names_a_formatter_that_sorted_the_files_keys(tape, model):
    path = tape.cassette().path
    path.parent.mkdir(parents=True)
    for sort_keys in (False, True):
        path.write_text(json.dumps(json.loads(FORMAT_1.read_text()), sort_keys=sort_keys))
        with tape.run("replay"), pytest.raises(ReplayMiss) as miss:
            run_agent("Another question")
        assert ("A formatter has sorted" in explain_miss(miss.value).text) == sort_keys


def test_a_file_with_a_byte_order_mark_and_crlf_replays_and_stays_as_it_is(tape, model):
    path = tape.cassette().path
    path.parent.mkdir(parents=True)
    path.write_bytes(saved := b"\xef\xbb\xbf" + FORMAT_1.read_bytes().replace(b"\n", b"\r\n"))
    with tape.run():
        run_agent(), chat(stream=True)
    assert (path.read_bytes(), model.requests) == (saved, [])
