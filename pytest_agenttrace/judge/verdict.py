"""What a judge decided, and why."""

from dataclasses import asdict, dataclass
from typing import Any

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.trace.drawing import printable


class JudgeError(AgentTraceError):
    """The judge gave no usable verdict. That says nothing about the agent."""


@dataclass(frozen=True)
class Vote:
    """One reply: a score from 1 to 5, or whether a statement holds."""

    value: int
    reasoning: str


@dataclass(frozen=True)
class Verdict:
    """A rubric's verdict has a `score`; a statement's has none, only `passed`.

    `subject` is the rubric's name or the statement. `passed` is None when only a score was asked
    for. `overruled` holds the fact that kept the score below the judge's own.
    """

    subject: str
    model: str
    reasoning: str
    votes: tuple[Vote, ...]
    score: int | None = None
    passed: bool | None = None
    overruled: str | None = None

    @property
    def unanimous(self) -> bool:
        return len({vote.value for vote in self.votes}) == 1

    def to_json(self) -> dict[str, Any]:
        return dict(redact_json(asdict(self)))

    def __bool__(self) -> bool:
        # `assert agent_judge.score(trace)` would otherwise pass on a score of 1.
        if self.passed is None:
            raise JudgeError("A score is neither true nor false: compare `verdict.score`.")
        return self.passed

    def __str__(self) -> str:
        outcome = f"{self.score}/5" if self.score else self._word(bool(self.passed))
        lines = [f"{outcome}  {self.subject}  (judge: {self.model})"]
        if self.overruled:
            lines.append(f"  capped: {self.overruled}")
        if len(self.votes) > 1:
            agreement = "agree" if self.unanimous else "disagree"
            lines.append(f"  {len(self.votes)} votes {agreement}")
        lines += (f"  judge said {self._word(v.value)}: {v.reasoning}" for v in self.votes)
        return "\n".join(printable(redact(line)) for line in lines)

    def _word(self, value: int) -> str:
        return str(value) if self.score else ("yes" if value else "no")
