"""Misses of requests that are not a model API's, to which no key setting applies."""

import pytest
import requests

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.report.miss import explain_miss
from tests.support.model_server import raw


def test_a_missed_verdict_shows_the_changed_line_and_offers_only_to_judge_again(tape):
    def question(day):
        return {
            "model": "m",
            "system": "Score it.",
            "prompt": f"Rubric\nIt is due on 2026-03-{day}.",
        }

    with tape.run() as player:
        player.ask("judge", question(10), lambda: {"text": "5"})
    with tape.run("replay") as player, pytest.raises(ReplayMiss) as miss:
        player.ask("judge", question(11), dict)
    text = explain_miss(miss.value).text
    assert "the judge has no verdict" in text
    assert "+ It is due on 2026-03-11." in text
    assert text.endswith("pytest --agenttrace-mode=auto --agenttrace-judge=MODEL")
    assert "agenttrace_" not in text


def test_no_setting_is_offered_for_a_recorded_host(tape, model):
    tape.configure(record_hosts=("127.0.0.1",))
    model.script(raw({"rate": 2}))
    with tape.run():
        requests.post(f"{model.url}/rates", json={"currency": "EUR"})
    with tape.run("replay"), pytest.raises(ReplayMiss) as miss:
        requests.post(f"{model.url}/rates", json={"currency": "GBP"})
    text = explain_miss(miss.value).text
    assert "GBP" in text
    assert "agenttrace_" not in text
