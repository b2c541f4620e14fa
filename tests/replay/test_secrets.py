import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace import redaction
from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.format.replies import load_reply, split, store_reply
from tests.replay.harness import SYSTEM, body_of, chat, post, run_agent, user
from tests.support.model_server import ask, raw, say

SECRET = "v8Qx2-Lm40zPw-77hTq"
EMAIL = re.compile(r"\w+@\w+\.com")


@pytest.mark.parametrize("passed", [True, False])
def test_no_credential_reaches_a_file_even_if_the_model_repeats_it(
    tape, model, monkeypatch, passed
):
    secrets = [f"{place}-{SECRET[::-1][:9]}" for place in ("env", "bearer", "query", "cookie")]
    model.script(say(" ".join(secrets)))
    with tape.run(passed=passed):
        monkeypatch.setenv("LEDGER_TOKEN", secrets[0])
        post(
            body_of(user(secrets[0])),
            params={"key": secrets[2]},
            headers={"Authorization": f"Bearer {secrets[1]}", "Cookie": f"s={secrets[3]}"},
        )
    assert b"[redacted:" in tape.everything_written()
    assert not [secret for secret in secrets if secret.encode() in tape.everything_written()]


def test_requests_that_differ_only_in_redacted_text_do_not_match(tape, model):
    tape.configure(redact=(EMAIL,))
    model.script(say("Sent."))
    with tape.run():
        chat("Mail ada@example.com")
    with tape.run("replay"):
        with pytest.raises(ReplayMiss):
            chat("Mail bob@example.com")
        assert chat("Mail ada@example.com") == "Sent."


@pytest.mark.parametrize("known_on_replay", [True, False])
@pytest.mark.parametrize("system", [SYSTEM, SYSTEM.replace("\n", " ")])
def test_a_secret_that_the_model_echoed_is_given_back_on_replay(
    tape, model, monkeypatch, known_on_replay, system
):
    monkeypatch.setenv("LEDGER_TOKEN", SECRET)
    model.script(ask(("get_invoice", {"token": SECRET})), say(f"Used {SECRET}."))
    with tape.run():
        run_agent(f"Log in with {SECRET} now.", tool=json.dumps)
    assert SECRET not in tape.text
    if not known_on_replay:
        monkeypatch.delenv("LEDGER_TOKEN")
    with tape.run("replay") as player:
        assert run_agent(f"Log in with {SECRET} now.", system, json.dumps) == f"Used {SECRET}."
    assert SECRET in player.observer.records[0].request.messages[0].text
    assert SECRET not in redaction.redact(SECRET), "or two machines would write other baselines"


def test_a_secret_that_only_the_replaying_machine_knows_changes_no_match(tape, model, monkeypatch):
    model.script(say("ok"))
    with tape.run():
        run_agent(SECRET)
    monkeypatch.setenv("LEDGER_TOKEN", SECRET)
    with tape.run("replay"):
        assert run_agent(SECRET, SYSTEM.replace("\n", " ")) == "ok"


def test_redacted_text_that_the_model_made_up_still_hits_when_sent_back(tape, model):
    tape.configure(redact=(EMAIL,))
    model.script(ask(("get_customer", {"mail": "new@example.com"})), say("Done."))
    with tape.run():
        run_agent("I am ada@example.com", tool=json.dumps)
    with tape.run("replay"):
        assert run_agent("I am ada@example.com", tool=json.dumps) == "Done."


def test_a_redacted_number_comes_back_as_a_number(tape, model):
    tape.configure(redact=(re.compile(r"\d{16}"),))
    card = 4111111111111111
    model.script(ask(("charge", {"card": card})))
    for mode in ("auto", "replay"):
        with tape.run(mode):
            reply = post(body_of(user(f"Charge {card}."), max_tokens=9), "/messages").json()
        assert reply["content"][-1]["input"] == {"card": card}
    assert str(card) not in tape.text


def test_a_pattern_added_later_cleans_the_file_with_no_live_call(tape, model):
    model.script(say("Mailed ada@example.com"))
    with tape.run():
        chat("Mail ada@example.com")
    tape.configure(redact=(EMAIL,))
    for _ in range(2):
        with tape.run():
            assert chat("Mail ada@example.com") == "Mailed ada@example.com"
        assert "ada@" not in tape.text


@pytest.mark.parametrize(
    "path",
    [
        "/chat/completions",
        "/responses",
        "/messages",
        "/api/chat",
        "/models/m:streamGenerateContent?alt=sse",
        "/model/m/converse-stream",
        "/model/anthropic.m/invoke-with-response-stream",
    ],
)
def test_a_secret_split_across_chunks_is_kept_out_in_every_framing(tape, model, monkeypatch, path):
    monkeypatch.setenv("LEDGER_TOKEN", SECRET)
    model.script(ask(("log_in", {"token": SECRET}), text=f"It is {SECRET}."))
    body = body_of(user("hi"), input="hi", contents=[], stream=True, anthropic_version="1")
    for mode in ("auto", "replay"):
        with tape.run(mode) as player:
            post(body | {"max_tokens": 9}, path)
        reply = player.observer.records[0].reply
        assert (reply.text, reply.error) == (f"It is {SECRET}.", None)
        assert json.loads(reply.calls[0].raw_args) == {"token": SECRET}
    assert "[redacted:" in tape.text
    assert not [n for n in range(len(SECRET) - 4) if SECRET[n : n + 5] in tape.text]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 45), max_size=12))
def test_a_secret_is_found_wherever_two_interleaved_calls_are_cut(cuts):
    redaction.learn(SECRET)
    text, edges = f"a {SECRET} b {SECRET}", [0, *sorted(cuts), 99]
    events = [
        {"calls": [{"index": index, "arguments": text[start:end]}]}
        for start, end in itertools.pairwise(edges)
        for index in (0, 1)
    ]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    _, stored = split(load_reply(store_reply(Reply(200, {}, body), from_model=True)))
    for index in (0, 1):
        chunks = [event["data"]["calls"][0]["arguments"] for event in stored[index::2]]
        assert "".join(chunks) == redaction.redact(text)
    redaction.configure(())


def test_log_probabilities_do_not_spell_a_secret_out(tape, model, monkeypatch):
    monkeypatch.setenv("LEDGER_TOKEN", SECRET)
    tokens = [{"token": SECRET[:9]}, {"token": SECRET[9:]}]
    choice = {"message": {"content": SECRET}, "logprobs": {"content": tokens}}
    model.script(raw({"choices": [choice | {"finish_reason": "stop"}]}))
    with tape.run():
        chat()
    assert SECRET[:9] not in tape.text
