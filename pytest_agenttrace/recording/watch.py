"""The wrapper around one tool function: it records each call and lets a stub answer it."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from pytest_agenttrace.errors import describe
from pytest_agenttrace.recording import lineage
from pytest_agenttrace.recording.journal import Journal, listening
from pytest_agenttrace.recording.seams import Function, Invocation, Seam, Watched
from pytest_agenttrace.recording.stubs import REAL, Stubs
from pytest_agenttrace.recording.values import as_text, is_a, snapshot
from pytest_agenttrace.trace.records import ToolRecord

# Raised to pause a run, for a person's approval say. The tool has neither run nor failed.
_PAUSES = ("langgraph.GraphBubbleUp", "pydantic_ai.ApprovalRequired", "pydantic_ai.CallDeferred")

_in_force: list["Watch"] = []
_innermost: ContextVar["Watch | None"] = ContextVar("agenttrace_watch", default=None)


class Watch:
    def __init__(self, seam: Seam, journal: Journal, stubs: Stubs) -> None:
        self.seam = seam
        self._journal = journal
        self._stubs = stubs
        self.function = seam.function
        self._is_async = any(
            inspect.iscoroutinefunction(candidate)
            for candidate in (self.function, type(self.function).__call__)
        )
        self._wrapper = Watched(self.function, self._intercept)
        seam.put(self._wrapper)
        _in_force.append(self)

    def is_in(self, seam: Seam) -> bool:
        return seam.found is self._wrapper

    def undo(self) -> None:
        _in_force.remove(self)
        self.seam.take_back(self._wrapper)

    def _intercept(self, function: Function, _: Any, args: Any, kwargs: Any) -> Any:
        __tracebackhide__ = True
        watch = self._successor()
        if watch is None or watch._is_other_half_of(_innermost.get()):
            return function(*args, **kwargs)
        if watch._is_async:
            return watch._call_async(function, args, kwargs)
        return watch._call(function, args, kwargs)

    def _successor(self) -> "Watch | None":
        """An agent that was cached in an earlier test still holds that test's wrappers."""
        if not self._journal.closed:
            return self
        for watch in reversed(_in_force):
            if watch.seam.name == self.seam.name and watch.function == self.function:
                return watch
        return None

    def _is_other_half_of(self, outer: "Watch | None") -> bool:
        """A tool's async method may call its sync one, and that is one call."""
        return (
            outer is not None
            and outer is not self
            and outer.seam.owner is self.seam.owner
            and outer.seam.name == self.seam.name
        )

    def _call(self, function: Function, args: Any, kwargs: Any) -> Any:
        __tracebackhide__ = True
        call = _Call(self, self.seam.read(args, kwargs), listening() or self._journal)
        with call.running():
            returned = self._answer(call.invocation, function, args, kwargs)
        if inspect.iscoroutine(returned):
            return call.awaited(returned)
        return call.returned(returned)

    async def _call_async(self, function: Function, args: Any, kwargs: Any) -> Any:
        __tracebackhide__ = True
        returned = self._call(function, args, kwargs)
        return await returned if inspect.iscoroutine(returned) else returned

    def _answer(self, invocation: Invocation, function: Function, args: Any, kwargs: Any) -> Any:
        __tracebackhide__ = True
        if self._stubs.find(invocation.name):
            # A stub must not accept a call that the real function would refuse.
            try:
                self.seam.check(args, kwargs)
            except TypeError as error:
                raise TypeError(f"{invocation.name}() {error}") from None
        outcome = self._stubs.next_outcome(invocation.name)
        if outcome is REAL:
            return function(*args, **kwargs)
        answer = partial(self._stubbed, outcome, invocation)
        # A plain decorator around an async function: its caller still awaits the result.
        if self._is_async or inspect.iscoroutinefunction(inspect.unwrap(self.function)):
            return self._stubbed_async(answer)
        return self.seam.deliver(answer())

    def _stubbed(self, outcome: Any, invocation: Invocation) -> Any:
        if isinstance(outcome, type) and issubclass(outcome, BaseException):
            return outcome()
        if callable(outcome):
            return outcome(**snapshot(invocation.arguments))
        return snapshot(outcome)

    async def _stubbed_async(self, answer: Callable[[], Any]) -> Any:
        outcome = answer()
        return self.seam.deliver(await outcome if inspect.isawaitable(outcome) else outcome)


class _Call:
    """One call's record, from the arguments to the result."""

    def __init__(self, watch: Watch, invocation: Invocation, journal: Journal) -> None:
        self.invocation = invocation
        self._watch = watch
        self._journal = journal
        self._record = journal.open(
            ToolRecord,
            name=invocation.name,
            call_id=invocation.call_id,
            raw_args=as_text(invocation.arguments),
            received_args=invocation.arguments,
            watched=True,
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        __tracebackhide__ = True
        token = _innermost.set(self._watch)
        try:
            with lineage.inside(self._record):
                yield
        except BaseException as error:
            if is_a(error, *_PAUSES):
                self._journal.discard(self._record)
            else:
                self._journal.finish(self._record, error=describe(error))
            raise
        finally:
            _innermost.reset(token)

    def returned(self, value: Any) -> Any:
        result, error = self._watch.seam.report(value)
        self._journal.finish(self._record, result=result, error=error)
        return value

    async def awaited(self, pending: Awaitable[Any]) -> Any:
        __tracebackhide__ = True
        with self.running():
            value = await pending
        return self.returned(value)
