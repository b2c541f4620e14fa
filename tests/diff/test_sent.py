import re
from dataclasses import replace

import pytest

from pytest_agenttrace.diff.sent import first_difference
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.settings import Settings
from tests.diff.requests import TOOLS, conversation
from tests.support.traces import offered


def summary(before, after, **settings):
    found = first_difference(before, after, Settings(**settings))
    return found and found.differences[0].summary


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"system": "Be kind."}, "system prompt changed"),
        ({"system": "Be brief.  "}, "system prompt changed in layout only"),
        ({"model": "large"}, "model changed"),
        ({"parameters": {"seed": None}}, "parameter seed added"),
        ({"tools": TOOLS[:1]}, "tool now dropped"),
        ({"tools": (*TOOLS, offered("pay"))}, "tool pay added"),
        ({"tools": TOOLS[::-1]}, "order of tools changed"),
        ({"tools": (offered("get", id="string"), TOOLS[1])}, "tool get: schema changed"),
        (
            {"tools": (replace(TOOLS[0], description="x"), TOOLS[1])},
            "tool get: description changed",
        ),
        ({"question": "Hello"}, "user message changed"),
        ({"got": '{"sum": 6}'}, "result of get changed"),
        ({"got": '{"sum": 6}', "system": "Be brief.  "}, "result of get changed"),
        ({"tag": "other", "order": -1, "args": '{"id":1}'}, None),
        ({"args": '{"id": 2}', "got": '{"sum": 6}'}, None),
    ],
)
def test_the_first_difference_is_named(edit, expected):
    assert summary(conversation(), conversation(**edit)) == expected


def test_concurrent_conversations_are_compared_with_their_own_recording():
    (a1, a2), (b1, b2) = conversation(question="A"), conversation(question="B", got="7")
    assert summary([a1, b1, a2, b2], [b1, b2, a1, a2]) is None
    found = first_difference([a1, b1, a2, b2], [*conversation(question="B", got="8"), a1, a2])
    assert (found.position, found.nearest, found.differences[0].before) == (1, 3, "7")


def test_a_run_that_goes_on_past_its_recording_was_sent_nothing_different():
    assert summary(conversation()[:1], conversation()) is None


def test_what_replay_overlooks_does_not_hide_the_real_difference():
    before = conversation(system="Day 1", parameters={"user": "a"})
    after = conversation(system="Day 2", parameters={"user": "b"}, got='{"sum": 6}', time="9:01")
    settings = {"volatile_text": (re.compile(r"\d"),), "ignore_fields": ("user",)}
    assert summary(before, after, **settings, volatile_tools=("get",)) == "result of now changed"


def test_a_secret_equals_its_placeholder(secrets):
    secrets(r"card-\d")
    hidden = redact("card-1")
    before = conversation(system=hidden, got=hidden)
    assert summary(before, conversation(system="card-1", got="card-1")) is None
    assert summary(before, conversation(system="card-1", got="card-2")) == "result of get changed"
