import json
import textwrap

import pytest

from tests.support.model_server import http_error, say
from tests.support.scripted_billing import reply_like_a_billing_model

MUTATE = "--agenttrace-mutate"
JUDGE = "--agenttrace-judge=openai/judge"
IMPORTS = """
import pytest
from my_agent import run_agent
from pytest_agenttrace import call, capture
"""
MARCH = 'call("search_invoices", start="2026-03-01", end="2026-03-31", limit=10)'


def record(project, tests, *args):
    project.write(test_it=IMPORTS + textwrap.dedent(tests))
    assert project.run(*args).ret == pytest.ExitCode.OK


def section(result):
    lines = result.stdout.lines
    start = next(n for n, line in enumerate(lines) if "= agenttrace mutants =" in line) + 1
    return lines[start : next(n for n in range(start, len(lines)) if lines[n].startswith("=="))]


def test_pasting_the_suggestions_catches_every_survivor(billing, model):
    weak = 'def test_refund(agent_trace):\n    assert "refunded" in run_agent("Refund it")\n'
    record(billing, weak)
    stored, sent = billing.stored(), len(model.requests)

    result = billing.run(MUTATE, env={"AGENTTRACE_MODE": "record"})
    result.assert_outcomes(passed=1)
    assert section(result)[-1] == "18 mutants in 1 test: 0 caught, 18 survived"
    assert (billing.stored(), len(model.requests)) == (stored, sent)

    record(billing, weak + "\n".join(line for line in section(result) if line.startswith("    ")))
    assert section(billing.run(MUTATE)) == ["18 mutants in 1 test: 18 caught, 0 survived"]


def test_survivors_are_listed_by_test_and_by_shared_capture_also_under_xdist(billing):
    record(
        billing,
        f"""
        @pytest.fixture(scope="module")
        def march():
            with capture("march") as trace:
                run_agent("March?")
            return trace

        def test_start(march):
            assert [each.args["start"] for each in march.calls] == ["2026-03-01"]

        def test_end(march):
            march.assert_called(call("search_invoices", end="2026-03-31", limit=int))

        def test_loose(agent_trace):
            run_agent("March?")
            agent_trace.assert_called({MARCH})

        def test_hello(agent_trace):
            run_agent("Hello")

        @pytest.mark.xfail
        def test_cannot_fail(agent_trace):
            run_agent("March?")
        """,
    )
    expected = [
        "test_it.py, all tests of capture.march",
        "  survived: search_invoices with limit=10 → 11",
        '    trace.assert_called(call("search_invoices", start="2026-03-01", limit=10), times=1)',
        "",
        "test_it.py::test_loose",
        "  survived: search_invoices made 10 times",
        '    agent_trace.assert_called("search_invoices", times=1)',
        "",
        "No tool call to mutate in 1 passing test",
        "18 mutants in 3 tests: 16 caught, 2 survived",
    ]
    for more in ([], ["-n2"]):
        result = billing.run(MUTATE, *more)
        result.assert_outcomes(passed=4, xpassed=1)
        assert section(result) == expected


def test_a_failure_that_is_not_the_mutants_doing_is_no_catch(billing):
    record(
        billing,
        """
        runs = {"once": 0, "thrice": 0}

        @pytest.mark.parametrize("name, most", [("once", 1), ("thrice", 3)])
        def test_wears_out(agent_trace, name, most):
            run_agent("March?")
            runs[name] += 1
            assert runs[name] <= most

        def test_feeds_the_trace_back(agent_trace):
            run_agent("March?")
            run_agent(f"Hello, {len(agent_trace.calls)}")

        def test_skips(agent_trace):
            run_agent("March?")
            if not agent_trace.calls:
                pytest.skip()
        """,
    )
    result = billing.run(MUTATE)

    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        [
            "*::test_feeds_the_trace_back",
            "  undecided: search_invoices dropped",
            "*::test_skips",
            "  survived: search_invoices dropped",
            "Not mutated, as it does not pass when run again: *test_wears_out?once-1?",
            "Not mutated, as it does not pass when run again: *test_wears_out?thrice-3?",
            "18 mutants in 2 tests: 0 caught, 16 survived, 2 undecided",
        ]
    )


