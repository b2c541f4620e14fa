"""The members of the view that users hold. Each read reflects the run so far."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.explain import count_of_calls
from pytest_agenttrace.expect.log import AssertionLog
from pytest_agenttrace.expect.patterns import tool_name
from pytest_agenttrace.expect.spelling import check_tool_name
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.model import Outcome, Trace
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, ToolCall, Usage

if TYPE_CHECKING:
    from pytest_agenttrace.diff.baseline import Baseline


class Calls(list[ToolCall]):
    """A plain list, except that `"name" not in calls` is refused: it would always be true."""

    def __contains__(self, item: object) -> bool:
        __tracebackhide__ = True
        if isinstance(item, str):
            raise UsageError(
                f"This list holds calls, not names. Look for {item!r} in `tool_names`."
            )
        return super().__contains__(item)


class Facts:
    def __init__(
        self,
        source: Callable[[], Trace],
        *,
        baseline: "Baseline | None" = None,
        log: AssertionLog | None = None,
    ) -> None:
        self._source = source
        self._baseline = baseline
        self._narrow: Callable[[Trace], Trace] = lambda trace: trace
        self.log = AssertionLog() if log is None else log

    @property
    def trace(self) -> Trace:
        """The run as it stands now. Unlike this view, it never changes."""
        __tracebackhide__ = True
        return self._narrow(self._source())

    @property
    def calls(self) -> list[ToolCall]:
        """Every tool call attempted, in the order the model asked."""
        __tracebackhide__ = True
        return Calls(self.trace.calls)

    def calls_to(self, name: str) -> list[ToolCall]:
        __tracebackhide__ = True
        name = tool_name(name, "calls_to()")
        self.log.tools.add(name)
        calls = Calls(call for call in self.trace.calls if call.name == name)
        if not calls:
            check_tool_name(self._source(), name)
        return calls

    def agent(self, name: str) -> Self:
        """This view, narrowed to one agent."""
        __tracebackhide__ = True
        self.trace.agent(name)  # A wrong name fails here, not at some later line.
        return self._narrowed(lambda trace: trace.agent(name))

    @property
    def turns(self) -> list[Self]:
        """One view for each of the user's turns."""
        __tracebackhide__ = True
        return [self._turn(number) for number in range(len(self.trace.turns))]

    def _turn(self, number: int) -> Self:
        return self._narrowed(lambda trace: trace.turns[number])

    def _narrowed(self, narrow: Callable[[Trace], Trace]) -> Self:
        view = type(self)(self._source, baseline=self._baseline, log=self.log)
        view._narrow = lambda trace: narrow(self._narrow(trace))
        return view

    @property
    def tool_names(self) -> list[str]:
        __tracebackhide__ = True
        return self.trace.tool_names

    @property
    def model_calls(self) -> list[ModelCall]:
        """Each model call once, however many layers traced it."""
        __tracebackhide__ = True
        return self.trace.model_calls

    @property
    def usage(self) -> Usage:
        """Tokens and cost over all model calls."""
        __tracebackhide__ = True
        return self.trace.usage

    @property
    def tools_offered(self) -> dict[str, Tool]:
        __tracebackhide__ = True
        return self.trace.tools_offered

    @property
    def input(self) -> str:
        """The first user message."""
        __tracebackhide__ = True
        return self.trace.input

    @property
    def output(self) -> str | None:
        """The final answer."""
        __tracebackhide__ = True
        return self.trace.output

    @property
    def outcome(self) -> Outcome:
        __tracebackhide__ = True
        return self.trace.outcome

    @property
    def agents(self) -> list[AgentRun]:
        __tracebackhide__ = True
        return self.trace.agents

    @property
    def handoffs(self) -> list[tuple[str, str]]:
        __tracebackhide__ = True
        return self.trace.handoffs

    @property
    def roots(self) -> tuple[Node, ...]:
        __tracebackhide__ = True
        return self.trace.roots

    def __str__(self) -> str:
        return str(self.trace)

    def __repr__(self) -> str:
        return f"<trace of {count_of_calls(len(self.trace.seen_calls))}>"
