"""What a user sees after editing a prompt, in real pytest runs."""

import shutil
import textwrap

import pytest

from pytest_agenttrace.replay.prose import normalise
from tests.support.pages import REPOSITORY

PROMPT = "example_suite/billing/prompt.md"
REPLAY = "--agenttrace-mode=replay"
TESTS = "example_suite/billing/test_refunds.py"


def rewrapped(text, width):
    return "\n".join(
        textwrap.fill(line, width, subsequent_indent="  " * line.startswith("- "))
        for line in text.split("\n")
    )


@pytest.fixture
def prompt():
    return (REPOSITORY / PROMPT).read_text(encoding="utf-8")


@pytest.fixture
def run_example(project, model):
    for folder in ("example_suite", "cassettes/example_suite/billing"):
        shutil.copytree(REPOSITORY / folder, project.path / folder)

    def run(prompt, *options):
        project.write({PROMPT: prompt})
        before = project.stored()
        result = project.run(TESTS, *options, env={"EXAMPLE_MODEL": None})
        assert (model.requests, project.stored()) == ([], before)
        return result

    return run


@pytest.mark.parametrize("width", [60, 72, 79, 80, 88, 100, 120])
def test_the_examples_prompt_is_the_same_at_each_usual_width(prompt, width):
    assert normalise(rewrapped(prompt, width)) == normalise(prompt)


def test_rewrapping_the_examples_prompt_costs_no_call_unless_keys_are_exact(prompt, run_example):
    result = run_example(rewrapped(prompt, 72))
    assert result.ret == pytest.ExitCode.OK
    result.stdout.re_match_lines([r"Model calls: (\d\d+) replayed \(\1 by structure\), 0 sent"])

    exact = run_example(rewrapped(prompt, 72), REPLAY, "--agenttrace-key=exact")
    assert exact.ret == pytest.ExitCode.TESTS_FAILED
    exact.stdout.fnmatch_lines(["* tests missed: system prompt changed in layout only"])


def test_changing_one_word_of_it_misses_with_that_word_shown_once(prompt, run_example):
    result = run_example(rewrapped(prompt.replace("never answer", "rarely answer"), 72), REPLAY)
    assert set(result.parseoutcomes()) == {"failed"}
    result.stdout.fnmatch_lines(
        [
            "E * Request 1 has no recorded reply, and the mode is replay: it is not in cassettes/*",
            "  - *You must never answer*",
            "  + *You must rarely answer*",
            "  pytest --agenttrace-mode=auto",
            f"ReplayMiss: system prompt changed, as in {TESTS}::*",
        ]
    )
    assert result.stdout.str().count("Difference from the nearest") == 1


def test_the_three_volatile_settings_rescue_an_existing_cassette(billing, model):
    billing.write(
        test_a="""
            import os
            from openai import OpenAI

            def test_it(agent_trace):
                day = os.environ["DAY"]
                clock = {"id": "1", "type": "function", "function": {"name": "clock"}}
                messages = [
                    {"role": "system", "content": f"Today is 2026-03-{day}."},
                    {"role": "user", "content": "Hello"},
                    {"role": "assistant", "tool_calls": [clock]},
                    {"role": "tool", "tool_call_id": "1", "content": f'{{"day": {day}}}'},
                ]
                OpenAI().chat.completions.create(model="m", messages=messages, user=day)
        """
    )
    billing.run(env={"DAY": "10"}).assert_outcomes(passed=1)
    offered = {}
    for _ in range(3):
        result = billing.run(REPLAY, env={"DAY": "11"})
        result.assert_outcomes(failed=1)
        [line] = [line for line in result.outlines if line.startswith("  agenttrace_")]
        name, value = line.removeprefix("  agenttrace_").split(" = ")
        offered[name] = value
        billing.configure(**offered)
    assert set(offered) == {"volatile_text", "volatile_tools", "ignore_fields"}
    billing.run(REPLAY, env={"DAY": "11"}).assert_outcomes(passed=1)
    assert len(model.requests) == 1
