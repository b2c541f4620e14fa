"""The facts of one tool call, or the reason why each is missing."""

from typing import Any

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.nodes import Node, ToolCall
from pytest_agenttrace.trace.passes.drafts import Call, agent_around, stack_of
from pytest_agenttrace.trace.records import Stack
from pytest_agenttrace.trace.values import as_text, first, parse_result

_WATCH = "Watch the tools with agent_tools.watch(...)"


def tool_call(
    call: Call,
    children: tuple[Node, ...],
    agent: str | Missing,
    origin: int,
    *,
    spans: bool,
    watched: bool,
) -> ToolCall:
    """`spans` and `watched` say whether any tool of the run has a span, or was watched."""
    stack = _stack(call)
    error = _error(call, stack, spans=spans, watched=watched)
    args, raw_args = _arguments(call, stack)
    nearest = call.layers[0] if call.layers else None
    received = first(layer.received_args for layer in call.layers)
    duration: float | Missing = Missing(f"Nothing timed {call.name} to its end. {_WATCH}.")
    if nearest and nearest.end is not None:
        duration = (nearest.end - nearest.start) / 1e9
    return ToolCall(
        call.name,
        call.id,
        maybe_args=args,
        maybe_raw_args=raw_args,
        maybe_received_args=(
            Missing(f"What {call.name} received was not seen. {_WATCH}.")
            if received is None
            else received
        ),
        maybe_result=None if isinstance(error, str) else _result(call, stack),
        maybe_error=error,
        maybe_round=call.round.number if call.round else _no_round(call, stack),
        maybe_agent=agent,
        maybe_duration=duration,
        started=(nearest.start - origin) / 1e9 if nearest else None,
        run_by_provider=call.run_by_provider,
        children=children,
    )


def _stack(call: Call) -> Stack:
    agent = agent_around(call)
    asking = reversed(call.round.layers) if call.round else ()
    return stack_of([*call.layers, *([agent.record] if agent else ()), *asking])


def _arguments(call: Call, stack: Stack) -> tuple[dict[str, Any] | Missing | None, str | Missing]:
    text = call.raw_args
    if text is None and call.args is not None:
        text = as_text(call.args)
    heard = call.asked and call.round and call.round.layers[0].from_wire
    if not heard and any(layer.args_lost for layer in call.layers):
        gap = Missing(
            f"The spans give {call.name} no arguments, as this framework also does for arguments "
            "that it cannot read. Instrument the model's SDK too, which records what was sent."
        )
    elif text is None:
        gap = Missing(f"The arguments of {call.name} were not recorded. {stack.content}")
    else:
        return call.args, text
    return gap, gap


def _result(call: Call, stack: Stack) -> Any:
    if (text := call.result) is not None:
        return parse_result(text)
    if call.layers and call.layers[0].end is None:
        return Missing(f"{call.name} is still running.")
    if call.run_by_provider:
        return Missing(f"The provider ran {call.name} and did not send its result.")
    if call.layers or call.told:
        return Missing(f"The result of {call.name} was not recorded. {stack.content}")
    return Missing(f"No later request holds a result of {call.name}. {_WATCH}.")


def _error(call: Call, stack: Stack, *, spans: bool, watched: bool) -> str | Missing | None:
    told = call.told
    if raised := first(layer.error for layer in call.layers):
        return raised
    if told and told.failed:
        return told.content or "The tool's result is flagged as an error."
    if call.layers:
        ended = any(layer.end is not None for layer in call.layers)
        return None if ended else Missing(f"{call.name} is still running.")
    if told and told.failed is False:
        return None
    if call.run_by_provider:
        return Missing(f"The provider ran {call.name} and did not say whether it failed.")
    if stack.traces_tools and _was_rejected(call, spans=spans):
        return (told and told.content) or "The framework rejected the call."
    if watched:
        return Missing(
            f"Nothing shows whether {call.name} failed: no watched function ran for it. If the "
            "agent did run it, add it to agent_tools.watch(...)."
        )
    return Missing(
        f"Nothing shows whether {call.name} failed: a model is sent an error as ordinary text. "
        f"{_WATCH}, or switch on the framework's tool spans."
    )


def _was_rejected(call: Call, *, spans: bool) -> bool:
    """A call with no span may also await approval, or be run by the application's own code."""
    request = call.round.request if call.round else None
    if request and request.tools and all(tool.name != call.name for tool in request.tools):
        return True
    return (call.args is None and call.raw_args is not None) or (spans and call.told is not None)


def _no_round(call: Call, stack: Stack) -> Missing:
    advice = "" if call.layers[0].watched else f" {stack.content} {stack.model_spans}"
    return Missing(f"No recorded model reply asks for this call to {call.name}.{advice}")
