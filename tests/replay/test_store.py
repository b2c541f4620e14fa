import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.replay.credentials import placeholder_keys
from pytest_agenttrace.replay.names import file_stem
from pytest_agenttrace.replay.store import Store
from tests.replay.harness import chat, run_agent
from tests.support.model_server import ask, say

names = st.text('aA./\\:*?"<>|~ é\0\ud800', max_size=4).map("test_x[{}]".format) | st.sampled_from(
    ["x", "x.trace", "x.TRACE", "X", "nul", "CON.a", "..", "", "a" * 300, "a" * 301]
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sets(names, min_size=2, max_size=8))
@example({"x", "x.trace", "x.TRACE", "X"})
def test_file_names_are_safe_and_never_collide(tests):
    files = [file_stem(name) + end for name in tests for end in (".json", ".trace.json")]
    assert len({file.lower() for file in files}) == len(files)
    for file in files:
        assert re.fullmatch(r'[^./\\:*?"<>|\0-\x20][^/\\:*?"<>|\0-\x20]{0,110}', file)
        assert file.split(".")[0].lower() not in {"nul", "con"}


def test_a_plain_name_is_the_file_name(tape):
    cassette = tape.cassette("test_refund[eur-42]", "tests/test_billing.py")
    assert cassette.path == tape.root / "cassettes/tests/test_billing/test_refund[eur-42].json"
    assert cassette.baseline_path.name == "test_refund[eur-42].trace.json"
    assert ".." not in tape.cassette(file="../../test_far.py").path.parts


@pytest.mark.parametrize("mode", ["auto", "replay"])
def test_a_renamed_test_finds_its_own_recording_among_lookalikes(tape, model, mode):
    (tape.root / "test_a.py").write_text("def test_aaa(): ...\ndef test_zzz(): ...")
    for name in ("test_aaa", "test_old", "test_zzz"):
        model.script(ask("get_invoice"), say(name))
        with tape.run("record", cassette=tape.cassette(name)):
            run_agent()
    moved = tape.cassette("test_new", "billing/test_b.py")
    with tape.run(mode, cassette=moved) as player:
        assert run_agent() == "test_old"
    assert (player.counts.borrowed, player.counts.sent) == (2, 0)
    assert player.borrowed_from == [tape.cassette("test_old")]
    assert player.borrowed_from[0].seems_orphaned
    assert moved.path.exists() == (mode == "auto")


def test_another_tests_request_is_not_paid_for_again_but_a_repeat_is(tape, model):
    model.script(say("one"), say("two"))
    store = Store(tape.root, tape.settings)
    with tape.run(cassette=store.cassette("test_a.py", "test_first")):
        chat()
    with tape.run(cassette=store.cassette("test_a.py", "test_second")) as player:
        assert [chat(), chat()] == ["one", "two"]
    assert player.counts.sent == 1


def test_under_replay_a_test_with_a_cassette_borrows_nothing(tape, model):
    model.script(say("one"), say("two"))
    for name in ("test_it", "test_other"):
        with tape.run(cassette=tape.cassette(name)):
            chat(name)
    with tape.run("replay"), pytest.raises(ReplayMiss):
        chat("test_other")


def test_a_damaged_cassette_does_not_fail_other_tests(tape, model):
    (tape.root / "cassettes").mkdir()
    (tape.root / "cassettes/broken.json").write_text("{")
    model.script(say("hi"))
    with tape.run():
        assert chat() == "hi"


def test_tests_that_name_one_cassette_add_to_it(tape, model):
    model.respond = lambda body: say(body["messages"][0]["content"])
    shared = tape.cassette("team", "", shared=True)
    for mode in ("auto", "record", "replay"):
        for text in ("one", "two"):
            with tape.run(mode, cassette=shared):
                assert chat(text) == text
        assert len(shared.exchanges()) == 2


def test_only_our_own_files_are_listed_and_deleted(tape, model):
    model.script(say("hi"))
    with tape.run():
        chat()
    folder = tape.cassette().path.parent
    strangers = {"vcr.json": '{"interactions": []}', "data.json": '{"format": 1}', "a.yaml": ""}
    strangers |= {"test_it.trace.json": '{"traceEvents": []}', "newer.json": '{"format": 9}'}
    for name, text in strangers.items():
        (folder / name).write_text(text)
    (cassette,) = Store(tape.root, tape.settings).cassettes()
    assert (cassette.test_file, cassette.name) == ("test_a.py", "test_it")
    assert cassette.delete() == [cassette.path]
    assert {path.name for path in folder.iterdir()} == set(strangers)


def test_placeholder_keys_never_outrank_a_real_credential(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "mine")
    assert "OPENAI_API_KEY" in placeholder_keys()
    assert "ANTHROPIC_API_KEY" not in placeholder_keys()
