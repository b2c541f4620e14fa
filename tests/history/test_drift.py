import itertools
import json
import math
import random

import pytest

from benchmarks.history.simulation import ONSET, RUNS, TESTS, shifts_in
from benchmarks.history.synthetic import WATCHED, Agent, id_of
from pytest_agenttrace.history.drift.shuffles import Tally, chance_by_shuffling
from pytest_agenttrace.history.drift.steps import steps_in, t_tail
from pytest_agenttrace.trace.evidence import Missing
from tests.history.stored import run_of
from tests.support.traces import did, trace_of

GET, LIST = trace_of(did("get", id=1)), trace_of("list")
SUITE = [f"test_{n}" for n in range(8)]


def nights(kept, traces, start=0, tests=SUITE, **options):
    for day, trace in enumerate(traces, start):
        kept.add(day, dict.fromkeys(tests, trace), **options)


def found(kept, *words):
    done = kept.command("drift", "--format=json", *words)
    shifts = json.loads(done.out)["shifts"]
    return {(s["measure"], s["subject"], int(s["first"]["id"][:4])) for s in shifts}


def test_a_shift_is_told_with_its_first_run_and_what_was_new_in_it(kept):
    nights(kept, [GET] * 5)
    nights(kept, [LIST], 5, prompt="Look up whatever you need.")
    done = kept.command("drift", "--exit-code")
    assert (done.status, kept.command("drift").status) == (1, 0)
    assert done.lines[0] == "2 shifts in 6 live runs."
    pytest.LineMatcher(done.lines).fnmatch_lines(
        [
            "get fell out of favour: called 0% of the time, down from 100%",
            "  First run:    0005aaaa (2026-01-06 00:00)",
            "  New in it:    system prompt, tools",
            "  See:          agenttrace diff 0004aaaa 0005aaaa",
        ]
    )


@pytest.mark.parametrize(
    ("before", "after", "subject"),
    [(1, "1", "get(id)"), ({"a": 1}, {"a": True}, "get(id.a)"), ([1], [1, "2"], "get(id[])")],
)
def test_an_argument_that_changes_type_is_found(kept, before, after, subject):
    nights(kept, [trace_of(did("get", id=value)) for value in [before] * 4 + [after] * 3])
    assert found(kept) == {("type", subject, 4)}


def test_a_whole_number_written_as_a_fraction_is_the_same_type(kept):
    nights(kept, [GET] * 4 + [trace_of(did("get", id=1.0))] * 4)
    assert found(kept) == set()


def test_a_suite_of_one_test_needs_seven_runs_on_each_side(kept):
    nights(kept, [GET] * 7 + [LIST] * 7, tests=["test_a"])
    assert found(kept) == {("use", "get", 7), ("use", "list", 7)}


def test_one_test_among_many_steady_ones_is_enough(kept):
    for day in range(20):
        own = trace_of(did("get", id=1 if day < 11 else "1"))
        kept.add(day, {**dict.fromkeys(SUITE, GET), "test_own": own})
    assert found(kept) == {("type", "get(id)", 11)}


@pytest.mark.parametrize("mode", ["replay", "auto"])
def test_replays_never_count(kept, mode):
    nights(kept, [GET] * 2)
    for day in range(3, 12):
        run = run_of(day, dict.fromkeys(SUITE, LIST), mode=mode)
        for trace in run.traces:  # One reply is enough to make a trace old news.
            trace.form["steps"][0]["replayed"] = mode == "auto"
        kept.write(run)
    assert "found 2 among 11 runs" in kept.command("drift").out
    done = kept.command("drift", "--exit-code")
    assert (done.status, "found 2 among 11 runs" in done.err) == (2, True)
    nights(kept, [GET], 12)
    assert kept.command("drift").lines == ["No drift found in 3 live runs."]


def test_tests_that_come_and_go_are_not_drift(kept):
    nights(kept, [GET] * 6)
    nights(kept, [trace_of("list", "list", "list")] * 6, 6, [f"new_{name}" for name in SUITE])
    assert found(kept) == set()


def test_a_shift_that_was_undone_is_not_reported(kept):
    nights(kept, [GET] * 8 + [LIST] * 4 + [GET] * 4)
    assert found(kept) == set()


