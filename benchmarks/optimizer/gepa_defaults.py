"""A pytest plugin that puts `gepa.optimize`, with its default settings, in place of our search.

gepa gets our rollouts, scores and failure texts, and our store, so it pays for no request twice.
It keeps its own template, minibatches and choice of winner, and none of our guards apply.
"""

import os

import gepa
import pytest
from gepa.core.adapter import EvaluationBatch

from pytest_agenttrace.optimize.reflection import steady
from pytest_agenttrace.optimize.search import Search
from pytest_agenttrace.trace.drawing import draw


class Adapter:
    propose_new_texts = None

    def __init__(self, arena):
        self.arena = arena

    def evaluate(self, batch, candidate, capture_traces=False):
        arena = self.arena
        entered = arena.enter(candidate, "gepa's defaults")
        entered.dropped = None
        arena.complete(entered, batch)
        if batch == arena.splits.validation and (
            arena.score(entered, batch) > arena.score(arena.best, batch)
        ):
            arena.best = entered
        runs = [entered.rollouts[test] for test in batch]
        return EvaluationBatch(runs, [run.score for run in runs], runs if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        records = [
            {
                "Inputs": run.trace.input,
                "Generated Outputs": draw(run.trace, 160, limit=20),
                "Feedback": steady(run.message) or "The test passed.",
            }
            for run in eval_batch.trajectories
        ]
        return dict.fromkeys(components_to_update, records)

    def log(self, message):
        pass


def improve(search):
    arena = search.arena
    adapter = Adapter(arena)
    gepa.optimize(
        arena.original.prompts,
        trainset=arena.splits.train,
        valset=arena.splits.validation,
        adapter=adapter,
        reflection_lm=search.ask,
        # Only a guard against rounds that cost nothing: the budget of live calls ends the run.
        max_metric_calls=10 * arena.ledger.budget,
        logger=adapter,
    )


def local_model(prompt):
    """For `--optimize-model`. A small model can repeat itself for ever, so its reply is capped."""
    from openai import OpenAI

    client = OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key="not-needed", timeout=1800)
    completion = client.chat.completions.create(
        model="smollm3-3b",
        messages=[{"role": "user", "content": prompt.strip()}],
        temperature=0,
        max_completion_tokens=500,
    )
    return completion.choices[0].message.content


def pytest_configure(config):
    patch = pytest.MonkeyPatch()
    patch.setattr(Search, "improve", improve)
    config.add_cleanup(patch.undo)
