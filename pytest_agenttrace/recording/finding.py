"""Finds the seams in whatever is handed to `watch`, and refuses what has none."""

import inspect
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence, ValuesView
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.recording.adapters import (
    google_adk,
    langchain,
    mcp,
    openai_agents,
    pydantic_ai,
    smolagents,
    strands,
)
from pytest_agenttrace.recording.adapters.functions import function_seam, is_function
from pytest_agenttrace.recording.seams import Seam

_ADAPTERS = (pydantic_ai, openai_agents, langchain, mcp, strands, google_adk, smolagents)
_TAKES = (
    "watch() takes a dict or list of functions, an MCP ClientSession, or the tools or agent of "
    "pydantic-ai, openai-agents, LangChain, Strands, Google ADK or smolagents."
)


def find_seams(target: Any) -> list[Seam]:
    __tracebackhide__ = True
    if isinstance(target, Mapping):
        seams = [seam for key in target for seam in _of_item(target, key, target[key])]
    elif isinstance(target, list | tuple | set | frozenset | ValuesView):
        seams = [seam for key, item in enumerate(target) for seam in _of_item(target, key, item)]
    else:
        seams = list(_of_item(None, None, target))
    if not seams:
        raise UsageError(f"Cannot watch an empty {type(target).__name__}. {_TAKES}")
    for seam in seams:
        if inspect.isgeneratorfunction(seam.found) or inspect.isasyncgenfunction(seam.found):
            raise UsageError(
                f"Cannot watch {seam.name!r}: it is a generator, so it has no one result to "
                "record or stub. Pass the other tools on their own."
            )
    return seams


def _of_item(holder: Any, key: Any, item: Any) -> Iterator[Seam]:
    __tracebackhide__ = True
    seams = [seam for adapter in _ADAPTERS for seam in adapter.seams(item)]
    if seams:
        yield from seams
    elif not is_function(item):
        where = f" at [{key!r}]" if holder is not None else ""
        raise UsageError(
            f"Cannot watch the {type(item).__name__}{where}: it holds no tool function that runs "
            f"in this process. {_TAKES}"
        )
    elif isinstance(holder, MutableMapping | MutableSequence):
        yield function_seam(holder, key)
    else:
        kept = "on its own" if holder is None else f"in a {type(holder).__name__}"
        raise UsageError(
            f"Cannot watch the function {getattr(item, '__name__', item)!r} {kept}: it cannot be "
            "replaced there. Pass the dict or list that the agent calls it through."
        )
