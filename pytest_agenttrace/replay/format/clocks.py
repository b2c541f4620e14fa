"""Takes the time of day, and how long the server took, out of a model's reply."""

from typing import Any

_EPOCH = "1970-01-01T00:00:00Z"
_MOMENTS = frozenset({"created", "created_at", "completed_at", "createTime"})
_DURATIONS = frozenset(
    {"total_duration", "load_duration", "prompt_eval_duration", "eval_duration"}  # Ollama
    | {"queue_time", "prompt_time", "completion_time", "total_time"}  # Groq
    | {"latencyMs"}  # Bedrock
)
# llama.cpp's timings, and the random padding that OpenAI and Bedrock add to stream events.
_NOISE = ("timings", "time_info", "obfuscation", "p")
# Only these are entered: a tool's argument may be called `created` too.
_ENVELOPES = ("response", "usage", "metrics", "x_groq")


def stop_clocks(data: Any) -> None:
    if not isinstance(data, dict):
        return
    for name in _NOISE:
        data.pop(name, None)
    for name in _MOMENTS.intersection(data):
        if data[name]:
            data[name] = _EPOCH if isinstance(data[name], str) else 1
    for name in _DURATIONS.intersection(data):
        data[name] = 1  # Not 0: agents divide by it.
    for name in _ENVELOPES:
        stop_clocks(data.get(name))
