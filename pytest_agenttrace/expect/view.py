"""The object that a test holds: a live view of a run, and the assertions on it."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from pytest_agenttrace.errors import MissingEvidence, UsageError, did_you_mean
from pytest_agenttrace.expect import counts, failures, order
from pytest_agenttrace.expect.call_pattern import Pattern
from pytest_agenttrace.expect.facts import Facts
from pytest_agenttrace.expect.groups import bounded_repeats, listed, matches_everything, names_of
from pytest_agenttrace.expect.log import AssertionLog
from pytest_agenttrace.expect.patterns import Written, check_count, read, read_singles
from pytest_agenttrace.expect.schemas import check_valid_args
from pytest_agenttrace.expect.spelling import check_spelling
from pytest_agenttrace.trace.drawing import show_value
from pytest_agenttrace.trace.nodes import ToolCall

__all__ = ["AssertionLog", "TraceView"]

P = ParamSpec("P")
R = TypeVar("R")


def _assertion(
    method: Callable[Concatenate["TraceView", P], R],
) -> Callable[Concatenate["TraceView", P], R]:
    """Logs the verdict, and names a misspelt option."""

    @functools.wraps(method)
    def logged(view: "TraceView", /, *args: P.args, **options: P.kwargs) -> R:
        __tracebackhide__ = True
        try:
            result = method(view, *args, **options)
        except AssertionError as failure:
            view.log.failed += 1
            # Our own frames say nothing about the agent.
            raise failure.with_traceback(None) from None
        except TypeError:
            _check_usage(method, (view, *args), options)
            raise
        view._check_model_replied()
        view.log.passed += 1
        return result

    return logged


def _check_usage(
    method: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]
) -> None:
    __tracebackhide__ = True
    signature = inspect.signature(method)
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        names = list(signature.parameters)[1:]
        unknown = next((option for option in options if option not in names), None)
        if unknown is None:
            raise UsageError(f"{method.__name__}(): {error}.") from None
        hint = (
            did_you_mean(unknown, names) or f" A tool's arguments go in call(name, {unknown}=...)."
        )
        raise UsageError(f"{method.__name__}() has no option {unknown!r}.{hint}") from None


class TraceView(Facts):
    """A run's facts and assertions. A pattern is a tool's name or `call(name, ...)`."""

    @_assertion
    def assert_called(
        self,
        pattern: Written,
        *,
        times: int | None = None,
        at_least: int | None = None,
        at_most: int | None = None,
    ) -> ToolCall | Any:
        """The pattern matches once or more, or as often as given. Returns the first match.

        `at_most` alone still needs one call: add `at_least=0` to allow none.
        """
        __tracebackhide__ = True
        [single] = self._noted(read_singles([pattern], "assert_called()"))
        least, most = counts.bounds(times, at_least, at_most)
        if least == 0:
            check_spelling(self._source(), [single])
        return counts.check_called(self.trace, single, least, most)

    @_assertion
    def assert_not_called(self, *patterns: Written) -> None:
        """No call matches any of the patterns, even loosely. A failed attempt is a call."""
        __tracebackhide__ = True
        forbidden = self._noted(read_singles(patterns, "assert_not_called()"))
        check_spelling(self._source(), forbidden)
        counts.check_not_called(self.trace, forbidden)

    @_assertion
    def assert_only(self, *patterns: Written) -> None:
        """Every call matches one of the patterns."""
        __tracebackhide__ = True
        counts.check_only(self.trace, self._noted(read_singles(patterns, "assert_only()")))

    @_assertion
    def assert_calls(self, *patterns: Written) -> None:
        """The whole sequence of calls matches. `...` is any run of calls; no pattern means none."""
        __tracebackhide__ = True
        trace = self.trace
        if names := order.names_that_match(trace, patterns):
            self.log.tools |= names
            return
        sequence = self._noted(read(patterns, "assert_calls()"))
        if matches_everything(sequence):
            raise UsageError(f"assert_calls({listed(sequence)}) holds for every run.")
        check_spelling(self._source(), bounded_repeats(sequence))
        order.check_calls(trace, sequence)

    @_assertion
    def assert_order(self, *patterns: Written) -> None:
        """Each was called, and only in rounds after the first call of the one before it."""
        __tracebackhide__ = True
        steps = self._noted(read_singles(patterns, "assert_order()"))
        if len(steps) < 2:
            raise UsageError("assert_order() needs two patterns or more.")
        order.check_order(self.trace, steps)

    @_assertion
    def assert_valid_args(self) -> None:
        """Each call names an offered tool, fits its schema, and reached it with the same types."""
        __tracebackhide__ = True
        check_valid_args(self.trace)

    @_assertion
    def assert_no_errors(self) -> None:
        """No tool failed."""
        __tracebackhide__ = True
        failures.check_no_errors(self.trace)

    @_assertion
    def assert_no_loops(self, at_most: int = 3) -> None:
        """No call or cycle of calls runs more often than this unchanged, or while it fails."""
        __tracebackhide__ = True
        check_count("assert_no_loops()", "at_most", at_most, least=1)
        failures.check_no_loops(self.trace, at_most)

    @_assertion
    def assert_grounded(self) -> None:
        """Each figure and date in the answer stands in the input, the prompt or a tool's result."""
        __tracebackhide__ = True
        from pytest_agenttrace.expect.grounding.check import check_grounded

        check_grounded(self.trace)

    @_assertion
    def assert_unchanged(
        self, args: Literal["values", "shapes", "ignore"] = "values", ignore: Iterable[str] = ()
    ) -> None:
        """The calls match an approved baseline. Order within a round does not count."""
        __tracebackhide__ = True
        from pytest_agenttrace.expect.unchanged import check_unchanged

        self.log.tools |= check_unchanged(self.trace, self._baseline, self._narrow, args, ignore)

    def _check_model_replied(self) -> None:
        """An agent that swallows a wrong key or an outage would pass every test of what it avoids.

        A loaded trace, which has no baseline, only tells what happened.
        """
        __tracebackhide__ = True
        if self._baseline is None or (trace := self._source()).seen_calls:
            return
        rounds = trace.seen_model_calls
        if rounds and all(each.error for each in rounds):
            raise MissingEvidence(
                "Every model call failed, so the run does not show what the agent would do: "
                f"{show_value(rounds[-1].error, 200)}\nTo test that failure, assert on `outcome` "
                "and `calls`."
            )

    def _noted(self, patterns: list[Pattern]) -> list[Pattern]:
        self.log.tools |= names_of(patterns)
        return patterns
