"""The pattern for one tool call."""

from collections.abc import Hashable, Mapping
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.shapes import Shape, spelled_in
from pytest_agenttrace.expect.values import NotAValue, compile_value, key_of, matches, show_pattern
from pytest_agenttrace.trace.drawing import printable
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.nodes import ToolCall

Fit = bool | Missing

_NO_RESULT = "a failed call returns nothing. Read `.error` on the call that assert_called() gives."


class Pattern(NotAValue):
    """Describes calls. It checks nothing until an assertion is given it."""

    __slots__ = ()
    depth = 0

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        raise self._misuse()

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if isinstance(other, ToolCall | str):
            raise self._misuse()
        return self is other

    __hash__ = object.__hash__

    def key(self) -> Hashable:
        """Equal only for patterns that match the same calls."""
        return id(self)

    def _misuse(self) -> UsageError:
        return UsageError(
            f"{self!r} is a pattern, and checks nothing in a bare `assert`, `==` or `in`. "
            "Pass it to an assertion, such as agent_trace.assert_called(...)."
        )


class CallPattern(Pattern):
    """`result` holds no pattern or one; `fails` is None where either outcome will do."""

    __slots__ = ("args", "exact", "fails", "name", "result")

    def __init__(
        self,
        name: str,
        args: dict[str, Any],
        exact: bool = False,
        fails: bool | None = None,
        result: tuple[Any, ...] = (),
    ) -> None:
        self.name = name
        self.args = args
        self.exact = exact
        self.fails = fails
        self.result = result

    def exactly(self) -> "CallPattern":
        """The call has no arguments but those named."""
        return CallPattern(self.name, self.args, True, self.fails, self.result)

    def succeeded(self) -> "CallPattern":
        """The tool ran without an error."""
        return self._ending(fails=False)

    def failed(self) -> "CallPattern":
        """The tool raised, or reported an error."""
        return self._ending(fails=True)

    def returning(self, shape: object) -> "CallPattern":
        """The tool's result matches `shape`, which is written like an argument's pattern."""
        __tracebackhide__ = True
        if self.result:
            raise UsageError(f"{self!r} already says what it returns.")
        if self.fails:
            raise UsageError(f"{self!r}: {_NO_RESULT}")
        result = compile_named(shape, f"call({self.name!r}).returning(...)")
        return CallPattern(self.name, self.args, self.exact, self.fails, (result,))

    def _ending(self, *, fails: bool) -> "CallPattern":
        if self.fails is (not fails):
            raise UsageError(f"{self!r} cannot both succeed and fail.")
        if fails and self.result:
            raise UsageError(f"{self!r}: {_NO_RESULT}")
        return CallPattern(self.name, self.args, self.exact, fails, self.result)

    def fit(self, call: ToolCall, doubt: bool = False, defaults: Mapping[str, Any] = {}) -> Fit:
        """Whether the call matches, or the absent fact on which that hangs.

        `defaults` stand in for arguments that the model left out.
        """
        if call.name != self.name:
            return False
        fit = self._args_fit(call.maybe_args, doubt, defaults) if self.args or self.exact else True
        if fit is False or (self.fails is None and not self.result):
            return fit
        fits = (fit, self.outcome_fit(call), self.result_fit(call, doubt))
        return False if False in fits else next((each for each in fits if each is not True), True)

    def _args_fit(self, sent: Any, doubt: bool, defaults: Mapping[str, Any]) -> Fit:
        if sent is None:
            return doubt
        if type(sent) is Missing:
            return sent
        for key, wanted in self.args.items():
            if key in sent:
                if not matches(wanted, sent[key], doubt):
                    return False
            elif key not in defaults or type(wanted) is Shape or not matches(wanted, defaults[key]):
                return False
        return not self.exact or sent.keys() <= self.args.keys()

    def outcome_fit(self, call: ToolCall) -> Fit:
        error = call.maybe_error
        if self.fails is None:
            # The text of an error is not something that the tool returned.
            return not (self.result and isinstance(error, str))
        return error if isinstance(error, Missing) else self.fails is (error is not None)

    def result_fit(self, call: ToolCall, doubt: bool = False) -> Fit:
        result = call.maybe_result
        if not self.result:
            return True
        if isinstance(result, Missing):
            return result
        # Results travel as text, so a tool's 3 arrives as "3".
        return matches(self.result[0], result, doubt) or (
            isinstance(result, str) and matches(self.result[0], _scalar_in(result), doubt)
        )

    @property
    def is_bare(self) -> bool:
        return not (self.args or self.exact or self.result) and self.fails is None

    def key(self) -> Hashable:
        if self.is_bare:
            return self.name
        return self.name, key_of(self.args), self.exact, self.fails, *map(key_of, self.result)

    def __repr__(self) -> str:
        args = (f"{printable(key)}={show_pattern(item)}" for key, item in self.args.items())
        text = printable(self.name) + (f"({', '.join(args)})" if self.args or self.exact else "")
        text += ".exactly()" * self.exact
        text += {None: "", True: ".failed()", False: ".succeeded()"}[self.fails]
        return text + "".join(f".returning({show_pattern(item)})" for item in self.result)


def _scalar_in(text: str) -> Any:
    """The number, boolean or null that was written as exactly this text, if any."""
    meant = spelled_in(text)
    is_scalar = isinstance(meant, int | float | None)
    return meant if is_scalar and text in (str(meant), "true", "false", "null") else text


def compile_named(pattern: object, place: str) -> Any:
    __tracebackhide__ = True
    try:
        return compile_value(pattern)
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
