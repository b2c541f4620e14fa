"""The rules of the search, on tests whose outcomes are written into each candidate's text."""

import pytest

from pytest_agenttrace.judge.verdict import Verdict
from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.intervals import gain_interval
from pytest_agenttrace.optimize.ledger import Ledger
from pytest_agenttrace.optimize.rollout import Case, Rollout, default_score
from pytest_agenttrace.optimize.search import Search
from pytest_agenttrace.trace.form import to_json
from tests.support.traces import did, trace_of

SPLITS = {"train": "abcdef", "validation": "klm", "test": "xy"}


class Suite:
    """A test passes if its letter is in the prompt."""

    def __init__(self, original="-", **cases):
        self.original, self.ran = original, []
        known = [cases.get(t) or Case(t, name) for name, tests in SPLITS.items() for t in tests]
        self.arena = Arena(known, {"p": original}, self.evaluate, Ledger(999, lambda: 0))

    def evaluate(self, jobs):
        for job in jobs:
            prompt = job.prompts.get("p", self.original)
            self.ran.append((prompt, job.test))
            trace = to_json(trace_of(did("look", result="The code is zstd."), question="In EUR?"))
            passed = job.test in prompt
            replies, reached = [f"{prompt} {job.test}"], {"p": []}
            yield Rollout(
                passed, score=float(passed), stored_trace=trace, replies=replies, reached=reached
            )

    def search(self, *texts):
        proposals = iter({"p": text} for text in texts)
        search = Search(self.arena, ["p"], propose=lambda *_: next(proposals, None))
        search.run()
        assert search.stopped is None
        return self.arena.best.prompts["p"]


@pytest.mark.parametrize(
    ("original", "proposals", "winner"),
    [
        ("-", ["abkl", "abcdefk"], "abkl"),
        ("-", ["abk  !", "abk", "abk !"], "abk"),
        ("a", ["bcdefklm"], "a"),
        ("k", ["abcdeflm"], "k"),
        ("k, and long", ["abcdek"], "k, and long"),
        ("klm", ["aklm", "abcklm", "abklm", "abcdekl"], "abcklm"),
    ],
    ids=[
        "validation decides",
        "then length",
        "train broken",
        "validation broken",
        "no gain",
        "validation full",
    ],
)
def test_the_winner(original, proposals, winner):
    assert Suite(original).search(*proposals) == winner


def test_weight_scales_a_test():
    assert Suite(m=Case("m", "validation", weight=3)).search("akl", "am ") == "am "


def test_a_loser_is_dropped_early_and_the_test_split_is_run_once_at_the_end():
    suite = Suite()
    suite.search("ak", "abckl", "!")

    assert len([run for run in suite.ran if run[0] == "!"]) == 4
    assert len(set(suite.ran)) == len(suite.ran)
    held_out = [run for run in suite.ran if run[1] in "xy"]
    assert held_out == suite.ran[-4:]
    assert {prompt for prompt, _ in held_out} == {"-", "abckl"}


def test_a_proposer_that_never_ends_and_costs_nothing_is_ended():
    search = Search(Suite().arena, ["p"], propose=lambda *_: {"p": "ak"})
    search.run()

    assert len(search.arena.candidates) == 2


@pytest.mark.parametrize("proposal", ["text", {"q": "text"}, {"p": 1}])
def test_a_wrong_proposal_stops_the_search(proposal):
    search = Search(Suite().arena, ["p"], propose=lambda *_: proposal)
    search.run()

    assert search.stopped.trouble == "fatal"


@pytest.mark.parametrize(
    ("literal", "text", "refused"),
    [
        ("30600", "Say 30,600.", True),
        (r"\b30,?600\b", "Say 30600.", True),
        ("zstd", "It is ZSTD.", True),
        ("Paris", "Say Paris.", True),
        ("pip install skiff", "Say pip install skiff.", True),
        ("30600", "Say 130600.", False),
        ("sorry", "Say sorry.", False),
        (r"\b(no|not|never)\b", "Do not guess. Never.", False),
        (r"\d+", "Give 1000 words.", False),
        ("In EUR?", "In EUR?", False),
    ],
)
def test_a_pasted_answer_is_refused_before_any_call(literal, text, refused):
    suite = Suite(a=Case("a", "train", literals=(literal,)))
    suite.search(text)

    candidate = suite.arena.candidates[1]
    assert ("an answer of a" in (candidate.dropped or "")) is refused
    assert bool(candidate.rollouts) is not refused


def test_progress_earns_credit_but_no_failure_beats_a_pass():
    def judged(score):
        return [Verdict("rubric", "model", "", (), score)]

    scores = [
        default_score(False, 0, []),
        default_score(False, 0, judged(3)),
        default_score(False, 1, []),
        default_score(False, 99, judged(5)),
        default_score(True, 0, judged(1)),
        default_score(True, 0, judged(4)),
        default_score(True, 0, []),
    ]
    assert scores == sorted(set(scores))
    assert (scores[0], scores[-1]) == (0, 1)


def test_the_interval_is_newcombes():
    # 3 of 10 against 9 of 10, from Wilson's (0.1078, 0.6032) and (0.5958, 0.9821).
    assert gain_interval(0.3, 0.9, 10) == pytest.approx((0.1705, 0.8090), abs=1e-4)
