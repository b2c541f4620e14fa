"""The plugin beside other plugins, and in suites that have no use for it."""

import sys

import pytest

import pytest_agenttrace
from tests.support.model_server import ask, say


def test_a_suite_without_agent_tests_loads_nothing_and_prints_nothing(project):
    project.write(
        test_a="""
            import sys

            def test_plain():
                heavy = ["opentelemetry", "deepdiff", "orjson", "pydantic", "vcr", "duckdb"]
                heavy += ["httpx", "pytest_agenttrace.replay", "pytest_agenttrace.trace"]
                assert [name for name in heavy if name in sys.modules] == []
        """
    )
    only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "true"}
    result = project.run_fresh("-p", "agenttrace", "-q", env=only_ours)
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*agenttrace*")
    assert not (project.path / ".agenttrace").exists()


def test_our_modules_are_not_compiled_again_and_a_second_run_in_one_process_is_quiet(project):
    project.write(
        test_a="""
            import sys

            def test_plain(agent_trace):
                ours = [m for name, m in sys.modules.items() if "pytest_agenttrace.plugin." in name]
                assert {type(module.__loader__).__name__ for module in ours} == {"SourceFileLoader"}
        """
    )
    twice = "import pytest; raise SystemExit(sum(pytest.main(['-q']) for _ in range(2)))"
    result = project.execute(sys.executable, "-c", twice)
    assert result.ret == 0
    result.stdout.no_fnmatch_line("*cannot be rewritten*agenttrace*")


def test_an_untraced_test_beside_a_traced_one_reaches_its_model(billing, model):
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_traced(agent_trace):
                assert agent_trace is not None

            def test_untraced():
                assert run_agent("Hello")
        """
    )
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=2)
    assert len(model.requests) == 1


@pytest.mark.parametrize("plugin", ["asyncio", "anyio"])
def test_async_tests_each_get_their_own_trace(billing, plugin):
    billing.write(
        test_a=f"""
            import asyncio
            import pytest
            from my_agent import run_agent

            @pytest.fixture(scope="module")
            def anyio_backend():
                return "asyncio"

            @pytest.mark.{plugin}
            @pytest.mark.parametrize("question, calls", [("March?", 1), ("Refund it", 3)])
            async def test_asks(agent_trace, question, calls):
                await asyncio.to_thread(run_agent, question)
                assert len(agent_trace.calls) == calls
        """
    )
    billing.run(plugins=[plugin]).assert_outcomes(passed=2)
    billing.run("--agenttrace-mode=replay", plugins=[plugin]).assert_outcomes(passed=2)


def test_a_rerun_starts_with_an_empty_trace(billing, model):
    model.script(ask("list_customers"), say("Acme"))
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_flaky(agent_trace):
                run_agent("March?")
                agent_trace.assert_calls("search_invoices")
        """
    )
    result = billing.run("--agenttrace-mode=record", "--reruns=1", plugins=["rerunfailures"])
    assert result.parseoutcomes() == {"passed": 1, "rerun": 1}
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)


def test_unittest_classes_and_fixtures_fetched_late_are_traced(billing):
    billing.write(
        test_a="""
            import unittest
            import pytest
            from my_agent import run_agent

            class TestOld(unittest.TestCase):
                @pytest.fixture(autouse=True)
                def _trace(self, agent_trace):
                    self.trace = agent_trace

                def test_march(self):
                    run_agent("March?")
                    self.assertEqual(self.trace.tool_names, ["search_invoices"])

            def test_late(request):
                trace = request.getfixturevalue("agent_trace")
                run_agent("Hello")
                trace.assert_calls()
        """
    )
    billing.run("--agenttrace-mode=replay").assert_outcomes(failed=2)
    billing.run().assert_outcomes(passed=2)
    assert next(iter(billing.stored())).startswith("test_a/TestOld.test_march")
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=2)


def test_every_public_name_loads():
    for name in pytest_agenttrace.__all__:
        assert getattr(pytest_agenttrace, name).__name__ == name


TWO_TESTS = """
    from my_agent import run_agent

    def test_march(agent_trace):
        run_agent("March?")
        agent_trace.assert_calls("search_invoices")

    def test_refund(agent_trace):
        run_agent("Refund it")
        agent_trace.assert_called("issue_refund", times=1)
"""


def test_random_order_line_coverage_and_timeouts_change_nothing(billing, model):
    billing.write(test_a=TWO_TESTS)
    billing.run().assert_outcomes(passed=2)
    stored, sent = billing.stored(), len(model.requests)

    for seed in (1, 2):
        args = (f"--randomly-seed={seed}", "--cov=my_agent", "--timeout=200")
        result = billing.run(*args, plugins=["randomly", "pytest_cov", "timeout"])
        result.assert_outcomes(passed=2)
        result.stdout.fnmatch_lines(["my_agent.py *%"])
    assert (billing.stored(), len(model.requests)) == (stored, sent)


def test_a_timeout_shows_the_trace_so_far_and_stores_nothing(billing):
    billing.write(
        test_a="""
            import os
            import signal
            from my_agent import TOOLS, run_agent

            def test_hangs(agent_trace, monkeypatch):
                time_is_up = lambda **_: os.kill(os.getpid(), signal.SIGALRM)
                monkeypatch.setitem(TOOLS, "search_invoices", time_is_up)
                run_agent("March?")
        """
    )
    result = billing.run("--timeout=200", plugins=["timeout"])
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*Timeout*", "*search_invoices(start=*"])
    assert billing.stored() == {}


def test_a_failed_subtest_keeps_the_run_from_being_stored(billing):
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_parts(agent_trace, subtests):
                run_agent("March?")
                for tool in ("search_invoices", "list_customers"):
                    with subtests.test(tool):
                        agent_trace.assert_called(tool)
        """
    )
    result = billing.run()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["E*list_customers*", "*search_invoices(start=*"])
    assert billing.stored() == {}


def test_respx_mocks_a_tools_service_while_the_model_replays(billing, model):
    billing.write(
        test_a="""
            import os
            import httpx
            from my_agent import TOOLS, run_agent
            from pytest_agenttrace import call

            LEDGER = "http://127.0.0.1:9/invoices"

            def test_march(agent_trace, respx_mock, monkeypatch):
                respx_mock.get(LEDGER).respond(json={"count": 8})
                respx_mock.post(url__startswith=os.environ["OPENAI_BASE_URL"]).pass_through()
                monkeypatch.setitem(TOOLS, "search_invoices", lambda **_: httpx.get(LEDGER).json())
                run_agent("March?")
                agent_trace.assert_calls(call("search_invoices").returning({"count": 8}))
        """
    )
    for mode in ("auto", "replay"):
        billing.run(f"--agenttrace-mode={mode}", plugins=["respx"]).assert_outcomes(passed=1)
    assert len(model.requests) == 2


def test_pytest_recording_keeps_its_own_tests_and_files(billing, model):
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.vcr
            def test_before():
                assert run_agent("Hello")

            @pytest.mark.vcr
            def test_both(agent_trace):
                run_agent("March?")
                agent_trace.assert_calls("search_invoices")

            @pytest.mark.vcr
            def test_after():
                assert run_agent("Hello again")
        """
    )
    billing.run("--record-mode=once", plugins=["recording"]).assert_outcomes(passed=3)
    stored = billing.stored()
    assert {"test_a/test_after.yaml", "test_a/test_both.json"} <= stored.keys()

    args = ("--agenttrace-mode=replay", "--agenttrace-prune")
    billing.run(*args, plugins=["recording"]).assert_outcomes(passed=3)
    assert (billing.stored(), len(model.requests)) == (stored, 4)
