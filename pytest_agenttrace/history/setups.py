"""What a run file keeps of a trace's model calls, beyond the trace's own stored form."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.model import Trace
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


def paid_calls(trace: Trace, settings: Settings) -> list[list[Any]]:
    """The fields of a `PaidCall` for each call that a provider took."""
    paid: list[list[Any]] = []
    for call in trace.seen_model_calls:
        offline = any(fnmatchcase(call.model or "", name) for name in settings.offline_models)
        if call.replayed or offline or _is_refusal(call.error):
            continue
        usage = call.maybe_usage
        if isinstance(usage, Missing):
            paid.append([call.model])
        else:
            paid.append([call.model, usage.input_tokens, usage.output_tokens, usage.cached_tokens])
    return paid


def refusals(records: Iterable[Record]) -> int:
    """Requests that met an HTTP error, which is not charged for. A trace hides those retried."""
    sent = (r for r in records if isinstance(r, ModelRecord) and r.from_wire and not r.replayed)
    return sum(_is_refusal(record.failure) for record in sent)


def _is_refusal(error: str | None) -> bool:
    return error is not None and error.startswith("HTTP ")
