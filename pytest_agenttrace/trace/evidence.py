"""Facts that a run's spans may not hold."""

from dataclasses import dataclass
from typing import TypeVar

from pytest_agenttrace.errors import MissingEvidence

T = TypeVar("T")
D = TypeVar("D")


@dataclass(frozen=True, slots=True)
class Missing:
    """Stands where a fact would be. `reason` says what is absent and how to switch it on."""

    reason: str


def known(fact: T | Missing) -> T:
    __tracebackhide__ = True
    if isinstance(fact, Missing):
        raise MissingEvidence(fact.reason)
    return fact


def or_else(fact: T | Missing, default: D) -> T | D:
    """For output that shows what is known. Never for a verdict."""
    return default if isinstance(fact, Missing) else fact
