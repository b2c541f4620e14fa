"""A trace view that notes what each assertion wanted, for the rules that are built from them."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.groups import Group, OneOf, Repeat, call_patterns
from pytest_agenttrace.expect.log import AssertionLog
from pytest_agenttrace.expect.patterns import read
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.optimize.rollout import Expectation


@dataclass(slots=True)
class NotingLog(AssertionLog):
    """With `lenient`, a failed assertion lets the test go on."""

    lenient: bool = False
    expectations: list[Expectation] = field(default_factory=list)


class NotingView(TraceView):
    log: NotingLog


def _noting(assertion: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(assertion)
    def noted(view: NotingView, /, *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        try:
            result = assertion(view, *args, **options)
        except AssertionError:
            view.log.expectations.append(
                _expectation(view, assertion.__name__, False, args, options)
            )
            if view.log.lenient:
                return None
            raise
        view.log.expectations.append(_expectation(view, assertion.__name__, True, args, options))
        return result

    return noted


for _name in dir(TraceView):
    if _name.startswith("assert_"):
        setattr(NotingView, _name, _noting(getattr(TraceView, _name)))


def _expectation(
    view: TraceView, name: str, held: bool, args: tuple[Any, ...], options: dict[str, Any]
) -> Expectation:
    if not name.endswith(("_called", "_calls", "_order", "_only")):
        return Expectation(name, held)
    patterns = read(args or [*filter(None, [options.get("pattern")])], name)
    named = [each for pattern in patterns for each in call_patterns(pattern)]
    if name == "assert_not_called" or 0 in (options.get("times"), options.get("at_most")):
        return Expectation(name, held, forbidden=tuple(each.name for each in named if each.is_bare))
    optional = name == "assert_only" or options.get("at_least") == 0
    needed = [] if optional else [each for pattern in patterns for each in _needed(pattern)]
    is_whole = name == "assert_only" or (name == "assert_calls" and ... not in args)
    extra = {call.name for call in view.trace.seen_calls} - {each.name for each in named}
    return Expectation(
        name,
        held,
        wanted=tuple(each.name for each in needed),
        forbidden=tuple(sorted(extra)) if is_whole and not held else (),
        arguments={each.name: list(each.args) for each in needed if each.args},
    )


def _needed(pattern: Pattern) -> Iterator[CallPattern]:
    if isinstance(pattern, CallPattern):
        yield pattern
    elif isinstance(pattern, Group) and not (isinstance(pattern, Repeat) and not pattern.at_least):
        for member in pattern.members[:1] if isinstance(pattern, OneOf) else pattern.members:
            yield from _needed(member)
