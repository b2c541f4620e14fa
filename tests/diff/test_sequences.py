import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pytest_agenttrace.diff.sequences import common_pairs
from tests.diff.runs import quick


def checked(before, after):
    pairs = common_pairs(before, after)
    assert all(before[one] == after[other] for one, other in pairs)
    assert all(a < c and b < d for (a, b), (c, d) in pairwise(pairs))
    return len(pairs)


@quick
@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_short_sequences_get_their_longest_common_subsequence(before, after):
    row = [0] * (len(after) + 1)
    for item in before:
        above, row = row, [0]
        for index, other in enumerate(after):
            row.append(above[index] + 1 if item == other else max(above[index + 1], row[-1]))
    assert checked(before, after) == row[-1]


def test_close_sequences_longer_than_a_window_stay_lined_up():
    chance = random.Random(1)
    before = [chance.randrange(40) for _ in range(20_000)]
    after = [item for item in before if chance.random() > 0.01]
    assert checked(before, after) == checked(after, before) == len(after)


def test_a_long_new_stretch_does_not_lose_what_follows_it():
    before = list(range(9_000))
    assert checked(before, [-1, *before[:10], *[-2] * 15_000, *before[10:], -1]) == 9_000


def test_unrelated_long_sequences_still_get_a_valid_alignment():
    assert checked(list(range(20_000)), list(range(20_000))[::-1]) <= 1
