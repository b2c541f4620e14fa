import errno
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pytest_agenttrace.errors import FileError
from tests.replay.harness import chat
from tests.support.model_server import say

TEST = """
    import os, pathlib, signal, httpx2

    def chat(text):
        body = {"model": "m", "messages": [{"role": "user", "content": text}]}
        httpx2.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, timeout=90)

    def die(*args):
        os.kill(os.getpid(), getattr(signal, os.environ["SIGNAL"]))

    def test_it(agent_trace):
        chat("one")
        if os.environ.get("WHEN") == "between calls":
            die()
        chat(os.environ.get("SECOND", "two"))
        if os.environ.get("WHEN") == "while saving":
            pathlib.Path.replace = die
"""
CASSETTE = "cassettes/test_a/test_it.json"


@pytest.fixture
def suite(project, model):
    model.respond = lambda body: say(body["messages"][0]["content"])
    project.write(test_a=TEST)
    return project


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("signal", "options"),
    [("SIGKILL", []), ("SIGINT", []), ("SIGKILL", ["-n1", "--max-worker-restart=0"])],
    ids=["kill -9", "Ctrl-C", "crashed worker"],
)
def test_a_reply_that_was_paid_for_outlives_the_process(suite, model, signal, options):
    assert suite.run(*options, env={"SIGNAL": signal, "WHEN": "between calls"}).ret != 0
    assert suite.stored() == {}
    suite.run().assert_outcomes(passed=1)
    assert len(model.requests) == len(suite.read_json(CASSETTE)["exchanges"]) == 2


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_kill_while_saving_leaves_the_old_cassette_and_loses_nothing(suite, model):
    suite.run()
    before = (suite.path / CASSETTE).read_bytes()
    assert suite.run(env={"SIGNAL": "SIGKILL", "WHEN": "while saving", "SECOND": "new"}).ret == -9
    assert (suite.path / CASSETTE).read_bytes() == before
    suite.run(env={"SECOND": "new"}).assert_outcomes(passed=1)
    assert len(model.requests) == 3


def test_two_runs_at_once_leave_one_whole_cassette(suite, model):
    both_asked = threading.Barrier(2, timeout=60)
    model.respond = lambda body: (both_asked.wait(), say("hi"))[1]
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: suite.run("--agenttrace-mode=record").ret, range(2))
        assert list(runs) == [0, 0]
    suite.run("--agenttrace-mode=replay").assert_outcomes(passed=1)


def test_the_budget_holds_across_workers(suite, model):
    many = """
        import pytest
        from test_a import chat

        @pytest.mark.parametrize("text", "abcdef")
        def test_many(agent_trace, text):
            chat(text)
    """
    suite.write(test_b=many)
    suite.configure(max_live_calls=3)
    suite.run("-n2", "test_b.py").assert_outcomes(passed=3, failed=3)
    assert len(model.requests) == 3


def full_disk(*args, **kwargs):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_named_and_leaves_the_old_cassette_whole(tape, model, monkeypatch):
    model.script(say("old"), say("new"))
    with tape.run():
        chat()
    write_bytes = Path.write_bytes
    with tape.run("record", passed=False) as player:
        chat()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", lambda p, data: full_disk(write_bytes(p, data[:9])))
        with pytest.raises(FileError, match=r"test_it\.json cannot be written: No space left"):
            player.save(passed=True)
    assert '"old"' in tape.text
    assert len(list(tape.cassette().path.parent.iterdir())) == 1
    with tape.run():
        assert chat() == "new"


def test_a_disk_too_full_to_hold_a_reply_stops_the_spending(tape, model, monkeypatch):
    model.respond = lambda body: say("hi")
    with tape.run() as player, monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_disk)
        assert chat() == "hi"
        with pytest.raises(BaseException, match="No space left") as stop:
            chat()
    assert not isinstance(stop.value, Exception)
    assert (len(model.requests), len(player.stops)) == (1, 1)


def test_a_journal_that_a_crash_cut_short_gives_what_is_whole(tape, model):
    model.script(say("one"), say("two"), say("again"))
    with tape.run(passed=False):
        chat("a"), chat("b")
    (journal,) = tape.root.rglob("*.jsonl")
    journal.write_bytes(journal.read_bytes()[:-30])
    with tape.run():
        assert [chat("a"), chat("b")] == ["one", "again"]
    assert len(json.loads(tape.text)["exchanges"]) == 2
