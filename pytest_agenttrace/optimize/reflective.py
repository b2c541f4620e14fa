"""The reflective strategy. gepa chooses parents and minibatches; the arena runs and judges them."""

from collections.abc import Mapping, Sequence
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from pytest_agenttrace.optimize.arena import Arena, Candidate
from pytest_agenttrace.optimize.reflection import Ask, rewrite
from pytest_agenttrace.optimize.rollout import Failure, Prompts, SearchStopped

# Rewrites in a row that may fail to help, for each target.
_PATIENCE = 4


def reflective(arena: Arena, ask: Ask) -> None:
    if not arena.failures(arena.lead):
        return
    adapter: Any = Adapter(arena, ask)
    optimize(
        arena.lead.prompts,
        trainset=arena.splits.train,
        valset=arena.splits.validation,
        adapter=adapter,
        batch_sampler=adapter,
        stop_callbacks=adapter.should_stop,
        logger=adapter,
    )


class Adapter:
    """All that gepa asks of its caller. Tests' ids are its examples."""

    def __init__(self, arena: Arena, ask: Ask) -> None:
        self._arena, self._ask = arena, ask
        self._best = arena.best
        self._idle = 0
        self._batches = 0

    def evaluate(
        self, batch: list[str], candidate: Prompts, capture_traces: bool = False
    ) -> EvaluationBatch[str, str]:
        arena = self._arena
        entered = arena.enter(candidate, "reflective")
        # Only a candidate that won its minibatch is scored on validation.
        if batch[0] in arena.splits.validation:
            arena.validate(entered)
        scores = [0.0] * len(batch)
        if entered.rollouts or not entered.dropped:
            arena.complete(entered, batch)
            scores = [entered.rollouts[test].score for test in batch]
        return EvaluationBatch(batch, scores, batch if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: Prompts, eval_batch: EvaluationBatch[str, str], components: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Failure]]]:
        failures = self._arena.failures(self._entered(candidate))
        records = [{"failure": each} for each in failures if each.test_id in eval_batch.outputs]
        return dict.fromkeys(components, records)

    def propose_new_texts(
        self,
        candidate: Prompts,
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> Prompts:
        try:
            return {
                name: rewrite(self._ask, name, candidate[name], [r["failure"] for r in records])
                for name, records in reflective_dataset.items()
            }
        except Exception as error:  # gepa would log it, and go on until the budget was gone.
            raise SearchStopped("fatal", str(error)) from error

    def next_minibatch_ids(self, loader: Any, state: Any) -> list[int]:
        """Three of the lead's failures, in rotation. A random three often hold none."""
        train = self._arena.splits.train
        failing = [each.test_id for each in self._arena.failures(self._arena.lead)] or train
        self._batches += 1
        picks = (failing[(3 * (self._batches - 1) + n) % len(failing)] for n in range(3))
        return [train.index(test) for test in dict.fromkeys(picks)]

    def should_stop(self, gepa_state: Any) -> bool:
        arena = self._arena
        self._idle = self._idle + 1 if arena.best is self._best else 1
        self._best = arena.best
        return self._idle > _PATIENCE * len(arena.lead.prompts) or not arena.failures(arena.lead)

    def log(self, message: str) -> None:
        """Without a logger, gepa prints."""

    def _entered(self, prompts: Prompts) -> Candidate:
        return self._arena.enter(prompts, "reflective")
