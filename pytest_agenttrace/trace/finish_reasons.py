"""Why a reply ended without an answer, in the words of every provider, in lower case."""

ASKED_FOR_TOOLS = {"tool_call", "tool_calls", "tool_use", "function_call"}
IN_BACKGROUND = {"queued", "in_progress"}
CALL_DROPPED = {
    "malformed_function_call",
    "malformed_model_output",
    "malformed_tool_use",
    "malformed_response",
    "too_many_tool_calls",
    "unexpected_tool_call",
}
BLOCKED = {
    "blocklist",
    "content_filter",
    "content_filtered",
    "error",
    "failed",
    "guardrail_intervened",
    "language",
    "missing_thought_signature",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "spii",
}
CUT_SHORT = {
    "incomplete",
    "length",
    "max_output_tokens",
    "max_tokens",
    "model_context_window_exceeded",
    "pause_turn",
}


def plain(reason: str | None) -> str:
    """Spans also spell one as `tool-calls`, or as Python prints an enum: `FinishReason.SAFETY`."""
    return (reason or "").rpartition(".")[2].lower().replace("-", "_")
