"""How a run ends, if a given round is its last."""

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.finish_reasons import BLOCKED, CALL_DROPPED, CUT_SHORT, IN_BACKGROUND
from pytest_agenttrace.trace.nodes import Outcome
from pytest_agenttrace.trace.passes.drafts import Call, Round, agent_around, stack_of, traces_tools
from pytest_agenttrace.trace.values import as_text

Ending = tuple[Outcome | Missing, str | Missing | None]

IN_FLIGHT = Missing(
    "A model's reply is still on its way. Wait for the call, or read its stream to the end."
)


def ending(round_: Round, last_call: Call | None) -> Ending:
    """`last_call` is the latest tool call of the round's turn."""
    if round_.in_flight:
        return "unfinished", IN_FLIGHT
    agent = agent_around(round_)
    if round_.error or (agent and agent.record.error and agent.rounds[-1] is round_):
        return "error", None
    if round_.finish_reason in BLOCKED or round_.finish_reason in CALL_DROPPED:
        return "error", None
    if round_.finish_reason in IN_BACKGROUND:
        return "unfinished", not_followed(round_)
    if last_call and last_call.asks_user:
        return "clarification", text_of(round_) or None
    if given := [call for call in round_.calls if call.role == "output"]:
        readable = [call for call in given if call.args is not None or call.raw_args is None]
        return ("answer", _output(readable[0], round_)) if readable else ("error", None)
    if round_.awaits_tools or round_.hands_off:
        crashed = any(layer.error for call in round_.calls for layer in call.layers)
        return "error" if crashed else "unfinished", None
    text = text_of(round_)
    if round_.finish_reason in CUT_SHORT:
        return "unfinished", text
    # A hidden reply was an answer only if a tool call would have left a span.
    hidden = round_.shows_no_reply or (round_.reply is None and not traces_tools(round_))
    if hidden and isinstance(text, Missing):
        return text, text
    return "answer", text


def text_of(round_: Round) -> str | Missing:
    if round_.in_flight:
        return IN_FLIGHT
    if (text := round_.text) is not None:
        return text
    agent = agent_around(round_)
    if agent and agent.rounds[-1] is round_ and agent.record.output is not None:
        return agent.record.output
    if round_.shows_no_reply:
        return no_reply(round_)
    return "" if round_.error else not_captured("The model's reply", round_)


def no_reply(round_: Round) -> Missing:
    if round_.layers[0].live:
        return Missing(f"Round {round_.number} got no reply that the wire or its span shows.")
    advice = stack_of(round_.layers).content
    return Missing(f"Round {round_.number} got no reply, or else none was recorded. {advice}")


def not_followed(round_: Round) -> Missing:
    return Missing(
        f"Round {round_.number} ran in the background, and a reply that is fetched later is not "
        "traced. Call the model without background=True."
    )


def not_captured(what: str, round_: Round) -> Missing:
    return Missing(f"{what} was not recorded. {stack_of(round_.layers).content}")


def _output(call: Call, round_: Round) -> str | Missing:
    if call.name == "final_answer" and call.args and list(call.args) == ["answer"]:
        return as_text(call.args["answer"])
    return not_captured("The answer", round_) if call.raw_args is None else call.raw_args
