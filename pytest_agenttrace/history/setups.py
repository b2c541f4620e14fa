"""What a run file keeps of a trace's model calls, beyond the trace's own stored form."""

from collections.abc import Iterable
from typing import Any

from pytest_agenttrace.history.run import PaidCall
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ModelCall
from pytest_agenttrace.trace.records import ModelRecord, Record

# The parameters that change what a model says. The rest, such as `user`, differ by the request.
_SAMPLING = (
    "temperature",
    "top_p",
    "top_k",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "reasoning_effort",
    "reasoning",
    "thinking",
    "tool_choice",
    "parallel_tool_calls",
    "generationConfig",
    "inferenceConfig",
    "options",
)


def setups_of(trace: Trace, settings: Settings) -> list[list[Any]]:
    """Each distinct model, system prompt and parameters, in order of first use. Not redacted."""
    setups: dict[tuple[str | None, str], list[Any]] = {}
    for call in trace.seen_model_calls:
        if (request := call.request) and (request.model, request.system) not in setups:
            prompt = request.system
            for pattern in settings.volatile_text:
                prompt = pattern.sub("[volatile]", prompt)
            given = request.parameters
            parameters = {name: given[name] for name in _SAMPLING if name in given}
            setups[request.model, request.system] = [request.model, prompt, parameters]
    return list(setups.values())


def paid_calls(trace: Trace, settings: Settings) -> list[PaidCall]:
    """The calls that a provider took."""
    return [
        as_paid(call)
        for call in trace.seen_model_calls
        if not (call.replayed or settings.is_offline(call.model or "") or _is_refusal(call.error))
    ]


def as_paid(call: ModelCall) -> PaidCall:
    usage = call.maybe_usage
    if isinstance(usage, Missing):
        return PaidCall(call.model)
    return PaidCall(call.model, usage.input_tokens, usage.output_tokens, usage.cached_tokens)


def refusals(records: Iterable[Record]) -> int:
    """Requests that met an HTTP error, which is not charged for. A trace hides those retried."""
    sent = (r for r in records if isinstance(r, ModelRecord) and r.from_wire and not r.replayed)
    return sum(_is_refusal(record.failure) for record in sent)


def _is_refusal(error: str | None) -> bool:
    return error is not None and error.startswith("HTTP ")
