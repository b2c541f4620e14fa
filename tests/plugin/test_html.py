import json
import re
from html import unescape

from tests.report.html.pages import text_of

HTML = {"plugins": ["html", "html_fixtures", "metadata"]}


def panels(project):
    """The text of each test's extras, from the data in pytest-html's page."""
    page = (project.path / "out.html").read_text(encoding="utf-8")
    tests = json.loads(unescape(re.search(r'data-jsonblob="(.*?)"', page)[1]))["tests"]
    return {
        test.partition("::")[2]: " ".join(text_of(extra["content"]) for extra in rows[-1]["extras"])
        for test, rows in tests.items()
    }


def test_each_kind_of_traced_test_gets_its_panel(billing):
    billing.write(
        test_it="""
        import os, pytest, pytest_html
        from my_agent import run_agent
        from pytest_agenttrace import capture

        @pytest.fixture(scope="module")
        def march():
            with capture("march") as trace:
                run_agent("Which invoices fell due in March?")
            return trace

        def test_shared(march, extras):
            extras.append(pytest_html.extras.html("Mine."))

        def test_two_runs(march, agent_trace):
            run_agent("Refund invoice 42.")

        def test_falls_silent(agent_trace):
            if "LATER" not in os.environ:
                run_agent("Refund invoice 42.")

        @pytest.mark.agenttrace(mode="live", trials=2)
        def test_trials():
            run_agent("Hello.")

        @pytest.fixture
        def broken():
            run_agent("Which invoices fell due in March?")
            raise ValueError

        def test_set_up_fails(agent_trace, broken):
            pass

        def test_untraced():
            pass
        """
    )
    billing.run(**HTML)
    billing.run("--html=out.html", env={"LATER": "1"}, **HTML).assert_outcomes(passed=5, errors=1)

    shown = panels(billing)
    assert re.match(r"Mine. Trace 1 call .* unchanged .* search_invoices", shown["test_shared"])
    assert re.match(r"test_two_runs Trace 3 calls .*march Trace 1 call", shown["test_two_runs"])
    assert "Last time it went on to call get_invoice" in shown["test_falls_silent"]
    assert "2 of 2 trials passed" in shown["test_trials"]
    assert "search_invoices" in shown["test_set_up_fails"]
    assert shown["test_untraced"] == ""
