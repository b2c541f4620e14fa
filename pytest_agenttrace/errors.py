"""Errors that are not verdicts on the agent. A failed assertion is a plain `AssertionError`."""

from collections.abc import Iterable


class AgentTraceError(Exception):
    """The test could not reach a verdict, so it fails even under `xfail`."""


class MissingEvidence(AgentTraceError):
    """The run's spans do not hold the fact that was asked for."""


class UsageError(AgentTraceError):
    """A wrong option, setting, marker, pattern or argument."""


class FileError(AgentTraceError):
    """A file cannot be read or written. The message names it."""


class RunStopped(BaseException):
    """Ends an agent's run. Not an `Exception`, because SDKs retry those and agents swallow them."""


class ReplayMiss(RunStopped):
    """A request has no recorded reply, and the mode forbids sending it."""


class BudgetSpent(RunStopped):
    """The test or the whole run has used up its live model calls."""


class SideEffectBlocked(RunStopped):
    """The model asked for a tool with side effects that the test did not stub."""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""
