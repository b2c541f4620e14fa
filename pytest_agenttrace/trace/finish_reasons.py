"""Why a reply ended without an answer, in the words of every provider, in lower case."""

ASKED_FOR_TOOLS = {"tool_call", "tool_calls", "tool-calls", "tool_use", "function_call"}
IN_BACKGROUND = {"queued", "in_progress"}
CALL_DROPPED = {
    "malformed_function_call",
    "malformed_model_output",
    "malformed_tool_use",
    "unexpected_tool_call",
}
BLOCKED = {
    "blocklist",
    "content-filter",
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "safety",
}
CUT_SHORT = {
    "incomplete",
    "length",
    "max_output_tokens",
    "max_tokens",
    "model_context_window_exceeded",
    "pause_turn",
}
