import random
import re
from collections import Counter
from functools import cache
from typing import get_args

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.trials.plan import Plan, Verdict
from tests.support.pages import REPOSITORY

SERIES = 4_000
# Three standard errors of a 5% share over that many series.
NOISE = 0.0104


def simulate(plan, true_rate):
    """How often each (verdict, passed, ran) comes up."""
    chance, ends = random.Random(0), Counter()
    for _ in range(SERIES):
        passed = ran = 0
        while (verdict := plan.verdict(passed, ran)) is None:
            passed, ran = passed + (chance.random() < true_rate), ran + 1
        ends[verdict, passed, ran] += 1
    return ends


def share(ends, holds):
    return sum(count for end, count in ends.items() if holds(*end)) / SERIES


@pytest.mark.parametrize(("most", "rate"), [(10, 0.5), (20, 0.8), (50, 0.8), (100, 0.9)])
def test_each_wrong_verdict_is_rare_at_the_hardest_true_rate(most, rate):
    ends = simulate(Plan(most, rate), rate)
    for wrong in ("pass", "fail"):
        assert 0 < share(ends, lambda verdict, *_, wrong=wrong: verdict == wrong) < 0.05 + NOISE


@pytest.mark.parametrize("rate", [0.8, None])
@pytest.mark.parametrize("true_rate", [0.3, 0.7, 0.8, 0.9, 0.97])
def test_the_interval_holds_the_true_rate_despite_early_stops(rate, true_rate):
    plan = Plan(40, rate)
    ends, interval = simulate(plan, true_rate), cache(plan.interval)
    assert share(ends, lambda _, *end: interval(*end)[0] > true_rate) < 0.05 + NOISE
    assert share(ends, lambda _, *end: interval(*end)[1] < true_rate) < 0.05 + NOISE


def test_the_interval_agrees_with_the_verdict():
    plan = Plan(40, 0.8)
    for verdict, passed, ran in simulate(plan, 0.8):
        low, high = plan.interval(passed, ran)
        assert verdict == ("pass" if low >= 0.8 else "fail" if high <= 0.8 else "inconclusive")


def test_with_no_early_stop_the_interval_is_the_exact_binomial_one():
    assert Plan(10).interval(10, 10) == pytest.approx((0.05**0.1, 1), abs=1e-5)
    assert Plan(10).interval(0, 10) == pytest.approx((0, 1 - 0.05**0.1), abs=1e-5)
    assert Plan(10).interval(5, 10) == pytest.approx((0.2224, 0.7776), abs=1e-4)


@pytest.mark.parametrize(("rate", "fewest"), [(0.5, 5), (0.8, 14), (0.9, 29), (0.99, 299)])
def test_the_fewest_trials_that_the_error_names_are_enough(rate, fewest):
    with pytest.raises(UsageError, match=f"at least {fewest} trials"):
        Plan(fewest - 1, rate)
    assert Plan(fewest, rate).verdict(fewest, fewest) == "pass"


def test_the_table_in_the_manual_is_what_the_simulation_gives():
    page = (REPOSITORY / "docs/trials.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\d+) \| ([\d.]+) \| (\d+)% \| (.*) \|$", page, re.M)
    assert rows
    for most, rate, true_rate, figures in rows:
        ends = simulate(Plan(int(most), float(rate)), int(true_rate) / 100)
        shares = [share(ends, lambda said, *_, v=v: said == v) for v in get_args(Verdict)]
        mean = sum(ran * count for (*_, ran), count in ends.items()) / SERIES
        assert figures == " | ".join([*(f"{each:.1%}" for each in shares), f"{mean:.0f}"])
