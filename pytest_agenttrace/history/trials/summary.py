"""What the trials of one test came to, as a run file keeps it and a report words it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.trials.plan import ERROR
from pytest_agenttrace.trace.drawing.text import first_few

_MOST_TRAJECTORIES = 6


@dataclass
class Trajectory:
    """Trials that made the same calls with the same arguments."""

    calls: list[str]
    passed: int = 0
    failed: int = 0

    @property
    def line(self) -> str:
        tally = (("passed", self.passed), ("failed", self.failed))
        counts = ", ".join(f"{count} {word}" for word, count in tally if count)
        return f"{counts}: {' → '.join(self.calls) or 'no tool call'}"


@dataclass
class Trials:
    """`verdict` is pass, fail, inconclusive, or stopped if something cut the trials short.

    `pass_at_k` is the chance that some of `k` runs passes, and `pass_all_k` that all do.
    """

    verdict: str
    passed: int
    ran: int
    most: int
    pass_rate: float | None
    interval: tuple[float, float]
    k: int
    pass_at_k: float
    pass_all_k: float
    trajectories: list[Trajectory] = field(default_factory=list)

    @staticmethod
    def among(extras: Mapping[str, Any]) -> "Trials | None":
        """From what was noted of a test. None if it had no trials."""
        if "trials" not in extras:
            return None
        import msgspec

        try:
            return msgspec.convert(extras["trials"], Trials)
        except msgspec.ValidationError as error:
            raise FileError(f"The stored trials of a test are damaged: {error}.") from None

    @property
    def headline(self) -> str:
        """Such as `Inconclusive: 17 of 20 trials passed, and the pass rate must be 80%`."""
        count = f"{self.passed} of {self.ran} trials passed"
        if self.verdict == "stopped":
            return f"No verdict: {count} before they were stopped"
        word = self.verdict.capitalize()
        if self.verdict == "fail":
            word += " (flaky)" if self.passed else " (broken)"
        if self.pass_rate is None:
            return f"{word}: {count}" + ("" if self.verdict == "pass" else ", and all must")
        return f"{word}: {count}, and the pass rate must be {self.pass_rate * 100:g}%"

    def lines(self) -> list[str]:
        lines = [self.headline]
        if self.verdict != "stopped":
            # Outwards, so that rounding never lifts an end past the rate that it missed.
            low, high = floor(self.interval[0] * 100), ceil(self.interval[1] * 100)
            lines.append(
                f"  rate {low}% to {high}% ({1 - 2 * ERROR:.0%} interval), "
                f"pass@{self.k} {self.pass_at_k:.0%}, pass^{self.k} {self.pass_all_k:.0%}"
            )
        paths = first_few([path.line for path in self.trajectories], _MOST_TRAJECTORIES)
        return lines + [f"  {line}" for line in paths]
