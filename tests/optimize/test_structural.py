from pytest_agenttrace.optimize.demonstrations import demonstration
from pytest_agenttrace.optimize.leaks import Answers
from pytest_agenttrace.optimize.lessons import Lesson
from pytest_agenttrace.optimize.rollout import Case, Expectation, Rollout
from pytest_agenttrace.optimize.rules import rules_for
from pytest_agenttrace.trace.form import to_json
from tests.optimize.shop import TESTS
from tests.support.model_server import say
from tests.support.traces import did, offered, trace_of

TOOLS = {name: offered(name, limit="integer") for name in ("find", "add", "mail")}


def lesson(request, *plan, forbidden=(), unmet=()):
    return Lesson(request, request, plan, forbidden, unmet)


def test_a_rule_is_keyed_on_what_its_requests_share_or_else_quotes_one():
    lessons = [
        lesson("Who runs Orbit?", "find"),
        lesson("Where is Orbit based?", "find"),
        lesson("Cost of 3 Orbit seats", "find", "add"),
        lesson("Price 40 Orbit desks", "find", "add"),
        lesson("Sum 1 and 2", "add"),
        lesson("Tell Bo about Orbit", "find", "mail"),
    ]

    assert rules_for(lessons, TOOLS) == [
        'If the request contains "Orbit", call find first.',
        'If the request contains a number but not "Orbit", call add.',
        'If the request contains "Orbit" and also a number, call find, then call add.',
        'If the request is like "Tell Bo about Orbit", call find, then call mail.',
    ]
    assert rules_for(lessons, TOOLS, by_tool=True)[:2] == [
        'If the request contains "Orbit", call find.',
        "If the request contains a number, call add.",
    ]


def test_failed_assertions_become_rules():
    unmet = (
        Expectation("assert_not_called", False, forbidden=("mail",)),
        Expectation("assert_called", False, arguments={"find": ["limit"]}),
    )
    lessons = [lesson(text, forbidden=("mail",), unmet=unmet) for text in ("Draft it", "A draft")]

    assert rules_for(lessons, TOOLS) == [
        'If the request contains "draft", do not call mail.',
        "When you call find, give limit (integer) as the request says.",
    ]


def test_an_example_shows_values_passing_between_calls_but_no_answer():
    trace = trace_of(
        did("find", result="Lisbon, 2026-03-09: 1,400 each"),
        did("add", sum="1400 * 14", count=14, result="19600"),
        question="Price 14 desks",
        answer="19600",
    )
    answers = Answers([Case("test", literals=("Lisbon",))])
    answers.see("test", Rollout(stored_trace=to_json(trace)))

    assert demonstration(trace, "plain", TOOLS, answers).splitlines() == [
        "User: Price 12 desks",
        "You call find with {}.",
        "It returns: Acme, 1736-02-07: 1,200 each",
        'You call add with {"sum": "1200 * 12", "count": 12}.',
    ]


def test_rules_come_from_bare_asserts_and_from_assertions_after_the_one_that_failed(shop, model):
    model.respond = lambda body: say("Sorry.")
    checks = """
        if tool == "track":
            assert "track" in agent_trace.tool_names
        else:
            agent_trace.assert_called("track")
            agent_trace.assert_called("refund")
    """
    shop.write(test_shop=TESTS.replace("agent_trace.assert_calls(tool)", checks))
    shop.run("--optimize-prompt=prompt.md", "--optimize-strategy=structural")

    result = shop.read_json(".agenttrace/optimized/prompt.result.json")
    prompt = result["candidates"][1]["prompts"]["prompt.md"]
    assert "call track first." in prompt
    assert '"broke", call track, then call refund.' in prompt
