"""What `agent_judge` is during a rerun."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median_low
from typing import Any

from pytest_agenttrace.coverage.edits import without_grounding
from pytest_agenttrace.coverage.survivors import SecondOpinion
from pytest_agenttrace.errors import AgentTraceError, RunStopped
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.judge.judge import Judge
from pytest_agenttrace.judge.verdict import Verdict
from pytest_agenttrace.plugin.mutate.rerun import Rerun
from pytest_agenttrace.trace.model import Trace

_QUESTIONS = ("score", "assert_score", "assert_that")
_PASS_MARK = 4


@dataclass(frozen=True)
class RerunJudge:
    """Sees the true trace, so its verdicts replay: a miss on a mutant would pass for a catch.

    `live` is then asked the same question about the run without its grounding call.
    """

    judge: Judge
    live: Judge
    rerun: Rerun

    def using(self, *args: Any, **options: Any) -> "RerunJudge":
        judge, live = (each.using(*args, **options) for each in (self.judge, self.live))
        return RerunJudge(judge, live, self.rerun)

    def __getattr__(self, name: str) -> Any:
        return partial(self._ask, name) if name in _QUESTIONS else getattr(self.judge, name)

    def _ask(self, method: str, trace: TraceView | Trace, *args: Any, **options: Any) -> Any:
        self.rerun.judged = True
        with self.rerun.true_trace():
            answer = getattr(self.judge, method)(trace, *args, **options)
        run = trace.trace if isinstance(trace, TraceView) else trace
        verdicts = answer if isinstance(answer, list) else [answer]
        mark = options.get("at_least", _PASS_MARK)
        if self.rerun.opinions is not None and run.seen_calls and _passes(verdicts[0], mark):
            removed: list[str] = []
            before = len(self.live.verdicts)
            opinion = partial(SecondOpinion, self.rerun.item.nodeid)
            try:
                mutant, removed = without_grounding(run)
                with suppress(AssertionError):
                    getattr(self.live, method)(mutant, *args, **options)
            except (AgentTraceError, RunStopped) as error:
                self.rerun.opinions += [
                    opinion(unanswered.subject, removed, "no verdict", str(error))
                    for unanswered in verdicts[len(self.live.verdicts) - before :]
                ]
            for verdict in self.live.verdicts[before:]:
                said = f"{verdict.score}/5 from " * bool(verdict.score) + verdict.model
                self.rerun.opinions.append(
                    opinion(verdict.subject, removed, _result(verdict, mark), said)
                )
        return answer


def _passes(verdict: Verdict, mark: int) -> bool:
    return bool(verdict.passed) if verdict.score is None else verdict.score >= mark


def _result(verdict: Verdict, mark: int) -> Any:
    if _passes(verdict, mark):
        return "passed"
    models_own = median_low(vote.value for vote in verdict.votes)
    return "overruled" if verdict.overruled and models_own >= mark else "failed"
