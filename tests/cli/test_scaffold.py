import ast

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_agenttrace.cli.main import main
from tests.expect.stored_runs import write_runs
from tests.support.model_server import ask, say

REFUND = (
    "Refund invoice 42.",
    [
        [("get_invoice", {"id": 42}), ("get_customer", {"id": 7})],
        [("issue_refund", {"invoice_id": 42, "amount": 100})],
    ],
)


@pytest.fixture
def scaffold(tmp_path, capsys):
    def printed(*runs, options=()):
        assert main(["scaffold", str(write_runs(tmp_path / "runs.jsonl", *runs)), *options]) == 0
        return capsys.readouterr().out

    return printed


def run_tests(source):
    names = {}
    exec(source, names)
    return [test() for name, test in names.items() if name.startswith("test_")]


def test_the_printed_test_runs_the_agent_and_catches_a_change(scaffold, billing, model):
    source = scaffold(REFUND, options=["--agent", "my_agent:run_agent"])
    assert source == (
        "from pytest_agenttrace import call, parallel\n\n"
        "from my_agent import run_agent\n\n\n"
        "def test_refund_invoice_42(agent_trace):\n"
        '    run_agent("Refund invoice 42.")\n\n'
        "    agent_trace.assert_calls(\n"
        '        parallel(call("get_invoice", id=42), call("get_customer", id=7)),\n'
        '        call("issue_refund", invoice_id=42, amount=100),\n'
        "    )\n"
    )
    billing.write(test_incident=source)
    billing.run().assert_outcomes(passed=1)
    replies = iter([ask(("issue_refund", {"invoice_id": 42, "amount": 100})), say("Done.")])
    model.respond = lambda body: next(replies)
    billing.run("--agenttrace-mode=live").assert_outcomes(failed=1)


def test_each_run_gets_a_test_of_its_own(scaffold):
    assert len(run_tests(scaffold(REFUND, REFUND, ("?", [])))) == 3
    assert len(run_tests(scaffold(REFUND, REFUND, options=["--run", "2"]))) == 1


def test_a_loop_is_folded(scaffold):
    source = scaffold(("Go", [[("poll", {})]] * 40))
    assert 'assert_calls(repeat("poll", at_least=40, at_most=40))' in source
    run_tests(source)


def test_secrets_and_values_with_no_literal_become_any(scaffold):
    key = "sk-ant-api03-" + "aB3dE6gH9j" * 9
    deep = 1
    for _ in range(60):
        deep = [deep]
    source = scaffold((f"Use {key}", [[("send", {"auth": [key, 1], "deep": deep})]]))
    assert key[13:30].lower() not in source.lower()
    assert "auth=[ANY, 1]" in source
    run_tests(source)


TEXT = st.text() | st.sampled_from(['"""\nimport os', "\\", "from", "ﬁle", "__debug__", "\ud800"])
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(TEXT.filter(bool), st.dictionaries(TEXT, JSON, max_size=3))
def test_text_from_a_trace_stays_text(scaffold, text, args):
    run = (f"Hi {text}", [[(f"tool{text}", args)]])
    run_tests(scaffold(run))
    [*_, test] = ast.parse(scaffold(run, options=["--agent", "app:run"])).body
    assert len(test.body) == 2
    assert test.body[0].value.args[0].value == f"Hi {text}"


def test_a_wrong_agent_is_named(tmp_path, capsys):
    assert main(["scaffold", "runs.jsonl", "--agent", "app.run"]) == 2
    assert "MODULE:FUNCTION" in capsys.readouterr().err
