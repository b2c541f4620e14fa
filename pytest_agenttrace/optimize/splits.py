"""Divides tests into train, validation and test, by a hash of each id."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.optimize.rollout import Case

# Each split's stretch of the hash's range.
_RANGES = {"train": (0.0, 0.4), "validation": (0.4, 0.7), "test": (0.7, 1.0)}
_FEWEST = 2


@dataclass
class Splits:
    train: list[str]
    validation: list[str]
    test: list[str]


def split_tests(cases: Sequence[Case]) -> Splits:
    """A test's split hangs on its id alone, unless a split would get under a quarter of them."""
    place = {case.id: _place(case.id) for case in cases}
    members: dict[str, list[str]] = {name: [] for name in _RANGES}
    for case in cases:
        hashed = next(name for name, (_, end) in _RANGES.items() if place[case.id] < end)
        members[case.split or hashed].append(case.id)
    unmarked = [case.id for case in cases if not case.split]
    least = max(_FEWEST, len(unmarked) // 4)
    for name, (start, end) in _RANGES.items():
        for test in sorted(unmarked, key=lambda test: abs(place[test] - (start + end) / 2)):
            if len(members[name]) >= least:
                break
            donor = next(tests for tests in members.values() if test in tests)
            if len(donor) > least:
                donor.remove(test)
                members[name].append(test)
    splits = Splits(**{name: sorted(members[name], key=place.__getitem__) for name in members})
    check_size(splits, marked={case.split for case in cases})
    return splits


def check_size(splits: Splits, marked: set[str | None]) -> None:
    """One test is enough for a split that the user chose."""
    sizes = {name: len(tests) for name, tests in vars(splits).items()}
    if any(size < (1 if name in marked else _FEWEST) for name, size in sizes.items()):
        found = ", ".join(f"{size} for {name}" for name, size in sizes.items())
        raise UsageError(
            f"Too few tests to split: {found}. Each split needs {_FEWEST} traced tests, so select "
            f"at least {_FEWEST * len(sizes)}. With 30 or more, a gain can be told from luck."
        )


def _place(test: str) -> float:
    return int.from_bytes(hashlib.sha256(test.encode()).digest()[:6]) / 2**48
