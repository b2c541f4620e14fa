"""When a test's trials may stop, and what they then show about its true pass rate.

This is an exact sequential binomial test. Each wrong verdict has an allowance of `ERROR`, which is
released as the trials go on. After each trial, the most extreme counts become verdicts for as long
as the chance of all verdicts so far, for a test exactly at the rate, stays within what is released.
"""

from collections.abc import Callable, Iterable
from math import ceil, log, sqrt
from typing import Literal

from pytest_agenttrace.errors import UsageError

Verdict = Literal["pass", "fail", "inconclusive"]

ERROR = 0.05
MOST_TRIALS = 1_000  # The number of orders in which so many can fall still fits a float.


class Plan:
    """With no `pass_rate`, all the trials run and each must pass."""

    def __init__(self, most: int, pass_rate: float | None = None) -> None:
        if most > MOST_TRIALS:
            raise UsageError(f"trials={most} is above the limit of {MOST_TRIALS:,}.")
        self.most, self.pass_rate = most, pass_rate
        # For each number of trials: in how many orders each number of passes can be reached.
        self._orders: list[dict[int, float]] = [{0: 1.0}]
        self._verdicts: dict[tuple[int, int], Verdict] = {}
        self._spent = {"pass": 0.0, "fail": 0.0}
        for ran in range(1, most + 1):
            self._orders.append(self._after_one_more(ran - 1))
            if pass_rate is not None:
                self._settle("pass", ran, reversed(self._orders[ran]), pass_rate)
                self._settle("fail", ran, self._orders[ran], pass_rate)
        if pass_rate is not None and "pass" not in self._verdicts.values():
            raise UsageError(_out_of_reach(most, pass_rate))

    def verdict(self, passed: int, ran: int) -> Verdict | None:
        """None while the trials must go on."""
        if ran < self.most:
            return self._verdicts.get((passed, ran))
        if self.pass_rate is None:
            return "pass" if passed == ran else "fail"
        return self._verdicts.get((passed, ran), "inconclusive")

    def interval(self, passed: int, ran: int) -> tuple[float, float]:
        """The true rate lies beyond each end with a chance of at most `ERROR`.

        It allows for the stopping rule: the sooner a run passes, the better it ranks.
        """
        sooner = [end for end, said in self._verdicts.items() if said == "pass" and end[1] < ran]
        better = sooner + [(more, ran) for more in self._orders[ran] if more > passed]
        low = _rate_at(ERROR, lambda rate: self._chance([*better, (passed, ran)], rate))
        high = _rate_at(1 - ERROR, lambda rate: self._chance(better, rate))
        return low, high

    def _after_one_more(self, ran: int) -> dict[int, float]:
        orders: dict[int, float] = {}
        for passed, count in self._orders[ran].items():
            if (passed, ran) not in self._verdicts:
                orders[passed] = orders.get(passed, 0) + count
                orders[passed + 1] = count
        return orders

    def _settle(self, verdict: Verdict, ran: int, extremes: Iterable[int], rate: float) -> None:
        # Most is released early, since a sound or a broken test shows itself at once.
        released = ERROR * sqrt(ran / self.most)
        for passed in extremes:
            spent = self._spent[verdict] + self._chance([(passed, ran)], rate)
            if spent > released:
                return
            self._spent[verdict] = spent
            self._verdicts[passed, ran] = verdict

    def _chance(self, ends: Iterable[tuple[int, int]], rate: float) -> float:
        return sum(
            self._orders[ran][passed] * rate**passed * (1 - rate) ** (ran - passed)
            for passed, ran in ends
        )


def _rate_at(target: float, chance: Callable[[float], float]) -> float:
    """Where a chance that grows with the rate reaches the target."""
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if chance(middle) < target else (low, middle)
    return round(low, 6)


def _out_of_reach(most: int, rate: float) -> str:
    if rate == 1:
        return (
            "No number of trials can show pass_rate=1. "
            "Leave pass_rate out to require that every trial passes."
        )
    return (
        f"trials={most} could never show pass_rate={rate:g}, even if every trial passed. "
        f"That takes at least {ceil(log(ERROR) / log(rate))} trials."
    )
