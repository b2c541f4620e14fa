import contextlib

import openai
import pytest

from pytest_agenttrace.errors import BudgetSpent, ReplayMiss
from pytest_agenttrace.replay.budget import LiveBudget
from tests.replay.harness import SYSTEM, chat, run_agent
from tests.support.model_server import ask, http_error, raw, say


def record(tape, model, *texts):
    model.script(*map(say, texts))
    with tape.run():
        for _ in texts:
            chat()


@pytest.mark.parametrize(
    ("mode", "heard", "stored"),
    [
        ("auto", "old", "old"),
        ("replay", "old", "old"),
        ("record", "new", "new"),
        ("live", "new", "old"),
    ],
)
def test_a_recorded_request_in_each_mode(tape, model, mode, heard, stored):
    record(tape, model, "old")
    model.script(say("new"))
    with tape.run(mode):
        assert chat() == heard
    assert f'"content":"{stored}"' in tape.text


@pytest.mark.parametrize("mode", ["replay", "live"])
def test_replay_and_live_write_nothing(tape, model, mode):
    model.script(say("hi"))
    with tape.run(mode), contextlib.suppress(ReplayMiss):
        chat()
    assert not list(tape.root.iterdir())


def test_a_miss_is_noted_even_if_swallowed_and_sends_nothing(tape, model):
    record(tape, model, "old")
    with tape.run("replay") as player, contextlib.suppress(BaseException):
        chat("Something else")
    assert str(player.stops[0]) == (
        "Request 1 has no recorded reply, and the mode is replay: "
        "it is not in cassettes/test_a/test_it.json."
    )
    assert len(model.requests) == 1


def test_a_request_sent_three_times_gets_its_three_replies_and_no_fourth(tape, model):
    record(tape, model, "one", "two", "three")
    with tape.run("replay"):
        assert [chat(), chat(), chat()] == ["one", "two", "three"]
        with pytest.raises(ReplayMiss, match="holds it 3 times, and the test made it 4 times"):
            chat()


def test_a_rewrapped_prompt_replays_and_the_trace_shows_the_new_one(tape, model):
    model.script(ask("get_invoice"), say("Paid."))
    with tape.run():
        run_agent()
    before, rewrapped = tape.text, SYSTEM.replace("\n", " ")
    with tape.run() as player:
        run_agent(system=rewrapped)
    assert (player.counts.structural, player.counts.sent) == (2, 0)
    assert player.observer.records[1].request.system == rewrapped
    assert tape.text == before


def test_a_volatile_setting_added_later_needs_no_new_recording(tape, model):
    model.script(ask("get_invoice"), say("Paid."))
    with tape.run():
        run_agent(tool=lambda args: '{"at": "09:00"}')
    tape.configure(volatile_tools=("get_invoice",))
    with tape.run("replay"):
        assert run_agent(tool=lambda args: '{"at": "17:30"}') == "Paid."


def test_a_passing_run_drops_what_it_no_longer_asks(tape, model):
    record(tape, model, "one", "two")
    with tape.run():
        chat()
    assert len(tape.entries) == 1


def test_a_failing_run_is_held_for_auto_and_committed_once_it_passes(tape, model):
    record(tape, model, "old")
    model.script(say("new"))
    with tape.run("record", passed=False):
        chat()
    with tape.run("replay"):
        assert chat() == "old"
    with tape.run(passed=False) as player:
        assert chat() == "new"
    assert (player.counts.pending, player.counts.sent) == (1, 0)
    assert '"old"' in tape.text
    with tape.run():
        chat()
    assert '"new"' in tape.text
    assert not list(tape.root.rglob("*.jsonl"))


def test_a_player_can_wait_to_be_told_to_hold_its_replies(tape, model):
    model.script(say("chosen"), say("passed over"))
    players = []
    for _ in range(2):
        with tape.run("record", passed=False) as player:
            player.holds_at_once = False
            players.append(player)
            chat()
    assert not tape.everything_written()
    players[0].hold()
    with tape.run():
        assert chat() == "chosen"


def test_held_repeats_keep_their_order_over_several_failing_runs(tape, model):
    record(tape, model, "one")
    model.script(say("two"), say("three"))
    for expected in (["one", "two"], ["one", "two", "three"], ["one", "two", "three"]):
        with tape.run(passed=False):
            assert [chat() for _ in expected] == expected


