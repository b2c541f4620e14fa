"""A seam is a place where a tool's function is kept, so that another can be put there."""

import inspect
from collections.abc import Callable, Collection, MutableMapping, MutableSequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wrapt import FunctionWrapper

from pytest_agenttrace.recording.values import as_text, is_a, named_arguments, snapshot

Function = Callable[..., Any]

_CONTEXTS = (
    "pydantic_ai.RunContext",
    "agents.RunContextWrapper",
    "langchain_core.BaseRunManager",
    "langchain_core.BaseCallbackManager",
    "langgraph.ToolRuntime",
    "strands.ToolContext",
    "google.ReadonlyContext",
)


class Watched(FunctionWrapper):  # type: ignore[type-arg]
    """A transparent proxy, so whatever builds a schema from it sees the function itself."""

    def __copy__(self) -> "Watched":
        return self

    def __deepcopy__(self, memo: object) -> "Watched":
        return self


@dataclass(frozen=True, slots=True)
class Invocation:
    name: str
    arguments: dict[str, Any]
    call_id: str | None = None


@dataclass(eq=False)
class Seam:
    """The attribute `key` of `owner`, or its item if `owner` is a dict or list.

    Adapters override the methods from `names` to `report` where a framework has conventions of
    its own. `name` is None where one function serves many tools, and `offered` names the arguments
    that come from the model where the framework adds others.
    """

    name: str | None
    owner: Any
    key: Any
    offered: Collection[str] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self.found = self._get()
        # Another watch's wrapper is passed over, or one call would be recorded twice.
        wrapped = Watched in (type(self.found), type(getattr(self.found, "_self_parent", None)))
        self.function: Function = self.found.__wrapped__ if wrapped else self.found
        self._inherited = not self._is_item and self.key not in getattr(
            self.owner, "__dict__", (self.key,)
        )

    @property
    def place(self) -> tuple[int, Any]:
        return id(self.owner), self.key

    @cached_property
    def signature(self) -> inspect.Signature | None:
        try:
            return inspect.signature(self.function)
        except ValueError:
            return None

    def put(self, function: Function) -> None:
        if self._is_item:
            self.owner[self.key] = function
        elif isinstance(self.owner, type):
            setattr(self.owner, self.key, function)
        else:
            object.__setattr__(self.owner, self.key, function)

    def take_back(self, function: Function) -> None:
        """Undo `put`, unless the test has since put something else there."""
        if isinstance(self.owner, MutableSequence):
            for index, item in enumerate(self.owner):
                if item is function:
                    self.owner[index] = self.found
        elif self._get() is not function:
            return
        elif self._inherited:
            del vars(self.owner)[self.key]
        else:
            self.put(self.found)

    def names(self) -> Collection[str]:
        return () if self.name is None else (self.name,)

    def read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        arguments, call_id = {}, None
        for name, value in named_arguments(self.signature, args, kwargs).items():
            if is_a(value, *_CONTEXTS):
                call_id = getattr(value, "tool_call_id", getattr(value, "function_call_id", None))
            elif self.offered is None or name in self.offered:
                arguments[name] = snapshot(value)
        return Invocation(str(self.name), arguments, call_id)

    def check(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Raise TypeError if the function would refuse these arguments."""
        if self.signature is None:
            return
        if inspect.unwrap(self.function) is self.function:
            self.signature.bind(*args, **kwargs)
        else:
            # A decorator may supply the arguments that seem to be missing.
            self.signature.bind_partial(**kwargs)

    def deliver(self, outcome: Any) -> Any:
        """A stub's result or error, in the form that the function would give it."""
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def report(self, returned: Any) -> tuple[str, str | None]:
        """The result as text, and the error if the result stands for one."""
        return as_text(returned), None

    @property
    def _is_item(self) -> bool:
        return isinstance(self.owner, MutableMapping | MutableSequence)

    def _get(self) -> Any:
        if isinstance(self.owner, MutableMapping):
            return self.owner.get(self.key)
        if isinstance(self.owner, type):
            return vars(self.owner)[self.key]
        return self.owner[self.key] if self._is_item else getattr(self.owner, self.key)
