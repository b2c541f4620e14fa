"""Endpoints that are replayed, but are not rounds."""

import asyncio
import json

import pytest

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.expect.view import TraceView
from tests.sdks import agents
from tests.sdks.clients import anthropic_client, bedrock_client, gemini_client, openai_client
from tests.support.apis.common import SSE, sse
from tests.support.model_server import ask, raw, say


def embed(url, text, **options):
    return openai_client(url, **options).embeddings.create(model="m", input=text).data[0].embedding


def embed_async(url, text):
    create = openai_client(url, is_async=True).embeddings.create
    return asyncio.run(create(model="m", input=text)).data[0].embedding


def complete(url, text):
    chunks = openai_client(url).completions.create(model="m", prompt=text, stream=True)
    return [chunk.choices[0].text for chunk in chunks]


def speak(url, text):
    return openai_client(url).audio.speech.create(model="m", voice="alloy", input=text).content


def transcribe(url, text):
    create = openai_client(url).audio.transcriptions.create
    return create(model="m", file=("a.wav", b"\xff\x00" + text.encode())).text


def retrieve(url, text):
    return openai_client(url).responses.retrieve(f"resp_{text * 16}").status


def count_claude(url, text):
    messages = [{"role": "user", "content": text}]
    return anthropic_client(url).messages.count_tokens(model="m", messages=messages).input_tokens


def count_gemini(url, text):
    with gemini_client(url) as client:
        return client.models.count_tokens(model="m", contents=text).total_tokens


def embed_gemini(url, text):
    with gemini_client(url) as client:
        return client.models.embed_content(model="m", contents=text).embeddings[0].values


def interact(url, text):
    with gemini_client(url) as client:
        return client.interactions.create(model="m", input=text).status


def invoke(url, text):
    body = json.dumps({"inputText": text})
    return json.load(bedrock_client(url).invoke_model(modelId="amazon.titan:0", body=body)["body"])


def generate(url, text):
    chunks = pytest.importorskip("ollama").Client(url).generate("m", text, stream=True)
    return [chunk.response for chunk in chunks]


def embed_ollama(url, text):
    return pytest.importorskip("ollama").Client(url).embed("m", text).embeddings


COMPLETION = sse({"choices": [{"text": "Hi", "index": 0}]}) + b"data: [DONE]\n\n"
GENERATION = '{"response":"Hi","done":false}\n{"response":"","done":true}\n'
CALLS = {
    embed: (say("A"), [65.0]),
    embed_async: (say("A"), [65.0]),
    lambda url, text: embed(url, text, azure=True): (say("A"), [65.0]),
    complete: (raw(COMPLETION, content_type=SSE), ["Hi"]),
    speak: (raw(b"\xff\xfb\x00", content_type="audio/mpeg"), b"\xff\xfb\x00"),
    transcribe: (raw({"text": "Hi"}), "Hi"),
    retrieve: (raw({"status": "completed"}), "completed"),
    count_claude: (raw({"input_tokens": 3}), 3),
    count_gemini: (raw({"totalTokens": 3}), 3),
    embed_gemini: (raw({"embeddings": [{"values": [0.5]}]}), [0.5]),
    interact: (raw({"id": "i1", "status": "completed"}), "completed"),
    invoke: (raw({"embedding": [0.5]}), {"embedding": [0.5]}),
    generate: (raw(GENERATION, content_type="application/x-ndjson"), ["Hi", ""]),
    embed_ollama: (raw({"embeddings": [[0.5]]}), [[0.5]]),
}


@pytest.mark.parametrize("call", CALLS)
def test_it_is_replayed_and_never_sent_behind_the_users_back(traced, model, call):
    reply, expected = CALLS[call]
    model.script(reply)
    for mode in ("auto", "replay"):
        with traced(mode) as player:
            assert call(model.url, "one") == expected
        assert not player.observer.records()
    with traced("replay"), pytest.raises(ReplayMiss):
        call(model.url, "two")
    assert len(model.requests) == 1


def test_a_tool_that_raises_in_geminis_own_loop_is_a_failed_call(traced, model):
    def get_invoice(id: int) -> dict:
        """Find an invoice."""
        raise TimeoutError("ledger")

    model.script(ask(("get_invoice", {"id": 42})), say("The ledger is down."))
    for mode in ("auto", "replay"):
        with traced(mode) as player, gemini_client(model.url) as client:
            chat = client.chats.create(model="m", config={"tools": [get_invoice]})
            chat.send_message(agents.QUESTION)
        trace = TraceView(player.observer.trace)
        trace.assert_valid_args()
        assert "ledger" in trace.calls[0].error