def test_held_replies_expire_when_the_committed_cassette_changes(tape, model):
    record(tape, model, "old")
    model.script(say("held"))
    with tape.run("record", passed=False):
        chat()
    tape.cassette().path.write_text(tape.text.replace('"old"', '"pulled"'))
    with tape.run():
        assert chat() == "pulled"


def test_a_runaway_agent_stops_at_the_limit_and_its_rerun_is_free(tape, model):
    model.respond = lambda body: ask("get_invoice")
    for _ in range(2):
        with tape.run(limit=4), pytest.raises(BudgetSpent, match="after 4 model calls"):
            run_agent()
        assert len(model.requests) == 4
    assert not tape.cassette().path.exists()


def test_an_agent_that_swallows_any_stop_spends_nothing_more(tape, model):
    model.respond = lambda body: say("hi")
    with tape.run(limit=100) as player:
        with contextlib.suppress(BaseException):
            player.stop("Stopped.")
        for number in range(5):
            with contextlib.suppress(BaseException):
                chat(str(number))
    assert not model.requests
    assert len(player.stops) == 1


def test_committed_calls_do_not_count_towards_the_limit(tape, model):
    record(tape, model, "one", "two")
    with tape.run(limit=0):
        assert [chat(), chat()] == ["one", "two"]


def test_the_runs_budget_is_shared_through_its_file(tape, model):
    model.respond = lambda body: say("hi")
    with tape.run("live", budget=LiveBudget(tape.root / "spent", 2)):
        chat()
    with tape.run("live", budget=LiveBudget(tape.root / "spent", 2)):
        chat()
        with pytest.raises(BudgetSpent, match="agenttrace_max_live_calls"):
            chat()
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("reply", "stream"),
    [
        (http_error(429), False),
        (http_error(500), False),
        (http_error(401), False),
        (http_error(400, "Your credit balance is too low."), False),
        (raw({"error": {"message": "overloaded"}}), False),
        (raw('{"choices": [{"mess'), False),
        (say("A reply that is cut off").cut_after(2), True),
    ],
)
def test_trouble_is_never_stored_and_the_retry_is(tape, model, reply, stream):
    model.script(reply, say("fine"))
    with tape.run() as player:
        with contextlib.suppress(Exception):
            chat(stream=stream)
        chat(stream=stream)
    assert player.observer.records[0].reply.error
    assert len(tape.entries) == 1
    with tape.run("replay"):
        assert chat(stream=stream) == "fine"


def test_an_outage_that_the_agent_swallows_does_not_cost_the_recording(tape, model):
    record(tape, model, "one", "two")
    before = tape.text
    model.script(say("uno"), http_error(503))
    with tape.run("record"), contextlib.suppress(openai.APIError):
        chat(), chat()
    assert tape.text == before


@pytest.mark.parametrize(("passed", "sent"), [(True, 1), (False, 2)])
def test_a_refusal_is_replayed_only_if_the_test_passed_with_it(tape, model, passed, sent):
    model.respond = lambda body: http_error(400, "The prompt is too long.")
    for _ in range(2):
        with tape.run(passed=passed), pytest.raises(openai.BadRequestError, match="too long"):
            chat()
    assert len(model.requests) == sent


def test_an_exported_run_is_replayed_by_another_worker_and_adopted(tape, model):
    model.script(say("once"))
    export = tape.root / "export.json"
    for _ in range(2):
        with tape.run("record", passed=False, shared=export) as player:
            assert chat() == "once"
        player.export(export)
    tape.cassette().adopt(export, passed=False)
    assert not tape.cassette().path.exists()
    tape.cassette().adopt(export, passed=True)
    assert len(tape.entries) == 1


def test_a_question_that_is_not_http_is_recorded_once_and_outlives_runs_without_it(tape, model):
    model.script(say("4"), say("hi"))
    with tape.run() as player:
        player.ask("judge", {"rubric": "polite"}, lambda: {"text": chat("Score it")})
    assert not player.observer.records
    with tape.run():
        chat()
    with tape.run("replay") as player:
        assert player.recorded("judge") == [{"rubric": "polite"}]
        assert player.ask("judge", {"rubric": "polite"}, pytest.fail) == {"text": "4"}
        assert player.ask("judge", {"rubric": "new"}, lambda: {"a": 1}, live=True) == {"a": 1}