def test_turns_hooks_and_unittest_catch_mutants_and_wide_fixtures_are_torn_down(billing):
    billing.write(
        conftest="""
            import pytest

            def pytest_agenttrace_check(trace):
                trace.assert_no_loops()

            @pytest.fixture(scope="module", autouse=True)
            def one_at_a_time(request):
                lock = request.config.rootpath / "lock"
                lock.mkdir()
                yield
                lock.rmdir()
        """,
        test_later="def test_later(request): assert (request.config.rootpath / 'lock').exists()",
    )
    record(
        billing,
        f"""
        import unittest

        def test_between_runs(agent_trace):
            run_agent("Hello")
            agent_trace.assert_calls()
            run_agent("March?")
            agent_trace.turns[1].assert_called({MARCH})

        class TestOld(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def traced(self, agent_trace):
                self.trace = agent_trace

            def test_march(self):
                run_agent("March?")
                self.trace.assert_called({MARCH})
        """,
    )
    result = billing.run(MUTATE, "--pdb")

    result.assert_outcomes(passed=3)
    assert section(result) == ["18 mutants in 2 tests: 18 caught, 0 survived"]
    assert not (billing.path / "lock").exists()


@pytest.mark.parametrize("plugin", ["asyncio", "anyio"])
def test_async_tests_and_subtests_are_mutated_and_reported_once(billing, plugin):
    billing.write(
        test_it=f"""
            import asyncio
            import pytest
            from my_agent import run_agent
            from pytest_agenttrace import call

            @pytest.fixture(scope="module")
            def anyio_backend():
                return "asyncio"

            @pytest.mark.{plugin}
            async def test_march(agent_trace, subtests):
                await asyncio.to_thread(run_agent, "March?")
                with subtests.test():
                    agent_trace.assert_calls({MARCH})
        """
    )
    plain = billing.run("-v", plugins=[plugin])
    result = billing.run("-v", MUTATE, plugins=[plugin])

    assert section(result) == ["9 mutants in 1 test: 9 caught, 0 survived"]
    assert (result.ret, result.parseoutcomes()) == (pytest.ExitCode.OK, plain.parseoutcomes())


def test_a_wide_fixture_that_calls_the_model_as_it_ends_replays_too(billing, model):
    record(
        billing,
        """
        @pytest.fixture(scope="module")
        def farewell():
            yield
            run_agent("Hello")

        def test_march(agent_trace, farewell):
            run_agent("March?")
        """,
    )
    model.requests.clear()
    result = billing.run(MUTATE)

    assert model.requests == []
    assert " mutants in 1 test: " in section(result)[-1]


def test_a_test_with_no_cassette_fails_and_calls_no_model(billing, model):
    billing.write(test_it=IMPORTS + 'def test_new(agent_trace): run_agent("March?")')

    billing.run(MUTATE).assert_outcomes(failed=1)
    assert (model.requests, billing.stored()) == ([], {})


@pytest.mark.parametrize("other", ["--agenttrace-mode=live", "--agenttrace-update"])
def test_options_that_send_or_write_are_refused(project, other):
    result = project.run(MUTATE, other)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*cannot go with {other}."])


class TestJudged:
    @pytest.fixture(autouse=True)
    def judged(self, billing, model):
        """Under the strict rubric alone, this judge minds a run with no call."""
        self.asked, self.is_down = [], False

        def respond(body):
            if body["model"] == "scripted":
                return reply_like_a_billing_model(body)
            self.asked.append(text := json.dumps(body["messages"]))
            score = 2 if "STRICT" in text and "No tool was called" in text else 5
            verdict = say(json.dumps({"reasoning": "So it is.", "score": score}))
            return http_error(400, "Down.") if self.is_down else verdict

        model.respond = respond
        tests = """
            @pytest.mark.parametrize("rubric", [None, "5: fine", "5: STRICT"])
            def test_march(agent_trace, agent_judge, rubric):
                run_agent("March?")
                agent_trace.assert_called("search_invoices")
                agent_judge.using(max_chars=9_000).assert_score(agent_trace, rubric)
        """
        record(billing, tests, JUDGE)
        self.asked.clear()

    def test_the_judge_is_not_asked_and_gets_no_credit(self, billing):
        lines = section(billing.run(MUTATE, JUDGE))

        assert lines[0].endswith("(its judge was not asked)")
        assert lines[-1] == "27 mutants in 3 tests: 6 caught, 21 survived"
        assert self.asked == []

    def test_leniency_is_measured_live_with_each_tests_rubric_and_nothing_is_stored(self, billing):
        stored = billing.stored()
        result = billing.run("--agenttrace-mutate-judge", JUDGE)

        result.assert_outcomes(passed=3)
        assert section(result)[-3:] == [
            "test_it.py::test_march[5: fine]",
            "  passed without search_invoices: 5: fine (5/5 from openai/judge)",
            "Judge leniency: 1 of 3 verdicts still passed with the grounding call removed; "
            "1 more would have, but for the grounding facts",
        ]
        assert ["No tool was called" in text for text in self.asked] == [True] * 3
        result.stdout.fnmatch_lines(["Model calls: *, 3 sent (replay mode)"])
        assert billing.stored() == stored

        self.is_down = True
        last = section(billing.run("--agenttrace-mutate-judge", JUDGE))[-1]
        assert last == "Judge leniency: not measured; 3 got no verdict"
