"""The demo's documented command explains three recorded regressions, with no model."""

import re
import shlex

import pytest


@pytest.fixture(scope="module")
def demo(example):
    readme = (example.path / "example_suite" / "README.md").read_text(encoding="utf-8")
    [arguments] = re.findall(r"^pytest (.*--regressed.*)$", readme, re.MULTILINE)
    # With CI set, as the command must work there too.
    return example.run(*shlex.split(arguments), env={"CI": "1"})


@pytest.fixture
def output(demo):
    return demo.stdout


def test_the_demo_fails_three_tests_offline_and_changes_no_recording(demo, example):
    demo.assert_outcomes(failed=3, xfailed=3)
    assert not example.changed_files()
    assert not example.server.requests


def test_a_changed_type_is_traced_to_the_schema(output):
    output.fnmatch_lines(
        [
            "*_ test_an_invoice_number_is_an_integer*",
            'E * expected invoice_id=103, * invoice_id="103" (str)',
            "Trace against the last passing run",
            '  ~ * get_invoice(invoice_id=103 → "103")',
            "First difference in what the model was sent: *get_invoice*schema",
            '*invoice_id.type: "integer" → "string"',
            "*_ test_retries_are_bounded*",
        ]
    )


def test_an_unbounded_retry_is_folded_and_traced_to_the_lost_note(output):
    output.fnmatch_lines(
        [
            "*_ test_retries_are_bounded*",
            "E * expected 3 calls, but the agent made 8",
            "Trace against the last passing run",
            "  + * get_balance(customer_id=2)  ×5",
            "First difference in what the model was sent: system message*",
            "  - Do not try again.*",
            "  + Try again.*",
            "*_ test_a_refund_is_checked_and_issued*",
        ]
    )


def test_a_dropped_tool_is_traced_to_the_deleted_line_of_the_prompt(output):
    output.fnmatch_lines(
        [
            "*_ test_a_refund_is_checked_and_issued*",
            "E * expected check_refund(invoice_id=104)*",
            "Trace against the last passing run",
            "  - * check_refund(invoice_id=104)",
            "First difference in what the model was sent: system prompt, line 3",
            '  - - If the user says "refund", call check_refund.*',
        ]
    )
