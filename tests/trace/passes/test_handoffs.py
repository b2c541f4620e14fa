import pytest

from pytest_agenttrace.errors import MissingEvidence
from tests.trace.runs import shape


@pytest.mark.parametrize(
    "name", ["transfer_to_savings", "transfer_to_agent", "final_results_report"]
)
def test_a_real_tool_is_not_hidden_for_its_name(run, name):
    with run.agent("teller"):
        run.chat("Hi", tools=[name]).asks((name, {"amount": 5})).gets("ok").says("Done.")
    trace = run.trace()

    assert (trace.tool_names, list(trace.tools_offered), trace.handoffs) == ([name], [name], [])


def test_a_tool_named_after_an_agent_is_a_call_if_its_caller_goes_on(run):
    with run.agent("savings"):
        run.chat("Rate?").says("2%.")
    with run.agent("teller"):
        run.chat("Hi").asks(("transfer_to_savings", {"amount": 5})).gets("ok").says("Done.")

    assert run.trace().tool_names == ["transfer_to_savings"]


@pytest.mark.parametrize("result", ['{"assistant": "Billing"}', "Transferred."])
def test_the_wire_shows_a_handoff_but_not_who_gave_it(run, result):
    chat = run.chat("Hi", tools=["transfer_to_billing"]).asks("transfer_to_billing").gets(result)
    chat.system, chat.tools = "You do billing.", ["refund"]
    chat.asks("refund").gets("ok").says("Done.")
    trace = run.trace()

    assert (trace.tool_names, list(trace.tools_offered)) == (["refund"], ["refund"])
    assert trace.control_tools == {"transfer_to_billing"}
    with pytest.raises(MissingEvidence, match="No span names the agent"):
        _ = trace.handoffs


def test_a_receiver_inside_the_givers_span_is_its_peer(run):
    with run.agent("triage"):
        run.chat("Hi").asks(("transfer_to_agent", {"agent_name": "billing"}))
        with run.agent("billing"):
            run.chat("For context: triage said hi").says("Done.")
    trace = run.trace()

    assert shape(trace.roots) == [{"triage": [1]}, {"billing": [2]}]
    assert (trace.handoffs, len(trace.turns)) == ([("triage", "billing")], 1)


def test_a_handoff_through_a_tool_of_any_name_is_seen(run):
    with run.agent("triage"):
        chat = run.chat("Hi").asks("escalate").gets("ok")
    with run.agent("billing"):
        chat.says("Done.")

    assert run.trace().handoffs == [("triage", "billing")]


def test_agents_that_run_one_after_another_hand_nothing_over(run):
    for name in ("writer", "editor"):
        with run.agent(name):
            run.chat(name).says("Done.")

    assert run.trace().handoffs == []


@pytest.mark.parametrize(
    ("call", "output"),
    [(("final_result", {"total": 3}), '{"total": 3}'), (("final_answer", {"answer": "3"}), "3")],
)
def test_an_output_tool_gives_the_output(run, call, output):
    run.chat("Hi", tools=["a", call[0]]).asks(call)
    trace = run.trace()

    assert (trace.calls, trace.output, trace.outcome) == ([], output, "answer")
    assert list(trace.tools_offered) == ["a"]


def test_a_clarification_is_the_outcome_of_its_turn_only(run):
    chat = run.chat("Refund it").asks(("ask_user", {"question": "Which?"})).gets("asked")
    assert run.trace(clarification_tools=["ask_user"]).outcome == "clarification"

    chat.hears("Number 42").says("Done.")
    turns = run.trace(clarification_tools=["ask_user"]).turns
    assert [turn.outcome for turn in turns] == ["clarification", "answer"]


def test_each_turn_has_its_own_handoffs(run):
    with run.agent("triage"):
        run.chat("Hello").says("Hello.")
    for question in ("One", "Two"):
        with run.agent("triage"):
            chat = run.chat(question).asks("transfer_to_billing").gets("ok")
        with run.agent("billing"):
            chat.says("Done.")
    handoff = [("triage", "billing")]

    assert [turn.handoffs for turn in run.trace().turns] == [[], handoff, handoff]


def test_an_output_that_is_not_json_is_no_answer(run):
    run.chat("Hi").asks(("final_result", '{"paid": tr'))

    assert (run.trace().outcome, run.trace().output) == ("error", None)
