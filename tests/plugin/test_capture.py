import pytest

from pytest_agenttrace import UsageError, capture

SHARED = """
    import os
    import pytest
    from my_agent import TOOLS, run_agent
    from pytest_agenttrace import call, capture

    @pytest.fixture(scope="{scope}")
    def refund():
        with capture("refund") as trace:
            trace.tools.watch(TOOLS)
            trace.tools.stub("issue_refund", {{"refunded": 1}})
            run_agent("Refund it")
            {inside}
        {outside}

    @pytest.mark.parametrize("n", range(4))
    def test_refunds(refund, n):
        refund.assert_called(call("issue_refund").returning({{"refunded": 1}}))
        assert str(n) != os.environ.get("BREAK")

    def test_own_run_is_apart(agent_trace, refund):
        run_agent("Hello")
        agent_trace.assert_calls()
        assert len(refund.model_calls) == 3
"""
RETURNING = SHARED.format(scope="module", inside="", outside="return trace")


@pytest.mark.parametrize(
    ("test", "mode"),
    [
        (RETURNING, "auto"),
        (SHARED.format(scope="session", inside="yield trace", outside=""), "record"),
    ],
    ids=["returned", "yielded-inside"],
)
def test_a_capture_is_recorded_once_however_many_workers_need_it(billing, model, test, mode):
    billing.write(test_a=test)
    billing.run("-n", "2", f"--agenttrace-mode={mode}").assert_outcomes(passed=5)
    assert len(model.requests) == 4
    assert {"test_a/capture.refund.json", "test_a/capture.refund.trace.json"} < {*billing.stored()}
    replayed = billing.run("--agenttrace-mode=replay", "-k", "apart")
    replayed.assert_outcomes(passed=1)
    replayed.stdout.fnmatch_lines(["Model calls: 4 replayed, 0 sent*"])


def test_one_failing_test_keeps_the_capture_from_being_saved_and_shows_it(billing, model):
    billing.write(test_a=RETURNING)
    result = billing.run("-k", "refunds", env={"BREAK": "1"})
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*issue_refund(invoice_id=42, amount=100)*"])
    assert billing.stored() == {}

    billing.run("-k", "refunds").assert_outcomes(passed=4)
    assert "test_a/capture.refund.json" in billing.stored()
    assert len(model.requests) == 3


def test_suite_wide_rules_see_a_capture(billing):
    billing.write(
        test_a=RETURNING,
        conftest="def pytest_agenttrace_check(trace): trace.assert_not_called('issue_refund')",
    )
    billing.run().assert_outcomes(failed=5)


def test_each_parameter_of_a_fixture_and_each_capture_in_a_test_has_its_own_cassette(billing):
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent
            from pytest_agenttrace import capture

            @pytest.fixture(scope="module", params=["march", "hello"])
            def question(request):
                return request.param.title()

            @pytest.fixture(scope="module")
            def run(question):
                with capture("run") as trace:
                    run_agent(question)
                return trace

            def test_input(run, question):
                assert run.input == question

            def test_two():
                with capture("one") as one:
                    run_agent("March?")
                with capture("two") as two:
                    run_agent("Hi")
                assert (one.tool_names, two.tool_names) == (["search_invoices"], [])
        """
    )
    billing.run().assert_outcomes(passed=3)
    assert len([name for name in billing.stored() if ".trace." not in name]) == 4
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=3)


def test_a_wide_fixtures_model_calls_replay_and_stay_out_of_the_tests_trace(billing, model):
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.fixture(scope="session")
            def warmed_up():
                return run_agent("March?")

            @pytest.mark.parametrize("n", [1, 2])
            def test_hello(warmed_up, agent_trace, n):
                run_agent(f"Hello {n}")
                agent_trace.assert_calls()
        """
    )
    billing.run().assert_outcomes(passed=2)
    billing.run("--agenttrace-mode=replay", "-k", "2").assert_outcomes(passed=1)
    assert len(model.requests) == 4


def test_two_captures_cannot_share_a_name(billing):
    billing.write(
        test_a="""
            from pytest_agenttrace import capture

            def test_twice():
                for _ in range(2):
                    with capture("run"):
                        pass
        """
    )
    billing.run().stdout.fnmatch_lines(["E*Two captures here are named 'run'*"])


def test_a_capture_needs_a_name():
    with pytest.raises(UsageError, match="needs a name"), capture(""):
        pass


LATE = """
    import contextlib
    import pytest
    from my_agent import run_agent
    from pytest_agenttrace import capture

    @pytest.fixture(scope="module")
    def march():
        with capture("march") as trace, contextlib.suppress(BaseException):
            run_agent("March?")
        return trace

    def test_first(request):
        request.getfixturevalue("march")

    def test_second(request):
        request.getfixturevalue("march"){check}
"""


def test_a_capture_that_is_fetched_late_brings_its_miss_to_each_test_and_rerun(billing):
    billing.write(test_a=LATE.format(check=""))
    result = billing.run("--agenttrace-mode=replay", "--reruns=1", plugins=["rerunfailures"])
    result.assert_outcomes(failed=2)


def test_a_capture_is_not_saved_if_a_test_that_fetched_it_late_fails(billing):
    billing.write(test_a=LATE.format(check='.assert_called("issue_refund")'))
    billing.run().assert_outcomes(passed=1, failed=1)
    assert billing.stored() == {}


def test_a_tests_stubs_hold_inside_its_captures(billing):
    billing.configure(side_effect_tools="issue_refund")
    billing.write(
        test_a="""
            from my_agent import TOOLS, run_agent
            from pytest_agenttrace import capture

            def test_bypassed(agent_tools):
                agent_tools.watch(dict(TOOLS))
                agent_tools.stub("search_invoices", [])
                with capture("march"):
                    run_agent("March?")

            def test_watched_again(agent_tools):
                agent_tools.watch(TOOLS)
                agent_tools.stub("get_customer", {"name": "Stub"})
                agent_tools.stub("issue_refund", {"refunded": 0})
                with capture("refund") as trace:
                    trace.tools.watch(TOOLS)
                    run_agent("Refund invoice 42.")
                assert [c.result for c in trace.calls[1:]] == [{"name": "Stub"}, {"refunded": 0}]
        """
    )
    result = billing.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["E *The stub for 'search_invoices' was bypassed*"])
