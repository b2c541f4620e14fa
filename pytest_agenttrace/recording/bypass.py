"""Finds calls that went round their stub."""

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.recording.stubs import Stub
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall

ADVICE = (
    "The agent holds another reference to the tool. Watch the dict, list or agent that it "
    "really calls through, or watch before the agent is built."
)


def unwatched_calls(trace: Trace, name: str) -> list[ToolCall]:
    return [
        call
        for call in trace.seen_calls
        if call.name == name and isinstance(call.maybe_received_args, Missing)
    ]


def bypass_of(name: str, stub: Stub, trace: Trace) -> UsageError | None:
    if stub.optional:
        return None
    calls = unwatched_calls(trace, name)[stub.unwatched_before :]
    count = sum(_may_have_run(call, stub, trace) for call in calls)
    if not count:
        return None
    return UsageError(
        f"The stub for {name!r} was bypassed: {count} {'call' if count == 1 else 'calls'} that "
        f"the model asked for never reached it, so the real tool may have run. {ADVICE} If the "
        "agent is meant to refuse or put off the call, pass optional=True."
    )


def _may_have_run(call: ToolCall, stub: Stub, trace: Trace) -> bool:
    """Doubt counts as a bypass, until another call has shown that the stub is in the path."""
    if call.maybe_args is None:
        return False
    failed = or_else(call.maybe_error, None) is not None
    if not stub.reached:
        return not (failed and _breaks_schema(call, trace))
    answered = failed or not isinstance(call.maybe_result, Missing)
    timed = not isinstance(call.maybe_duration, Missing)
    return (answered or timed) and not _breaks_schema(call, trace)


def _breaks_schema(call: ToolCall, trace: Trace) -> bool:
    """Frameworks refuse such a call before it reaches any function."""
    offered = trace.maybe_tools_offered
    tool = None if isinstance(offered, Missing) else offered.get(call.name)
    if tool is None or tool.schema is None or isinstance(call.maybe_args, Missing):
        return False
    from jsonschema import Draft202012Validator
    from referencing import Registry

    try:
        # An empty registry, so that a `$ref` is never fetched.
        validator = Draft202012Validator(dict(tool.schema), registry=Registry())
        return not validator.is_valid(call.maybe_args)
    except Exception:
        return False
