import json

import pytest

SUITE = """
    import pytest
    from my_agent import TOOLS, run_agent
    from pytest_agenttrace import capture

    @pytest.fixture(scope="module")
    def march():
        with capture("march") as trace:
            trace.tools.watch(TOOLS)
            run_agent("March?")
        return trace

    @pytest.mark.xfail
    def test_wrong_about_march(march):
        march.assert_called("search_invoices", times=2)

    @pytest.mark.parametrize("n", [1, 2])
    def test_march(march, n):
        assert march.output

    def test_refund(agent_trace, agent_tools):
        agent_tools.watch(TOOLS, {"never_offered": lambda: None})
        agent_tools.fail("issue_refund", TimeoutError(), times=1)
        run_agent("Refund it")
        agent_trace.assert_order("get_invoice", "issue_refund")
        agent_trace.assert_not_called("wipe_database")
"""
REPORT = """\
Tool              Success     Error  Optional      Enum
get_customer            1         -
get_invoice             1         -
issue_refund            1         1
list_customers          -         -
never_offered           -         -
search_invoices         1         -       1/1

Never called: list_customers, never_offered
Never failed: get_customer, get_invoice, search_invoices
Called but never asserted on: get_customer, search_invoices
Asserted on but never offered: wipe_database
Transitions seen:
  get_customer → issue_refund     1
  get_invoice → issue_refund      1
  issue_refund → issue_refund     1
Tool coverage: 41.6%, 5 of 12 paths, from 3 passing tests"""


@pytest.fixture
def suite(billing):
    billing.write(test_it=SUITE)
    return billing


def test_pytest_xdist_and_the_command_give_the_same_report(suite):
    assert REPORT in suite.run("--agenttrace-cov").stdout.str()

    under_xdist = suite.run("--agenttrace-cov-fail-under=42", "-n2")
    assert REPORT in under_xdist.stdout.str()
    under_xdist.assert_outcomes(passed=3, xfailed=1)
    assert under_xdist.ret == pytest.ExitCode.TESTS_FAILED
    under_xdist.stdout.fnmatch_lines(["Tool coverage is 41.6% *, below the required 42%."])

    command = suite.command("coverage", "--fail-under=42")
    assert (command.stdout.str(), command.ret) == (REPORT, 1)


def test_shards_add_up_and_need_no_option(suite):
    for group in (1, 2):
        result = suite.run("--splits=2", f"--group={group}", plugins=["pytest-split"])
        result.stdout.no_fnmatch_line("*overage*")

    command = suite.command("coverage", "--json", "--fail-under=41")
    figures = json.loads(command.stdout.str())
    assert (command.ret, figures["covered_paths"], figures["passing_tests"]) == (0, 5, 3)
    assert figures["tools"][-1]["succeeded"] == 1


def test_excluded_tools_do_not_hold_the_gate_even_with_no_history_kept(suite):
    suite.configure(cov_exclude="list_* never_offered", keep_runs=0)
    result = suite.run("--agenttrace-cov-fail-under=62.5")

    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines(["Excluded: list_customers, never_offered", "*62.5%, 5 of 8*"])


def test_a_baseline_asserts_on_each_tool_that_it_does_not_ignore(billing):
    billing.write(
        test_it="""
            from my_agent import run_agent

            def test_refund(agent_trace):
                run_agent("Refund it")
                agent_trace.assert_unchanged(ignore=["get_customer"])
        """
    )
    result = billing.run("--agenttrace-update", "--agenttrace-cov")

    result.stdout.fnmatch_lines(["Called but never asserted on: get_customer"])


def test_a_gate_that_could_never_fail_is_not_passed(project):
    project.write(test_it="def test_plain(): assert 1 + 1 == 2")

    nothing_traced = project.run("--agenttrace-cov-fail-under=94")
    assert nothing_traced.ret == pytest.ExitCode.TESTS_FAILED
    nothing_traced.stdout.fnmatch_lines(["*must be 94%, but there is no tool to measure."])
    share = project.run("--agenttrace-cov-fail-under=0.94")
    share.stderr.fnmatch_lines(["*looks like a share. For 94%, write 94."])
