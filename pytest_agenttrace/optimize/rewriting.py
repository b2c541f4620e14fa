"""Changes a model request on its way out: the candidate's texts go in, and a coach's hint."""

from collections.abc import Iterator, Sequence
from typing import Any

from pytest_agenttrace.optimize.rollout import Prompts
from pytest_agenttrace.optimize.targets import tool_of
from pytest_agenttrace.optimize.templates import Template
from pytest_agenttrace.trace.messages import ModelRequest

Json = dict[str, Any]

_TOOL_LISTS = ("tools", "functions", "toolConfig")
_PROMPT_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction", "prompt")
_TEXT_FIELDS = ("content", "text", "output", "result")
_MODELS_OWN = ("assistant", "model", "tool", "function")


class Rewriter:
    """`handed_over` holds the files that the agent got from `agent_prompt`."""

    def __init__(self, targets: Sequence[str], originals: Prompts) -> None:
        self._templates = {name: Template(text) for name, text in originals.items()}
        self._tools = {name: tool for name in targets if (tool := tool_of(name))}
        self.handed_over: set[str] = set()

    def put_in(self, prompts: Prompts, body: Json, conversation: str | None) -> set[str]:
        """Changes `body`, and returns the targets that it holds."""
        reached = set()
        # One prompt may quote another, so the longer is looked for first.
        names = sorted(self._templates, key=lambda name: -len(self._templates[name].text))
        for holder, key in _prompt_places(body, conversation):
            for name in names:
                text = self._swapped(name, holder[key], prompts.get(name))
                if text is not None:
                    holder[key] = text
                    reached.add(name)
        for name, tool in self._tools.items():
            for declared in _declarations(body, tool):
                reached.add(name)
                if name in prompts:
                    declared["description"] = prompts[name]
        return reached

    def _swapped(self, name: str, sent: str, candidate: str | None) -> str | None:
        original = self._templates[name]
        swapped = original.swap(sent, candidate or original.text)
        if name not in self.handed_over:
            return swapped
        given = Template(candidate) if candidate else original
        if swapped is None:
            return sent if given.landmark in sent else None
        # The agent has the candidate already, and that often begins with the original.
        has_it = len(given.text) >= len(original.text) and given.swap(sent, given.text)
        return sent if has_it else swapped


def add_hint(plan: Sequence[str], request: ModelRequest, body: Json, conversation: str) -> None:
    """Ends the last message with the name of the next tool in the plan."""
    called = {call.name for message in request.conversation() for call in message.calls}
    offered = {tool.name for tool in request.tools}
    tool = next((name for name in plan if name in offered and name not in called), None)
    talk = body.get(conversation)
    last = talk[-1] if isinstance(talk, list) and talk else {conversation: None}
    places = [(body, conversation)] if isinstance(talk, str) else list(_texts(last))
    if tool and places:
        holder, key = places[-1]
        holder[key] += f"\n\nDo not answer yet. Call the tool {tool} now."


def _prompt_places(body: Json, conversation: str | None) -> Iterator[tuple[Json, str]]:
    for name in (*_PROMPT_FIELDS, conversation or ""):
        value = body.get(name)
        if isinstance(value, str):
            yield body, name
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and item.get("role") not in _MODELS_OWN:
                yield from _texts(item)


def _texts(value: Any) -> Iterator[tuple[Json, str]]:
    for holder in _objects(value):
        yield from ((holder, key) for key in _TEXT_FIELDS if isinstance(holder.get(key), str))


def _declarations(body: Json, tool: str) -> Iterator[Json]:
    lists = [body.get(name) for name in _TOOL_LISTS]
    # A schema may have a property or an example with the same name, so none is entered.
    named = _objects(lists, stop_at="name")
    return (each for each in named if each.get("name") == tool)


def _objects(value: Any, stop_at: str | None = None) -> Iterator[Json]:
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack += reversed(item)
        elif isinstance(item, dict):
            yield item
            # Bedrock's `toolChoice` names a tool as well.
            inner = (item[key] for key in reversed(item) if key != "toolChoice")
            stack += () if stop_at in item else inner
