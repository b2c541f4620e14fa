"""The billing example replays with no model, and tells a reformatted prompt from an edited one."""

import textwrap

import pytest

from tests.support.pages import REPOSITORY

PROMPT = "example_suite/billing/prompt.md"
SHIPPED = (REPOSITORY / PROMPT).read_text(encoding="utf-8")
REFUNDS = "example_suite/billing/test_refunds.py"


@pytest.fixture(autouse=True)
def stays_offline_and_changes_no_file(example):
    example.write({PROMPT: SHIPPED})
    yield
    assert not example.server.requests
    assert not example.changed_files()


def test_at_least_50_of_60_cases_pass_and_cover_94_percent_of_tool_paths(example):
    result = example.run(
        "example_suite/billing", "--agenttrace-cov-fail-under=94", "-m", "not judge"
    )

    outcomes = result.parseoutcomes()
    assert result.ret == pytest.ExitCode.OK
    assert outcomes["passed"] >= 50
    assert outcomes["passed"] + outcomes["xfailed"] >= 60


def test_no_mutant_survives(example):
    result = example.run("example_suite/billing", "--agenttrace-mutate", "-m", "not judge")

    result.stdout.re_match_lines([r"([1-9]\d\d+) mutants in \d+ tests: \1 caught, 0 survived$"])
    result.stdout.no_fnmatch_line("Not mutated*")


def test_a_rewrapped_prompt_still_replays(example):
    lines = [
        textwrap.fill(line, 50, subsequent_indent="  " * line.startswith("- "))
        for line in SHIPPED.splitlines()
    ]
    example.write({PROMPT: "\n".join(lines)})

    result = example.run(REFUNDS)

    assert result.ret == pytest.ExitCode.OK
    result.stdout.re_match_lines([r"Model calls: (\d+) replayed \(\1 by structure\), 0 sent"])


def test_one_changed_word_misses_and_is_shown(example):
    example.write({PROMPT: SHIPPED.replace("must never answer", "must rarely answer")})

    result = example.run(REFUNDS, "--agenttrace-mode=replay", "--tb=short")

    assert set(result.parseoutcomes()) == {"failed"}
    result.stdout.fnmatch_lines(
        [
            "Difference from the nearest recorded request: system prompt, line 1",
            "  - You are a billing assistant. You must never answer from memory.",
            "                                          ^^^^^",
            "  + You are a billing assistant. You must rarely answer from memory.",
            "                                          ^^^^^^",
        ],
        consecutive=True,
    )