def test_an_old_shift_does_not_mask_a_new_one_and_last_leaves_it_out(kept):
    pay = trace_of("list", "pay")
    nights(kept, [GET] * 5 + [pay] * 10 + [LIST] * 2)
    old = {("use", "get", 5), ("use", "list", 5)}
    assert found(kept) == {*old, ("use", "pay", 15)}
    assert found(kept, "--last=10") == {("use", "pay", 15)}


def test_other_branches_can_be_left_out(kept):
    nights(kept, [GET] * 5, branch="main")
    nights(kept, [LIST] * 3, 5, branch="topic")
    assert found(kept)
    assert found(kept, "--branch=main") == set()


def test_errors_that_could_not_be_seen_before_have_not_grown(kept):
    unwatched = trace_of(did("get", error=Missing("The tool is not watched.")))
    nights(kept, [unwatched] * 5 + [trace_of(did("get", error="Timeout"))] * 5)
    assert found(kept) == set()


def timed(day, seconds, tests=SUITE, **options):
    run = run_of(day, dict.fromkeys(tests, GET), **options)
    for trace in run.traces:
        for step in trace.form["steps"]:
            step["duration"] = seconds
    return run


def test_one_slow_night_is_not_drift_however_many_shards_it_has(kept):
    for night, shard in itertools.product(range(8), range(4)):
        tests = [f"{name}_{shard}" for name in SUITE]
        kept.write(timed(night * 4 + shard, 9 if night == 7 else 1, tests, shard=(shard + 1, 4)))
    assert kept.command("drift").lines == ["No drift found in 8 live runs."]


def test_slow_growth_is_found_though_no_single_step_is_large(kept):
    for day in range(30):
        kept.write(timed(day, 1.03 ** max(day - 10, 0)))
    ((measure, _, first),) = found(kept)
    assert (measure, 10 < first < 20) == ("latency", True)


def test_an_outage_is_not_a_tool_falling_out_of_favour(kept):
    nights(kept, [GET] * 8)
    run = run_of(8, dict.fromkeys(SUITE, trace_of()))
    for trace in run.traces:
        trace.form["steps"][0]["error"] = "HTTP 503"
    kept.write(run)
    assert found(kept) == set()


@pytest.mark.parametrize("seed", range(8))
def test_a_steady_but_noisy_agent_raises_no_alarm(seed):
    assert shifts_in(20, 2 + seed, seed) == []


def test_shifts_are_found_through_noise():
    changed = Agent(skips=0.5, quotes=0.6, fails=0.6, tokens=1.4, latency=3)
    shifts = shifts_in(RUNS, TESTS, 0, lambda night: changed if night >= ONSET else Agent())
    assert {(shift.measure, shift.subject) for shift in shifts} == {
        *((measure, WATCHED) for measure in ("use", "retries", "tool_errors")),
        *((measure, None) for measure in ("tokens", "cost", "latency")),
        ("type", f"{WATCHED}(id)"),
    }
    assert {shift.first.id for shift in shifts} <= {id_of(ONSET + n) for n in (-1, 0, 1)}


def test_steps_are_found_in_pure_noise_no_more_often_than_allowed():
    chance = random.Random(0)
    series = [[chance.gauss() for _ in range(20)] for _ in range(2000)]
    alarms = sum(bool(steps_in(one, 0.05 / 20, falls_too=True, jumpy=False)) for one in series)
    assert 0 < alarms <= 2000 * 0.05


@pytest.mark.parametrize("t", [2, 10, 300])
def test_the_t_tail_is_never_too_small(t):
    assert 1 - 2 * math.atan(t) / math.pi <= t_tail(t, 1)
    assert 1 - t / math.sqrt(t * t + 2) <= t_tail(t, 2)


@pytest.mark.parametrize("seed", range(20))
def test_the_shuffle_chance_is_what_counting_gives(seed, monkeypatch):
    chance = random.Random(seed)
    tests = [[chance.randrange(2) for _ in range(chance.randint(3, 6))] for _ in range(3)]
    tallies = [Tally(len(marks), 2, sum(marks), sum(marks[-2:])) for marks in tests]
    draws = list(itertools.product(*(itertools.combinations(marks, 2) for marks in tests)))
    seen = sum(tally.later_marked for tally in tallies)
    exact = sum(sum(map(sum, draw)) >= seen for draw in draws) / len(draws)
    assert chance_by_shuffling(tallies) == pytest.approx(exact)
    monkeypatch.setattr("pytest_agenttrace.history.drift.shuffles._MOST_EXACT", 0)
    assert chance_by_shuffling(tallies) >= exact - 1e-9
