import re
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_agenttrace.replay.exchange import Request, Target
from pytest_agenttrace.replay.miss import RequestMiss
from pytest_agenttrace.report.miss import explain_miss
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.messages import ModelRequest
from tests.diff.requests import conversation

TEST = """
    from my_agent import run_agent

    def test_refund(agent_trace):
        run_agent("Refund invoice 42.")
"""


def explain(request, recorded=None, settings=None, **facts):
    recorded = conversation() if recorded is None else recorded
    facts = {"unplayed": range(len(recorded)), "api": "a", "endpoint": "/chat"} | facts
    return explain_miss(
        RequestMiss(path=Path("c.json"), request=request, recorded=recorded, **facts),
        settings=settings,
    )


def setting(explanation):
    found = re.search(r"^  (agenttrace_.*|--agenttrace-key.*)$", explanation.text, re.MULTILINE)
    return found and found[1]


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"times_recorded": 1, "times_asked": 2}, "recorded once, asked twice"),
        ({"recorded": [], "cassette_exists": False}, "nothing is recorded for this test"),
        ({"recorded": []}, "nothing is recorded for /chat"),
        ({"recorded": conversation()[:1]}, "the request goes on where the recording ends"),
    ],
)
def test_a_miss_with_nothing_to_compare_says_so(facts, reason):
    explanation = explain(conversation()[1], **facts)
    assert explanation.reason == reason
    assert "--agenttrace-mode=auto" in explanation.text


@pytest.mark.parametrize(
    ("edit", "round_", "remedy"),
    [
        ({"time": "9:01"}, 1, "agenttrace_volatile_tools = now"),
        ({"got": '{"total": 5}'}, 1, None),
        ({"parameters": {"user": "u1"}}, 0, "agenttrace_ignore_fields = user"),
        ({"parameters": {"temperature": 1}}, 0, None),
        ({"system": "Be kind."}, 0, None),
    ],
)
def test_a_setting_is_offered_only_where_it_is_safe(edit, round_, remedy):
    assert setting(explain(conversation(**edit)[round_])) == remedy


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2026-03-01", "2026-03-02"),
        ("2026-03-01T09:00:00.12", "2026-03-01T09:00:07.5"),
        ("Monday, March 9, 2026", "Tuesday, March 10, 2026"),
    ],
)
def test_the_pattern_offered_for_a_date_makes_the_prompts_equal(old, new):
    before, after = f"Today is {old}. Be brief.", f"Today is {new}. Be brief."
    recorded = conversation(system=before)
    pattern = setting(explain(conversation(system=after)[0], recorded)).partition(" = ")[2]
    assert re.sub(pattern, "", before) == re.sub(pattern, "", after)
    assert setting(explain(conversation(system=after + " Or not.")[0], recorded)) is None


def test_an_exact_key_is_blamed_for_a_miss_on_layout():
    explanation = explain(conversation(system="Be brief.  ")[0], key="exact")
    assert setting(explanation) == "--agenttrace-key=structural"


def test_a_request_that_is_no_conversation_is_compared_by_its_body():
    bodies = [{"input": "cats", "size": 1}, {"input": "dogs", "size": 2}]
    explanation = explain(
        ModelRequest(),
        [ModelRequest(), ModelRequest()],
        recorded_requests=[Request(Target("a", "/chat"), body) for body in bodies],
        body={"input": "dog", "size": 2},
    )
    assert explanation.reason == "field input changed"
    assert '"dogs" → "dog"' in explanation.text


def test_the_setting_that_a_real_miss_offers_makes_it_replay(billing):
    billing.write({"prompt.md": "Today is 2026-03-01.\nBe brief."}, test_a=TEST)
    billing.run().assert_outcomes(passed=1)
    billing.write({"prompt.md": "Today is 2026-04-02.\nBe brief."})
    missed = billing.run("--agenttrace-mode=replay")
    missed.stdout.fnmatch_lines(["*nearest recorded request: system prompt, line 1"])
    offered = next(line for line in missed.outlines if "agenttrace_volatile_text" in line)
    billing.write({"pytest.ini": f"[pytest]\n{offered.strip()}\n"})
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)


def test_a_nested_field_is_offered_by_its_path_and_then_no_longer_blamed():
    recorded = conversation(parameters={"metadata": {"team": "a", "run": 1}})
    request = conversation(parameters={"metadata": {"team": "a", "run": 2}})[0]
    assert setting(explain(request, recorded)) == "agenttrace_ignore_fields = metadata.run"
    request = replace(request, model="large")
    text = explain(request, recorded, Settings(ignore_fields=("metadata.run",))).text
    assert "metadata" not in text
