"""Each trial starts afresh, in every kind of test."""

import pytest

LIVE = "--agenttrace-mode=live"
HEAD = """
        import functools, time, unittest
        import pytest
        from my_agent import run_agent
        from pytest_agenttrace import capture

        pytestmark = pytest.mark.agenttrace(trials=3)
        RUNS = []

        def ask():
            RUNS.append(run_agent("Which invoices fell due in March?"))
"""


def test_function_fixtures_and_self_are_fresh_and_wider_ones_are_kept(billing, model):
    billing.write(
        test_a=HEAD
        + """
        def note(word):
            with open("log", "a") as log:
                print(word, file=log)

        @pytest.fixture(scope="module")
        def wide():
            note("wide")
            yield
            note("/wide")

        @pytest.fixture
        def narrow(wide):
            note("narrow")
            yield []
            note("/narrow")

        class TestPlain:
            def test_it(self, narrow, tmp_path, agent_trace, record_property):
                assert (narrow, list(tmp_path.iterdir()), vars(self)) == ([], [], {})
                record_property("once", 1)
                narrow.append(1)
                (tmp_path / "file").touch()
                self.used = True
                ask()
                agent_trace.assert_calls("search_invoices")

        class TestUnit(unittest.TestCase):
            def setUp(self):
                assert not hasattr(self, "used")
                self.used = True

            def test_it(self):
                ask()

        class TestAsyncUnit(unittest.IsolatedAsyncioTestCase):
            async def test_it(self):
                ask()

        class TestAsync:
            @pytest.mark.asyncio
            async def test_asyncio(self):
                assert vars(self) == {}
                self.used = True
                ask()

            @pytest.fixture
            def anyio_backend(self):
                return "asyncio"

            @pytest.mark.anyio
            async def test_anyio(self):
                assert vars(self) == {}
                self.used = True
                ask()
        """,
        test_b="def test_next(): assert open('log').read().endswith('/wide\\n')",
    )
    result = billing.run(LIVE, "--junitxml=junit.xml", plugins=["asyncio", "anyio"])
    result.assert_outcomes(passed=6)
    assert len(model.requests) == 5 * 3 * 2
    log = (billing.path / "log").read_text().split()
    assert log == ["wide", *["narrow", "/narrow"] * 3, "/wide"]
    assert (billing.path / "junit.xml").read_text().count('name="once"') == 1


def test_nothing_in_a_middle_trial_is_lost(billing):
    billing.write(
        test_a=HEAD
        + """
        @pytest.fixture(autouse=True)
        def forget(request, last=[None]):
            if last[0] is not request.node:
                RUNS.clear()
            last[0] = request.node

        class TestUnit(unittest.TestCase):
            def test_unit(self):
                ask()
                self.assertNotEqual(len(RUNS), 2)

        @pytest.mark.asyncio
        async def test_async():
            ask()
            assert len(RUNS) != 2

        def test_skip():
            ask()
            if len(RUNS) == 2:
                pytest.skip("rate limit")

        def test_cached(answer=functools.cache(ask)):
            answer()

        @pytest.fixture
        def leaky():
            yield
            assert len(RUNS) != 2

        def test_teardown(leaky):
            ask()

        @pytest.mark.timeout(600)
        def test_each_trial_has_a_timer():
            import signal
            ask()
            assert signal.getitimer(signal.ITIMER_REAL)[0] and len(RUNS) != 1

        @pytest.fixture(scope="module")
        def wide():
            yield
            raise RuntimeError("wide teardown")

        def test_wide(wide):
            ask()
        """
    )
    result = billing.run(LIVE, plugins=["asyncio", "timeout"])
    result.assert_outcomes(failed=5, passed=2, errors=2)
    assert result.stdout.str().count("\n  Fail (flaky): 2 of 3") == 4
    for message in ("A trial was skipped", "passed without calling the model", "wide teardown"):
        assert message in result.stdout.str()
    assert "INTERNALERROR" not in result.stdout.str()


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
def test_a_failed_subtest_ends_the_trials(billing, model):
    billing.write(
        test_a=HEAD
        + """
        def test_it(subtests):
            ask()
            with subtests.test():
                assert len(RUNS) != 2
        """
    )
    assert billing.run().ret == pytest.ExitCode.TESTS_FAILED
    assert len(model.requests) == 4
    assert billing.stored() == {}


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
def test_a_skipped_subtest_leaves_the_test_to_be_tried_recorded_and_mutated(billing):
    billing.write(
        test_a=HEAD
        + """
        def test_it(subtests):
            ask()
            with subtests.test():
                pytest.skip("not yet")
        """
    )
    billing.run().stdout.fnmatch_lines(["  Pass: 3 of 3 trials passed"])
    mutated = billing.run("--agenttrace-mutate")
    assert mutated.ret == pytest.ExitCode.OK
    mutated.stdout.fnmatch_lines(["* mutants in 1 test: 0 caught, *"])


