"""Gemini's generateContent, from the Gemini API and Vertex AI."""

import json
import re
from collections.abc import Iterator

from pytest_agenttrace.trace.messages import AskedCall, Message, Tool, ToolReply
from pytest_agenttrace.wire.api import Layout
from pytest_agenttrace.wire.chat import ChatApi, Part, messages_from, tool_from
from pytest_agenttrace.wire.draft import BadReply, Draft
from pytest_agenttrace.wire.gemini_json import camel, each, json_schema
from pytest_agenttrace.wire.values import Json, as_text, mapping, string, text_in, total

GEMINI_MODEL = "/(?:models|tunedModels|endpoints)/(?P<model>[^/]+)"

_DECLARATIONS = "tools.*.functionDeclarations|function_declarations.*"
_CALL = "functionCall|function_call"
_RESULT = "functionResponse|function_response"
_JSON_PATH_STEP = re.compile(r"\[(\d+)\]|\.([^.\[]+)|\[['\"](.*?)['\"]\]")


class Gemini(ChatApi):
    name = "gemini"
    path = GEMINI_MODEL + ":(?:g|streamG)enerateContent"
    conversation_field = "contents"
    content_fields = ("tools", "systemInstruction", "system_instruction")
    layout = Layout(
        prompts=("systemInstruction|system_instruction.parts.*.text",),
        descriptions=(f"{_DECLARATIONS}.description",),
        schemas=(f"{_DECLARATIONS}.parameters|parametersJsonSchema|parameters_json_schema",),
        blocks="parts",
        call_ids=(f"{_CALL}.id",),
        call_names=(f"{_CALL}.name",),
        result_ids=(f"{_RESULT}.id",),
        result_names=(f"{_RESULT}.name",),
        result_values=(f"{_RESULT}.response",),
    )

    def read_system(self, body: Json) -> str:
        instruction = camel(camel(body).get("systemInstruction"))
        return text_in(each(instruction.get("parts")), "\n\n")

    def read_tools(self, body: Json) -> Iterator[Tool]:
        for tool in each(body.get("tools")):
            for spec in each(tool.pop("functionDeclarations", None)):
                schema = spec.get("parametersJsonSchema") or json_schema(spec.get("parameters"))
                yield tool_from(spec, schema)
            yield from (Tool(re.sub("([A-Z])", r"_\1", name).lower()) for name in tool)

    def read_item(self, item: Json) -> Iterator[Message]:
        parts = [part for block in each(item.get("parts")) for part in _parts(block)]
        return messages_from(item.get("role"), parts)

    def read_event(self, event: Json, draft: Draft) -> None:
        draft.identify(event.get("responseId"), event.get("modelVersion"))
        usage = mapping(event.get("usageMetadata"))
        if "promptTokenCount" in usage:
            # A count of 0 is left out.
            thoughts, tool_use = (
                usage.get("thoughtsTokenCount"),
                usage.get("toolUsePromptTokenCount"),
            )
            draft.input_tokens = total(usage["promptTokenCount"], tool_use)
            draft.output_tokens = total(0, usage.get("candidatesTokenCount"), thoughts)
            draft.cached_tokens = total(0, usage.get("cachedContentTokenCount")) or 0
        if blocked := mapping(event.get("promptFeedback")).get("blockReason"):
            draft.end(blocked)
        for candidate in each(event.get("candidates"))[:1]:
            if not candidate.get("index"):
                _read_candidate(candidate, draft)


def _read_candidate(candidate: Json, draft: Draft) -> None:
    for block in each(mapping(candidate.get("content")).get("parts")):
        call = camel(block.get("functionCall"))
        if call.get("name") or "functionCall" not in block:
            for part in _parts(block):
                draft.add(None, part)
        for piece in each(call.get("partialArgs")):
            _add_partial_arg(piece, draft)
    # A search shows only in what it grounded, unless the request asks for such calls as parts.
    queries = mapping(candidate.get("groundingMetadata")).get("webSearchQueries")
    if queries and all(call.name != "google_search" for call in draft.calls):
        draft.add("search", AskedCall(None, "google_search", as_text({"queries": queries}), True))
    if candidate.get("finishReason"):
        draft.end(candidate["finishReason"])


def _add_partial_arg(piece: Json, draft: Draft) -> None:
    """Vertex AI can stream a call's arguments as values at JSON paths, and text in pieces."""
    steps = _JSON_PATH_STEP.findall(string(piece.get("jsonPath")))
    keys = [int(index) if index else name or quoted for index, name, quoted in steps]
    value = next(
        (piece[f] for f in ("stringValue", "numberValue", "boolValue") if f in piece), None
    )
    try:
        call = draft.open_calls[None]
        args = holder = json.loads(call.whole_args)
        for key, inner in zip(keys, [*keys[1:], None], strict=True):
            if isinstance(holder, list) and key == len(holder):
                holder.append(None)
            found = holder.get(key) if isinstance(holder, dict) else holder[key]
            if inner is None:
                holder[key] = found + value if isinstance(found, str) and value else found or value
            elif found is None:
                holder[key] = [] if isinstance(inner, int) else {}
            holder = holder[key]
    except (LookupError, TypeError) as error:
        raise BadReply("The stream holds an argument that fits no tool call.") from error
    call.whole_args = as_text(args)


def _parts(block: Json) -> Iterator[Part]:
    if isinstance(block.get("text"), str) and not block.get("thought"):
        yield block["text"]
    if call := camel(block.get("functionCall")):
        yield AskedCall(_id(call), string(call.get("name")), as_text(call.get("args") or {}))
    if result := camel(block.get("functionResponse")):
        yield _read_result(result)
    if code := camel(block.get("executableCode")):
        yield AskedCall(_id(code), "code_execution", as_text({"code": code.get("code")}), True)
    if run := camel(block.get("codeExecutionResult")):
        failed = run.get("outcome") != "OUTCOME_OK"
        yield ToolReply(_id(run), string(run.get("output")), "code_execution", failed)
    if call := camel(block.get("toolCall")):
        yield AskedCall(_id(call), _server_tool(call), as_text(call.get("args") or {}), True)
    if result := camel(block.get("toolResponse")):
        yield ToolReply(_id(result), as_text(result.get("response", "")), _server_tool(result))


def _read_result(result: Json) -> ToolReply:
    """By convention a response holds `error`, or the function's value as `output` or `result`."""
    response = value = mapping(result.get("response"))
    failed = True if response.get("error") else None
    if response.keys() in ({"output"}, {"result"}):
        (value,) = response.values()
        failed = False
    return ToolReply(_id(result), as_text(value), string(result.get("name")) or None, failed)


def _id(part: Json) -> str | None:
    return string(part.get("id")) or None


def _server_tool(part: Json) -> str:
    return string(part.get("toolName")) or string(part.get("toolType")).lower().removesuffix("_web")
