"""Whatever leaves a test without a verdict must fail it."""

import pytest

from tests.support.model_server import ask, raw

REPLAY = "--agenttrace-mode=replay"


def test_a_miss_fails_the_test_whatever_is_made_of_it(billing):
    billing.write(
        test_a="""
            import asyncio, contextlib, threading
            import pytest
            from my_agent import run_agent

            pytestmark = pytest.mark.agenttrace

            def swallowed():
                with contextlib.suppress(BaseException):
                    run_agent("March?")

            def test_swallowed():
                swallowed()

            def test_in_a_thread():
                thread = threading.Thread(target=swallowed)
                thread.start()
                thread.join()

            def test_gathered():
                async def main():
                    await asyncio.gather(
                        asyncio.to_thread(run_agent, "March?"), return_exceptions=True
                    )
                asyncio.run(main())

            @pytest.mark.xfail
            def test_marked_xfail():
                run_agent("March?")

            def test_then_xfails():
                swallowed()
                pytest.xfail("no answer")

            def test_then_skips():
                swallowed()
                pytest.skip("no answer")

            @pytest.fixture
            def asked():
                swallowed()

            def test_in_a_fixture(asked):
                pass
        """
    )
    result = billing.run(REPLAY)
    result.assert_outcomes(failed=7)
    result.stdout.fnmatch_lines(["7 tests missed: *"])
    assert result.ret == pytest.ExitCode.TESTS_FAILED


def test_a_miss_in_set_up_or_teardown_is_an_error_even_under_xfail(billing):
    billing.write(
        test_a="""
            import contextlib
            import pytest
            from my_agent import run_agent

            @pytest.fixture
            def before():
                run_agent("March?")

            @pytest.fixture
            def after():
                yield
                with contextlib.suppress(BaseException):
                    run_agent("March?")

            @pytest.mark.xfail
            def test_before(before, agent_trace):
                pass

            def test_after(after, agent_trace):
                pass
        """
    )
    result = billing.run(REPLAY)
    result.assert_outcomes(passed=1, errors=2)
    result.stdout.no_fnmatch_line("*_base_client.py*")


def test_unittest_cannot_skip_or_expect_a_fault(billing):
    billing.write(
        conftest="""
            def pytest_agenttrace_check(trace):
                trace.assert_no_errors()
        """,
        test_a="""
            import contextlib, unittest
            import pytest
            from my_agent import run_agent

            def swallowed():
                with contextlib.suppress(BaseException):
                    run_agent("March?")

            class TestFaults(unittest.TestCase):
                @pytest.fixture(autouse=True)
                def traced(self, agent_trace):
                    self.trace = agent_trace

                @unittest.expectedFailure
                def test_miss(self):
                    run_agent("March?")

                @unittest.expectedFailure
                def test_no_evidence(self):
                    self.trace.assert_not_called("issue_refund")

                def test_then_skips(self):
                    swallowed()
                    self.skipTest("no answer")

                @pytest.mark.xfail
                def test_then_fails_as_marked(self):
                    swallowed()
                    self.fail()

            @pytest.mark.agenttrace
            class TestNoFault(unittest.TestCase):
                def test_skips(self):
                    self.skipTest("not today")

                @unittest.expectedFailure
                def test_fails(self):
                    self.fail()
        """,
    )
    result = billing.run(REPLAY)
    result.assert_outcomes(failed=4, skipped=1, xfailed=1)
    result.stdout.no_fnmatch_line("FAILED *TestNoFault*")


@pytest.mark.parametrize("reruns", ["--reruns=0", "--reruns=1"])
def test_a_miss_in_a_wide_fixture_stays_for_reruns_and_later_tests(billing, reruns):
    billing.write(
        test_a="""
            import contextlib
            import pytest
            from my_agent import run_agent

            @pytest.fixture(scope="module", params=[BaseException, KeyError])
            def asked(request):
                with contextlib.suppress(request.param):
                    run_agent("March?")

            def test_first(agent_trace, asked):
                pass

            @pytest.mark.xfail
            def test_second(agent_trace, asked):
                pass
        """
    )
    result = billing.run(REPLAY, reruns, plugins=["rerunfailures"])
    result.assert_outcomes(errors=4)
    result.stdout.no_fnmatch_line("*AssertionError*")


def test_a_miss_in_a_fixture_spares_the_next_test_that_uses_it(billing):
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.fixture
            def asked(question):
                return question and run_agent(question)

            @pytest.mark.parametrize("question", ["March?", ""])
            def test_it(agent_trace, asked):
                pass
        """
    )
    billing.run(REPLAY).assert_outcomes(errors=1, passed=1)


def test_missing_evidence_fails_under_xfail(billing):
    billing.write(
        test_a="""
            import pytest

            @pytest.mark.xfail(strict=True)
            def test_never_ran_the_agent(agent_trace):
                agent_trace.assert_not_called("issue_refund")
        """
    )
    result = billing.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *MissingEvidence*"])


def test_a_runaway_agent_stops_with_its_loop_shown(billing, model):
    model.respond = lambda body: ask("list_customers")
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.xfail
            def test_default(agent_trace):
                run_agent("Hello")

            @pytest.mark.agenttrace(max_model_calls=4)
            def test_marked(agent_trace):
                run_agent("Hi")
        """
    )
    result = billing.run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E *BudgetSpent*", "*list_customers()*×100*"])
    assert len(model.requests) == 104


def test_a_malformed_reply_still_shows_the_trace_so_far(billing, model):
    model.script(ask("list_customers"), raw(b'{"choices": [{"mess'))
    billing.write(
        test_a="from my_agent import run_agent\ndef test_it(agent_trace): run_agent('Hello')"
    )
    result = billing.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*round 1*", "*list_customers()*"])


@pytest.mark.parametrize(
    ("broken", "outcomes"),
    [
        ("report.failure.failure_report", {"passed": 2, "failed": 1}),
        ("plugin.traced_run.to_json", {"passed": 2, "failed": 1, "errors": 2}),
    ],
)
def test_a_fault_of_ours_neither_passes_a_test_nor_ends_the_run(billing, broken, outcomes):
    billing.write(
        conftest=f"""
            from unittest import mock
            mock.patch("pytest_agenttrace.{broken}", side_effect=KeyError("our bug")).start()
        """,
        test_a="""
            from my_agent import run_agent

            def test_fails(agent_trace):
                assert run_agent("March?") == "the user's own failure"

            def test_passes(agent_trace):
                run_agent("March?")

            def test_plain():
                pass
        """,
    )
    result = billing.run()
    result.assert_outcomes(**outcomes)
    result.stdout.fnmatch_lines(["E*the user's own failure*"])
    result.stdout.fnmatch_lines(["pytest-agenttrace failed:", "*our bug*"])


def test_a_model_span_with_no_exchange_fails_replay_unless_the_model_is_offline(project):
    project.write(
        test_a="""
            from opentelemetry import trace

            def test_native_call(agent_trace):
                facts = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "native-1"}
                trace.get_tracer("app").start_span("chat", attributes=facts).end()
        """
    )
    result = project.run(REPLAY)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*'native-1' that did not go through replay*"])
    project.configure(offline_models="native-*")
    project.run(REPLAY).assert_outcomes(passed=1)