def test_a_test_that_slips_past_its_trials_does_not_pass_on_one_run(billing):
    billing.write(
        conftest="""
            import pytest
            from _pytest import runner

            @pytest.hookimpl(tryfirst=True)
            def pytest_runtest_protocol(item, nextitem):
                if item.name == "test_run_by_another_plugin":
                    return runner.pytest_runtest_protocol(item, nextitem)
        """,
        test_a="""
            import pytest_agenttrace
            from my_agent import run_agent

            def test_plain():
                pass

            def test_run_by_another_plugin(agent_trace):
                run_agent("March?")

            def test_fixture_fetched_late(request):
                request.getfixturevalue("agent_trace")
                run_agent("March?")

            def test_capture_loaded_late():
                with pytest_agenttrace.capture("late"):
                    run_agent("March?")
        """,
    )
    result = billing.run(LIVE, "--agenttrace-trials=2")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["E *UsageError: This test was to have trials, but ran once*"] * 3)


def test_one_shared_run_never_counts_as_many_trials(billing, model):
    billing.write(
        test_a=HEAD.replace("pytestmark =", "marked =")
        + """
        @pytest.fixture(scope="module")
        def shared():
            with capture("shared") as trace:
                ask()
            return trace

        @pytest.fixture
        def own():
            with capture("own") as trace:
                ask()
            return trace

        def test_by_option(shared):
            shared.assert_called("search_invoices")

        @marked
        def test_by_marker(shared):
            shared.assert_called("search_invoices")

        @marked
        def test_idle():
            pass

        def test_own(own):
            own.assert_called("search_invoices")
        """
    )
    result = billing.run(LIVE, "--agenttrace-trials=2")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(
        [
            "*called no model that they could repeat*",
            "test_a.py::test_own",
            "  Pass: 2 of 2 trials passed",
            "3 tests ran once: no run of the agent to repeat.",
        ]
    )
    assert len(model.requests) == 2 + 4


@pytest.mark.parametrize("stop", ["raise KeyboardInterrupt", "pytest.skip()"])
def test_trials_that_were_stopped_leave_none_to_replay(billing, model, stop):
    billing.write(
        test_a=HEAD
        + f"""
        def test_it():
            ask()
            if len(RUNS) == 2:
                {stop}
        """
    )
    for runs in (1, 2):
        assert billing.run().ret != pytest.ExitCode.OK
        assert (len(model.requests), billing.stored()) == (4 * runs, {})


def test_a_wider_fixtures_teardown_is_recorded_and_replayed_as_without_trials(billing, model):
    billing.write(
        test_a=HEAD
        + """
        @pytest.fixture(scope="module")
        def wide():
            yield
            run_agent("Which invoices fell due in March? Goodbye.")

        def test_it(wide):
            ask()
        """
    )
    first = billing.run()
    first.assert_outcomes(passed=1)
    stored = billing.stored()
    for mode in ("replay", "auto"):
        billing.run(f"--agenttrace-mode={mode}").assert_outcomes(passed=1)
    assert (len(model.requests), billing.stored()) == (3 * 2 + 2, stored)
    first.stdout.fnmatch_lines(["*8 sent*"])


def test_a_wider_fixtures_teardown_cannot_swallow_a_spent_budget(billing, model):
    billing.configure(max_live_calls=6)
    billing.write(
        test_a=HEAD
        + """
        @pytest.fixture(scope="module")
        def wide():
            yield
            try:
                ask()
            except BaseException:
                pass

        def test_it(wide):
            ask()
        """
    )
    result = billing.run()
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*BudgetSpent*"])
    assert (len(model.requests), billing.stored()) == (6, {})


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
def test_an_xfailed_subtest_is_a_failed_trial(billing):
    billing.write(
        test_a=HEAD
        + """
        def test_by_call(subtests):
            ask()
            with subtests.test():
                if len(RUNS) == 2:
                    pytest.xfail("known")

        @pytest.mark.xfail
        def test_by_marker(subtests):
            ask()
            with subtests.test():
                assert len(RUNS) != 5
        """
    )
    result = billing.run(LIVE, "-rxXp")
    assert result.stdout.str().count("\n  Fail (flaky): 2 of 3") == 2
    assert result.ret == pytest.ExitCode.OK
    result.stdout.no_re_match_line("(PASSED|XPASS) ")


def test_a_stub_that_has_ended_lets_no_side_effect_into_a_wider_teardown(billing):
    billing.configure(side_effect_tools="issue_refund")
    billing.write(
        test_a=HEAD
        + """
        from my_agent import TOOLS

        @pytest.fixture(scope="module")
        def wide():
            yield
            run_agent("Refund invoice 42.")

        def test_it(wide, agent_tools):
            agent_tools.watch(TOOLS)
            agent_tools.stub("issue_refund", {})
            ask()
        """
    )
    result = billing.run(LIVE)
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*SideEffectBlocked*"])
