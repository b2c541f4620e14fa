import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.optimize.rollout import Case
from pytest_agenttrace.optimize.splits import split_tests


def cases(count):
    return [Case(f"test_a.py::test_{number}") for number in range(count)]


@pytest.mark.parametrize("count", range(6, 60, 3))
def test_each_test_is_in_one_split_and_no_split_is_starved(count):
    splits = split_tests(cases(count))

    assert sorted(splits.train + splits.validation + splits.test) == sorted(
        c.id for c in cases(count)
    )
    assert min(map(len, vars(splits).values())) >= max(2, count // 4)
    assert split_tests(cases(count)[::-1]) == splits


def test_new_tests_move_no_old_one():
    before, after = split_tests(cases(200)), split_tests(cases(300))

    assert all(set(tests) < set(vars(after)[name]) for name, tests in vars(before).items())


def test_a_marker_decides():
    marked = [Case(f"marked_{number}", "test") for number in range(20)]

    assert {case.id for case in marked} <= set(split_tests(cases(8) + marked).test)


def test_five_tests_are_too_few():
    with pytest.raises(UsageError, match="select at least 6"):
        split_tests(cases(5))
