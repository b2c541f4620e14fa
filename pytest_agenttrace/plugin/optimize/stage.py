"""What this process's tests are run on at the moment, and what they did with it."""

from pathlib import Path

from pytest_agenttrace.errors import BudgetSpent
from pytest_agenttrace.optimize.replies import Replies
from pytest_agenttrace.optimize.rewriting import Rewriter
from pytest_agenttrace.optimize.rollout import Job, Prompts, Rollout
from pytest_agenttrace.plugin.fixture_runs import running
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.replay.budget import LiveBudget


class OutOfCalls(BudgetSpent):
    """The search's budget, not a test's own limit, so it says nothing of the candidate."""


class Budget(LiveBudget):
    def spend(self) -> None:
        try:
            super().spend()
        except BudgetSpent:
            raise OutOfCalls(f"This run has made its {self.limit} live model calls.") from None


class Stage:
    """`in_wide_fixture` is set once a fixture that outlives a test has used the candidate."""

    def __init__(
        self, suite: Suite, targets: list[str], originals: Prompts, recording: Path
    ) -> None:
        self.suite, self.targets, self.originals = suite, targets, originals
        run_id = None if suite.config.option.optimize_resume else suite.run_id
        self.replies = Replies(
            suite.config.rootpath, recording, suite.settings, suite.mode(), run_id
        )
        self.rewriter = Rewriter(targets, originals)
        self.job = Job("", {}, 0)
        self.rollout = Rollout()
        self.in_wide_fixture = False

    def begin(self, job: Job) -> None:
        self.job, self.rollout = job, Rollout()

    def budget(self, ceiling: int) -> Budget:
        return Budget(self._tally, ceiling)

    def sent(self) -> int:
        return self._tally.stat().st_size if self._tally.exists() else 0

    def hand_over(self, target: str) -> str | None:
        if target not in self.originals:
            return None
        self.note_use()
        self.rewriter.handed_over.add(target)
        return self.job.prompts.get(target, self.originals[target])

    def note_use(self) -> None:
        self.in_wide_fixture |= bool(running[-1].setting_up)

    @property
    def _tally(self) -> Path:
        return self.suite.scratch / "optimizer-calls"
