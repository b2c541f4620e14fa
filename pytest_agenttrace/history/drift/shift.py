"""One finding of drift, and its words."""

from dataclasses import dataclass

from pytest_agenttrace.history.run import RunInfo


@dataclass(frozen=True)
class Shift:
    """`before` and `after` are means over the `tests` that ran at both levels.

    `first` is the first run that showed it, and `previous` a run from just before. `runs` counts
    the runs since, `first` included. `alongside` says what else was new in `first`.
    """

    measure: str
    subject: str | None
    type: str | None
    before: float
    after: float
    tests: int
    runs: int
    first: RunInfo
    previous: RunInfo
    examples: list[str]
    alongside: list[str]

    @property
    def sentence(self) -> str:
        """Names in it are raw."""
        before, after = self.before, self.after
        way = "up" if after > before else "down"
        shares = f"{_share(after)} of the time, {way} from {_share(before)}"
        counts = f"{after:.2f} for each test, up from {before:.2f}"
        growth = f" (+{after / before - 1:.0%})" if before else ""
        return {
            "type": f"{self.subject} changed type: {self.type} {shares}",
            "use": f"{self.subject} {'gained' if way == 'up' else 'fell out of'} favour: "
            f"called {shares}",
            "retries": f"Retries of {self.subject} grew: {counts}",
            "tool_errors": f"Errors from {self.subject} grew: {counts}",
            "model_errors": f"Failed model calls grew: {counts}",
            "tokens": f"Tokens grew: {after:,.0f} for each test, up from {before:,.0f}{growth}",
            "cost": f"Cost grew: ${after:.5f} for each test, up from ${before:.5f}{growth}",
            "latency": f"Latency grew: {after:.2f} s for each test, up from {before:.2f} s{growth}",
        }[self.measure]


def _share(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
