"""Ollama's own chat API, whose messages are close to OpenAI's."""

from dataclasses import replace

from pytest_agenttrace.wire.draft import Draft
from pytest_agenttrace.wire.openai_chat import OpenAIChat, calls_in, read_call, words_in
from pytest_agenttrace.wire.values import Json, count, mapping

_FIELDS = {
    *("model", "messages", "tools", "stream", "format", "options", "keep_alive", "think"),
    *("logprobs", "top_logprobs", "truncate", "shift"),
}


class OllamaChat(OpenAIChat):
    name = "ollama-chat"
    path = "/api/chat"
    needs = ("model", "messages")
    layout = replace(OpenAIChat.layout, schemas=("tools.*.function.parameters", "format"))

    def accepts(self, endpoint: str, body: Json) -> bool:
        # Many applications have an /api/chat of their own. Ollama's clients all say whether to
        # stream, and a request made by hand has no field that Ollama lacks.
        return super().accepts(endpoint, body) and ("stream" in body or body.keys() <= _FIELDS)

    def read_event(self, event: Json, draft: Draft) -> None:
        draft.identify(None, event.get("model"))
        message = mapping(event.get("message"))
        draft.text.append(words_in(message))
        for call in calls_in(message):
            draft.start_call(None, read_call(call))
        if event.get("done") is True:
            draft.input_tokens = count(event.get("prompt_eval_count"))
            draft.output_tokens = count(event.get("eval_count"))
            draft.end(event.get("done_reason"))
