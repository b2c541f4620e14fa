from tests.support.model_server import ask, say
from tests.support.scripted_billing import MARCH

TEST = """
    from my_agent import run_agent
    from pytest_agenttrace import call

    def test_march(agent_trace):
        run_agent("March?")
        agent_trace.assert_called(call("search_invoices", limit=int))
"""
KEY = "k3y-Zq81hTT0pLm4"


def failure_of(result):
    text = result.stdout.str()
    return text[text.index("test_march _") : text.index("= agenttrace =")]


def test_a_failure_shows_what_changed_and_why_and_the_same_under_xdist(billing, model):
    billing.write({"prompt.md": "Be brief.\nUse search_invoices for dates.\n"}, test_a=TEST)
    billing.run()
    billing.write({"prompt.md": "Be brief.\nLook up whatever you need.\n"})
    model.script(
        ask(("search_invoices", {**MARCH, "limit": "10"})), ask("list_customers"), say("3")
    )

    alone = billing.run("--agenttrace-mode=record", "--junitxml=junit.xml")
    alone.stdout.fnmatch_lines(
        [
            'E *search_invoices: expected limit=int*limit="10" (str)*',
            "Trace against the last passing run",
            '*limit=10 → "10"*',
            "*+ *list_customers()*",
            "First difference in what the model was sent: system prompt, line 2",
            "*- Use search_invoices for dates.",
            "*+ Look up whatever you need.",
        ]
    )
    assert "Trace against the last passing run" in (billing.path / "junit.xml").read_text("utf-8")
    alone, on_worker = billing.run(), billing.run("-n", "1")
    assert failure_of(on_worker).splitlines()[2:] == failure_of(alone).splitlines()[1:]


def test_a_bare_assert_and_a_crash_show_the_tree(billing):
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_bare(agent_trace):
                assert run_agent("March?") == ""

            def test_crash(agent_trace):
                run_agent("Refund it")
                1 / 0
        """
    )
    billing.run("--show-capture=no").stdout.fnmatch_lines(
        ["E*assert*", "*search_invoices(*", "E*ZeroDivisionError*", "*issue_refund(*"]
    )


def test_workers_draw_in_colour_when_the_terminal_has_it(billing, model):
    billing.write(test_a=TEST)
    billing.run()
    model.script(ask("list_customers"), say("3"))
    result = billing.run("--agenttrace-mode=record", "--color=yes", "-n", "1")
    result.stdout.re_match_lines([r".*\x1b\[3\dm.*\+ +list_customers"])


def test_show_prints_the_trees_of_passing_tests(billing):
    billing.write(test_a=TEST)
    billing.run().stdout.no_fnmatch_line("*search_invoices(*")
    billing.run("--agenttrace-show").stdout.fnmatch_lines(
        ["test_a.py::test_march", "*search_invoices(*"]
    )


def test_many_tests_that_miss_for_one_reason_say_it_once(billing):
    billing.write(
        {"prompt.md": "Be brief."},
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.parametrize("n", range(5))
            def test_asks(agent_trace, n):
                run_agent(f"Hello {n}")
        """,
    )
    billing.run()
    billing.write({"prompt.md": "Be thorough."})
    result = billing.run("--agenttrace-mode=replay")
    result.assert_outcomes(failed=5)
    assert result.stdout.str().count("+ Be thorough.") == 1
    result.stdout.fnmatch_lines(["5 tests missed: system prompt*"])


def test_no_secret_reaches_a_report_or_a_file(billing, model):
    model.script(ask(("get_customer", {"id": KEY})), say(f"It is {KEY}, account ACCT-991."))
    billing.configure(redact=r"ACCT-\d+")
    billing.write(
        test_a="""
            import os
            from my_agent import run_agent

            def check(key, answer):
                assert answer == key

            def test_leaky(agent_trace):
                key = os.environ["CRM_API_KEY"]
                print(key)
                check(key, run_agent(f"My key is {key}"))
        """
    )
    result = billing.run("-l", "-vv", "--junitxml=junit.xml", env={"CRM_API_KEY": KEY})
    result.assert_outcomes(failed=1)
    files = [file.read_bytes() for file in billing.path.rglob("*") if file.is_file()]
    for content in (result.stdout.str().encode(), *files):
        assert KEY.encode() not in content
        assert b"ACCT-991" not in content


def test_text_that_xdist_cannot_send_does_not_end_the_run(billing, model):
    model.script(ask(("get_customer", '{"id": "\\ud800\\u001b[2J"}')), say("\ud83d"))
    billing.write(test_a=TEST)
    result = billing.run("-n", "1")
    result.assert_outcomes(failed=1)
    assert "\x1b" not in result.stdout.str()
