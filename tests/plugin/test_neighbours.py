"""The plugin beside other plugins, and in suites that have no use for it."""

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
