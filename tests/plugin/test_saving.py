"""Committed files always hold the last passing run."""

import pytest

from tests.support.model_server import ask, http_error, say

TEST = """
    import os
    import pytest
    from my_agent import run_agent

    BREAK = os.environ.get("BREAK")

    @pytest.fixture
    def resource():
        yield
        assert BREAK != "teardown"

    @pytest.mark.xfail(BREAK == "xfail", reason="known", strict=True)
    def test_it(agent_trace, resource, request):
        run_agent(os.environ.get("QUESTION", "March?"))
        assert BREAK not in ("body", "xfail")
        if BREAK == "subtest":
            with request.getfixturevalue("subtests").test():
                assert not BREAK
        if BREAK == "skip":
            pytest.skip()
        if BREAK == "interrupt":
            raise KeyboardInterrupt
"""
CONFTEST = """
    import os

    def pytest_agenttrace_check(trace, item):
        if os.environ.get("BREAK") == "hook":
            trace.assert_not_called("issue_refund")
"""
needs_subtests = pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came in 9")


@pytest.fixture
def recorded(billing):
    billing.write(test_a=TEST, conftest=CONFTEST)
    billing.run().assert_outcomes(passed=1)
    return billing


@pytest.mark.parametrize(
    "where",
    [
        "body",
        "teardown",
        "hook",
        "skip",
        "interrupt",
        pytest.param("subtest", marks=needs_subtests),
    ],
)
def test_a_run_that_does_not_pass_overwrites_nothing_and_is_not_paid_for_twice(
    recorded, model, where
):
    before = recorded.stored()
    result = recorded.run(env={"QUESTION": "Refund it", "BREAK": where})
    assert result.ret != 0 or where == "skip"
    assert recorded.stored() == before

    sent = len(model.requests)
    recorded.run(env={"QUESTION": "Refund it"}).assert_outcomes(passed=1)
    assert len(model.requests) == sent
    assert all(b"issue_refund" in content for content in recorded.stored().values())
    assert recorded.stored() != before


def test_a_rerun_says_that_it_used_the_failing_runs_replies_and_replay_never_does(recorded):
    env = {"QUESTION": "Refund it", "BREAK": "body"}
    recorded.run(env=env)
    again = recorded.run(env=env)
    again.stdout.fnmatch_lines(["*kept from an earlier failing run*", "*3 from earlier failing*"])
    recorded.run(env={"QUESTION": "Refund it", "CI": "1"}).assert_outcomes(failed=1)


def test_an_xfailing_run_saves_its_cassette_but_not_its_baseline(recorded):
    before = recorded.stored()
    env = {"QUESTION": "Refund it", "BREAK": "xfail"}
    recorded.run(env=env).assert_outcomes(xfailed=1)
    recorded.run(env={**env, "CI": "1"}).assert_outcomes(xfailed=1)
    assert recorded.stored()["test_a/test_it.trace.json"] == before["test_a/test_it.trace.json"]


def test_an_outage_under_xfail_loses_no_recording(recorded, model):
    before = recorded.stored()
    model.respond = lambda body: http_error(503)
    recorded.run("--agenttrace-mode=record", env={"BREAK": "xfail"})
    assert recorded.stored() == before


def test_the_summary_names_passing_tests_whose_behaviour_changed(recorded, model):
    model.script(ask("list_customers"), ask("list_customers"), say("Three."))
    result = recorded.run("--agenttrace-mode=record")
    result.stdout.fnmatch_lines(
        ["1 passing test changed: list_customers +2, search_invoices −1", "  test_a.py::test_it"]
    )
    recorded.run().stdout.no_fnmatch_line("*changed*")


def test_only_update_writes_or_changes_a_pinned_baseline(billing, model):
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_it(agent_trace):
                run_agent("March?")
                agent_trace.assert_unchanged()
        """
    )
    first = billing.run()
    first.assert_outcomes(failed=1)
    first.stdout.fnmatch_lines(["E*--agenttrace-update*"])
    billing.run("--agenttrace-update").assert_outcomes(passed=1)
    approved = billing.stored()

    model.script(ask("list_customers"), say("Three."))
    billing.run("--agenttrace-mode=record").assert_outcomes(failed=1)
    assert billing.stored() == approved
    billing.run("--agenttrace-update").assert_outcomes(passed=1)
    assert b"list_customers" in billing.stored()["test_a/test_it.trace.json"]
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)


def test_a_renamed_test_keeps_its_recording_and_its_approved_baseline(billing, model):
    test = """
        from my_agent import run_agent

        def test_old(agent_trace):
            run_agent("March?")
            agent_trace.assert_unchanged()
    """
    billing.write(test_a=test)
    billing.run("--agenttrace-update")
    (billing.path / "test_a.py").unlink()
    billing.write({"moved/test_b.py": test.replace("test_old", "test_new")})

    billing.run("--agenttrace-mode=replay", "--agenttrace-prune").assert_outcomes(passed=1)
    assert list(billing.stored()) == ["test_a/test_old.json", "test_a/test_old.trace.json"]
    billing.run("--agenttrace-prune").assert_outcomes(passed=1)
    assert list(billing.stored()) == [
        "moved/test_b/test_new.json",
        "moved/test_b/test_new.trace.json",
    ]
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)
    assert len(model.requests) == 2
