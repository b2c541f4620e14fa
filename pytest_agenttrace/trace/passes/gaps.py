"""What the records cannot show about the run as a whole."""

from bisect import bisect_left
from itertools import accumulate

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.finish_reasons import CALL_DROPPED, IN_BACKGROUND
from pytest_agenttrace.trace.passes.drafts import Agent, Call, Round, end_of, stack_of, traces_tools
from pytest_agenttrace.trace.passes.endings import IN_FLIGHT, no_reply, not_followed
from pytest_agenttrace.trace.passes.lost import lost_round
from pytest_agenttrace.trace.records import NO_STACK, Record, UnreadRecord


def calls_gap(
    records: list[Record], rounds: list[Round], calls: list[Call], agents: list[Agent]
) -> Missing | None:
    if not rounds and not calls:
        return _nothing_seen(records)
    last_rounds = {round_.scope: round_ for round_ in rounds}
    for round_ in rounds:
        if round_.in_flight:
            return IN_FLIGHT
        if round_.finish_reason in IN_BACKGROUND:
            return not_followed(round_)
        if round_.finish_reason in CALL_DROPPED:
            return Missing(
                f"In round {round_.number} the model tried a tool call that the provider dropped "
                f"({round_.finish_reason}), so nothing shows which tool it was."
            )
        if round_.shows_no_reply and not (round_.calls or round_.followed_by_tool):
            return no_reply(round_)
        if _may_hide_calls(round_, is_last=last_rounds[round_.scope] is round_):
            advice = round_.error or stack_of(round_.layers).content
            if not round_.error and round_.request and round_.request.messages:
                advice += (
                    " If that is done, the instrumentor left out a call that it could not read."
                )
            return Missing(
                f"Round {round_.number} may have asked for tools that the trace lacks. {advice}"
            )
    return (
        lost_round(rounds, calls, with_calls=True)
        or _unread_span(records, rounds, calls)
        or _silent_agent(agents, calls)
    )


def model_calls_gap(
    records: list[Record], rounds: list[Round], calls: list[Call], agents: list[Agent]
) -> Missing | None:
    if not rounds and not calls:
        return _nothing_seen(records)
    if not rounds:
        return Missing(f"The trace holds no model call. {stack_of(records).model_spans}")
    return lost_round(rounds, calls, with_calls=False) or _silent_agent(agents, calls)


def _nothing_seen(records: list[Record]) -> Missing:
    if (stack := stack_of(records)) is not NO_STACK:
        return Missing(f"The trace holds no model call and no tool call. {stack.model_spans}")
    if records:
        return Missing(
            f"None of the trace's {len(records)} spans is a model call or a tool call in a known "
            "format: OpenTelemetry GenAI, OpenInference, Traceloop or the Vercel AI SDK's."
        )
    return Missing(
        "The trace is empty: no model call and no tool call was seen. Run the agent first, in this "
        "process. If its model is not reached over HTTP, switch on the framework's tracing."
    )


def _may_hide_calls(round_: Round, *, is_last: bool) -> bool:
    if round_.calls or round_.followed_by_tool or round_.hands_off:
        return False
    if round_.error:
        return round_.got_unexplained_results
    if round_.reply is not None:
        return False
    # A finish reason of "stop" proves nothing: Gemini gives it for tool calls too. An agent that
    # went on to another round with no tool span between may have rejected a call.
    ended = is_last or isinstance(round_.parent, Call)
    return round_.awaits_tools or not ended or not traces_tools(round_)


def _unread_span(records: list[Record], rounds: list[Round], calls: list[Call]) -> Missing | None:
    """A span that speaks of a tool, while no known call was open and no model call inside it."""
    unread = [record for record in records if isinstance(record, UnreadRecord)]
    if not unread:
        return None
    round_starts = [round_.start for round_ in rounds]
    call_starts = [call.start for call in calls]
    open_until = list(accumulate((call.end for call in calls), max))
    for record in unread:
        begun = bisect_left(call_starts, end_of(record))
        during_a_call = begun and open_until[begun - 1] >= record.start
        inside = bisect_left(round_starts, end_of(record)) - bisect_left(round_starts, record.start)
        if not during_a_call and not inside:
            return Missing(
                f"The span {record.name!r} may be a tool call, in a format that is not known. Give "
                'it gen_ai.operation.name="execute_tool" and gen_ai.tool.name if it is one.'
            )
    return None


def _silent_agent(agents: list[Agent], calls: list[Call]) -> Missing | None:
    remote = [agent for agent in agents if agent.record.remote and not agent.rounds]
    busy = {draft.parent for draft in (*agents, *calls)} if remote else set()
    for agent in remote:
        if agent not in busy:
            return Missing(
                f"The agent {agent.name!r} ran in another service, whose spans are not in the "
                "trace. Export them with it."
            )
    return None
