"""The `agent_tools` fixture's object: watch tools, stub them, make them fail."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from types import FunctionType
from typing import Any, NoReturn

from pytest_agenttrace.errors import SideEffectBlocked, UsageError, did_you_mean
from pytest_agenttrace.recording import bypass
from pytest_agenttrace.recording.finding import find_seams
from pytest_agenttrace.recording.journal import Journal
from pytest_agenttrace.recording.stubs import Stub, Stubs, fold
from pytest_agenttrace.recording.tripwire import tripwire
from pytest_agenttrace.recording.watch import Watch
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.model import Trace

Error = BaseException | type[BaseException]


class AgentTools:
    def __init__(
        self, journal: Journal, trace: Callable[[], Trace], side_effect_tools: Collection[str]
    ) -> None:
        self._journal = journal
        self._trace = trace
        self._watches: dict[tuple[int, Any], Watch] = {}
        self._undo = ExitStack()
        self.stubs = Stubs(side_effect_tools, journal.problems.append)

    @property
    def watched_names(self) -> list[str]:
        return sorted({name for watch in self._watches.values() for name in watch.seam.names()})

    def watch(self, tools: Any, *more: Any) -> None:
        """Record what these tools receive, return and raise, until the test ends.

        Takes a dict or list of functions, a framework's tools, toolset or agent, or an MCP client
        session. They are changed in place, so the agent needs no change.
        """
        __tracebackhide__ = True
        self._require_open()
        # All are found before any is changed, so a refusal leaves nothing half watched.
        for seam in [seam for target in (tools, *more) for seam in find_seams(target)]:
            known = self._watches.get(seam.place)
            if known is None or not known.is_in(seam):
                watch = self._watches[seam.place] = Watch(seam, self._journal, self.stubs)
                self._undo.callback(watch.undo)
                self._guard(watch)

    def stub(self, name: str, result: Any, *later: Any, optional: bool = False) -> None:
        """Answer calls to a watched tool with `result`, in place of running it.

        Further arguments answer the following calls, and the last one repeats. An exception is
        raised, and a function is called with the tool's arguments.
        """
        __tracebackhide__ = True
        self._stub_for(name, optional).answer_with((result, *later))

    def fail(
        self,
        name: str,
        error: Error | Sequence[Error],
        times: int | None = None,
        *,
        optional: bool = False,
    ) -> None:
        """Make a watched tool raise: always, `times` times, or once for each error of a list.

        After that its stub answers, or the tool runs.
        """
        __tracebackhide__ = True
        several = isinstance(error, list | tuple)
        errors = list(error) if isinstance(error, list | tuple) else [error]
        if not errors or not all(map(_is_error, errors)):
            raise UsageError(
                f"fail({name!r}, ...) takes an exception, such as TimeoutError('ledger'), or a "
                f"list of them, not {error!r}."
            )
        if times is not None and (type(times) is not int or times < 1):
            raise UsageError(f"fail({name!r}, ...): times must be 1 or more, not {times!r}.")
        stub = self._stub_for(name, optional)
        stub.errors = errors
        stub.failures_left = times or (len(errors) if several else math.inf)

    def problems(self) -> list[BaseException]:
        """Stubs that the agent went round, and stubs of tools that no MCP server had."""
        found = [
            self._never_listed(name) or bypass.bypass_of(name, stub, self._trace())
            for name, stub in self.stubs.items()
        ]
        found += [
            bypass.bypass_of(name, replace(stub, unwatched_before=0), self._trace())
            for name, stub in self.stubs.inherited.items()
            if name not in self.stubs
        ]
        return [problem for problem in found if problem]

    def close(self) -> None:
        self._undo.close()
        self.stubs.in_force = False

    def _stub_for(self, name: str, optional: bool) -> Stub:
        __tracebackhide__ = True
        self._require_open()
        if not isinstance(name, str):
            raise UsageError(f"A tool is named by a string, not by {name!r}.")
        names_may_follow = any(not watch.seam.names() for watch in self._watches.values())
        if name not in self.watched_names and not names_may_follow:
            raise _unknown(name, self.watched_names)
        if name not in self.stubs:
            earlier = bypass.unwatched_calls(self._trace(), name)
            self.stubs[name] = Stub(unwatched_before=len(earlier))
            for watch in self._watches.values():
                self._guard(watch)
        self.stubs[name].optional |= optional
        return self.stubs[name]

    def _never_listed(self, name: str) -> UsageError | None:
        if self.stubs[name].reached or name in self.watched_names:
            return None
        offered = self._trace().maybe_tools_offered
        names = [*self.watched_names, *(() if isinstance(offered, Missing) else offered)]
        return None if name in names else _unknown(name, names)

    def _guard(self, watch: Watch) -> None:
        name = watch.seam.name
        function = getattr(watch.function, "__func__", watch.function)
        if name not in self.stubs or name is None or not self.stubs.has_side_effects(name):
            return
        # A function of another name may serve other tools too, which must go on working.
        if type(function) is not FunctionType or fold(function.__name__) != fold(name):
            return

        def stop() -> NoReturn:
            __tracebackhide__ = True
            blocked = SideEffectBlocked(
                f"The stub for {name!r} was bypassed, and the run was stopped before the real "
                f"tool ran. {bypass.ADVICE}"
            )
            self._journal.problems.append(blocked)
            self.stubs[name].optional = True  # Reported here, so not again at the end.
            raise blocked

        self._undo.enter_context(tripwire(function, stop))

    def _require_open(self) -> None:
        if self._journal.closed:
            raise UsageError("This agent_tools belongs to a test or capture() that has ended.")


def _is_error(error: object) -> bool:
    return issubclass(error if isinstance(error, type) else type(error), BaseException)


def _unknown(name: str, known: Collection[str]) -> UsageError:
    if not known:
        return UsageError(f"No tool named {name!r} is watched. Call agent_tools.watch() first.")
    hint = did_you_mean(name, known) or f" Watched: {', '.join(sorted(known))}."
    return UsageError(f"No tool named {name!r} is watched.{hint}")
