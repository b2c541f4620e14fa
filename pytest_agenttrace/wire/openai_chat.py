"""OpenAI Chat Completions, as served by OpenAI, Azure and the many compatible servers."""

from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.trace.messages import AskedCall, Message, Tool, ToolReply
from pytest_agenttrace.wire.api import Layout
from pytest_agenttrace.wire.chat import ChatApi, tool_from
from pytest_agenttrace.wire.draft import BadReply, Draft, describe_error
from pytest_agenttrace.wire.values import (
    Json,
    as_text,
    count,
    dig,
    mapping,
    objects,
    result_text,
    string,
    text_in,
)

AZURE_DEPLOYMENT = r"(?:/deployments/(?P<model>[^/]+))?"


class OpenAIChat(ChatApi):
    name = "openai-chat"
    path = AZURE_DEPLOYMENT + "/(?:chat|agents)/completions"
    needs: tuple[str, ...] = ("messages",)
    conversation_field = "messages"
    content_fields = ("tools", "functions")
    layout = Layout(
        descriptions=("tools.*.function|custom.description", "functions.*.description"),
        schemas=(
            "tools.*.function.parameters",
            "functions.*.parameters",
            "response_format.json_schema.schema",
        ),
        unkeyed=("prompt_cache_key",),
        item_prompts=("role=system|developer.content", "role=system|developer.content.*.text"),
        blocks="tool_calls",
        call_ids=("id",),
        call_names=("function|custom.name",),
        result_ids=("role=tool.tool_call_id",),
        result_names=("role=tool|function.name|tool_name",),
        result_values=("role=tool|function.content", "role=tool.content.*.text"),
    )

    def read_tools(self, body: Json) -> Iterator[Tool]:
        tools = [tool.get("function") or tool.get("custom") or tool for tool in _offered(body)]
        return (tool_from(spec, dig(spec, "parameters")) for spec in tools)

    def read_item(self, item: Json) -> Iterator[Message]:
        role, content = item.get("role"), item.get("content")
        if role in ("tool", "function"):
            name = string(item.get("name") or item.get("tool_name")) or None
            call_id = string(item.get("tool_call_id")) or None
            yield Message("tool", results=(ToolReply(call_id, result_text(content), name),))
        elif role == "assistant":
            yield Message("assistant", words_in(item), tuple(map(read_call, calls_in(item))))
        else:
            yield Message("system" if role in ("system", "developer") else "user", text_in(content))

    def read_event(self, event: Json, draft: Draft) -> None:
        draft.identify(event.get("id"), event.get("model"))
        if usage := mapping(event.get("usage") or dig(event, "x_groq", "usage")):
            draft.input_tokens = count(usage.get("prompt_tokens"))
            draft.output_tokens = count(usage.get("completion_tokens"))
            draft.cached_tokens = count(dig(usage, "prompt_tokens_details", "cached_tokens")) or 0
        if event.get("type") == "[DONE]" and draft.choices_ended:
            draft.complete = True
        choices = objects(event.get("choices"))
        for choice in choices:
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise BadReply(describe_error(choice.get("error") or "The model failed."))
        # With n > 1 the trace follows the first choice, as agents do.
        if choices and isinstance(choices[0].get("message"), dict) and "delta" not in choices[0]:
            _read_message(choices[0], draft)
            return
        for choice in choices:
            _read_delta(choice, draft)


def words_in(message: Json) -> str:
    spoken = message.get("refusal") or dig(message, "audio", "transcript")
    return text_in(message.get("content"), "") or string(spoken)


def calls_in(message: Json) -> list[Json]:
    calls = objects(message.get("tool_calls"))
    # Some gateways repeat the first tool call in the legacy field.
    if not calls and isinstance(message.get("function_call"), dict):
        return [{"function": message["function_call"]}]
    return calls


def read_call(call: Json) -> AskedCall:
    spec = mapping(call.get("function") or call.get("custom"))
    args = spec.get("arguments", spec.get("input"))
    text = "" if args is None else as_text(args)
    return AskedCall(string(call.get("id")) or None, string(spec.get("name")), text)


def _offered(body: Json) -> list[Json]:
    return objects(body.get("tools")) + objects(body.get("functions"))


def _checked_calls(message: Json) -> list[Json]:
    listed: Any = message.get("tool_calls")
    if listed and listed != objects(listed):
        raise BadReply("The reply's tool_calls is not a list of objects.")
    return calls_in(message)


def _read_message(choice: Json, draft: Draft) -> None:
    draft.text.append(words_in(choice["message"]))
    for call in _checked_calls(choice["message"]):
        draft.start_call(None, read_call(call))
    draft.end(choice.get("finish_reason"))


def _read_delta(choice: Json, draft: Draft) -> None:
    number, reason = count(choice.get("index")) or 0, string(choice.get("finish_reason"))
    if isinstance(delta := choice.get("delta"), dict):
        draft.choices_ended.setdefault(number, False)
        if number == 0:
            draft.text.append(words_in(delta))
            for call in _checked_calls(delta):
                _read_call_piece(count(call.get("index")), read_call(call), draft)
    if reason and number in draft.choices_ended:
        draft.choices_ended[number] = True
        draft.end(reason if number == 0 else None)
    draft.complete = draft.complete and all(draft.choices_ended.values())


def _read_call_piece(index: int | None, piece: AskedCall, draft: Draft) -> None:
    call = draft.open_calls.get(index)
    if call is None:
        is_new = True
    elif piece.id and call.id:
        # Servers that number every call 0, or none, tell them apart by id; others
        # give each piece of one call an id of its own.
        is_new = piece.id != call.id and bool(piece.name)
    else:
        is_new = bool(piece.name) and _begins_again(call.pieces, piece.raw_args or "")
    if call is None or is_new:
        call = draft.start_call(index, AskedCall(piece.id, "", ""))
    call.id = call.id or piece.id
    # A name may come in pieces, or whole with every piece of the arguments.
    if piece.name != call.name:
        call.name += piece.name
    if piece.raw_args:
        call.pieces.append(piece.raw_args)


def _begins_again(pieces: list[str], args: str) -> bool:
    """No JSON object goes on with `{` after `}`, so that is the next call."""
    return bool(pieces) and pieces[-1].rstrip().endswith("}") and args.lstrip()[:1] in ("{", "")
