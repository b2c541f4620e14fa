"""The sequence matcher against a reference that tries everything."""

from itertools import permutations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace import UsageError, any_order, call, one_of, parallel, repeat
from tests.expect.views import view_of
from tests.support.traces import did

# The reference's own patterns are tuples, and its calls are (name, value, round).
NAMES, VALUES = st.sampled_from("ab"), st.sampled_from([1, 2])
LEAVES = st.tuples(st.just("call"), NAMES, st.none() | VALUES)
GAP = st.just(("gap",))
SINGLES = LEAVES | st.tuples(st.just("one_of"), st.lists(LEAVES, min_size=1, max_size=2))
BOUNDS = st.sampled_from([(1, None), (0, None), (2, None), (0, 1), (1, 2), (2, 2), (0, 0)])


def repeats(member):
    return st.tuples(st.just("repeat"), member, BOUNDS)


def groups(word, member, most=3):
    return st.tuples(st.just(word), st.lists(member, min_size=1, max_size=most))


FLAT = st.one_of(SINGLES, LEAVES, repeats(SINGLES), GAP)
NESTED = st.recursive(
    SINGLES | groups("parallel", FLAT),
    lambda inner: repeats(inner) | groups("one_of", inner) | groups("any_order", inner | GAP),
    max_leaves=4,
)
ROUNDS = st.lists(st.lists(st.tuples(NAMES, VALUES), min_size=1, max_size=2), max_size=3)


def written(pattern):
    match pattern:
        case ("call", name, value):
            return name if value is None else call(name, x=value)
        case ("gap",):
            return ...
        case ("repeat", member, bounds):
            return repeat(written(member), *bounds)
        case (word, members):
            make = {"one_of": one_of, "any_order": any_order, "parallel": parallel}[word]
            return make(*map(written, members))


def leaves_under_a_bound(pattern, bounded=False):
    match pattern:
        case ("call", *_) if bounded:
            yield pattern
        case ("repeat", member, (_, most)):
            yield from leaves_under_a_bound(member, bounded or most is not None)
        case (_, list(members)):
            for member in members:
                yield from leaves_under_a_bound(member, bounded)


class Reference:
    def __init__(self, patterns, calls):
        self.calls = calls
        self.bounded = [leaf for each in patterns for leaf in leaves_under_a_bound(each)]

    def in_a_row(self, patterns, start, end):
        if not patterns:
            return start == end
        return any(
            self.fits(patterns[0], start, cut) and self.in_a_row(patterns[1:], cut, end)
            for cut in range(start, end + 1)
        )

    def fits(self, pattern, start, end):
        calls = self.calls[start:end]
        match pattern:
            case ("call", name, value):
                return len(calls) == 1 and calls[0][0] == name and value in (None, calls[0][1])
            case ("gap",):
                pairs = product(self.bounded, range(start, end))
                return not any(self.fits(leaf, index, index + 1) for leaf, index in pairs)
            case ("one_of", members):
                return any(self.fits(member, start, end) for member in members)
            case ("repeat", member, (least, most)):
                counts = range(least, (max(least, len(calls)) if most is None else most) + 1)
                return any(self.in_a_row([member] * count, start, end) for count in counts)
            case ("parallel", members):
                whole = calls and calls == [each for each in self.calls if each[2] == calls[0][2]]
                return bool(whole) and self.shuffled(members, [0] * len(members), start, end)
            case ("any_order", members):
                return self.shuffled(members, [0] * len(members), start, end)

    def shuffled(self, members, used, start, end):
        parts = [
            (each[1], *each[2])
            if each[0] == "repeat"
            else (each, *((0, None) if each == ("gap",) else (1, 1)))
            for each in members
        ]
        if start == end and all(n >= least for n, (_, least, _) in zip(used, parts, strict=True)):
            return True
        return any(
            self.fits(part, start, cut)
            and self.shuffled(members, [n + (i == number) for i, n in enumerate(used)], cut, end)
            for number, (part, least, most) in enumerate(parts)
            if used[number] != most
            for cut in range(start + (used[number] >= least), end + 1)
        )


def holds(rounds, patterns):
    view = view_of(*[[did(name, x=x) for name, x in each] for each in rounds], tools=["a", "b"])
    try:
        view.assert_calls(*patterns)
    except AssertionError as failure:
        if "expected" not in str(failure).splitlines()[0]:
            raise
        return False
    except UsageError as error:
        if "holds for every run" not in str(error):
            raise
    return True


def check(rounds, patterns):
    calls = [(name, x, number) for number, each in enumerate(rounds) for name, x in each]
    expected = Reference(patterns, calls).in_a_row(patterns, 0, len(calls))
    assert holds(rounds, map(written, patterns)) == expected


SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@SEEDED
@given(st.lists(ROUNDS, min_size=4, max_size=4), st.lists(NESTED | GAP, max_size=3))
def test_any_patterns_get_the_reference_verdict(runs, patterns):
    for rounds in runs:
        check(rounds, patterns)


@SEEDED
@given(
    st.lists(ROUNDS, min_size=4, max_size=4),
    groups("any_order", FLAT, 4),
    st.booleans(),
    st.booleans(),
)
def test_an_unordered_group_is_found_wherever_it_fits(runs, group, open_start, open_end):
    for rounds in runs:
        check(rounds, [("gap",)] * open_start + [group] + [("gap",)] * open_end)


@SEEDED
@given(st.lists(st.frozensets(st.integers(0, 4), min_size=1), min_size=5, max_size=5))
def test_any_order_holds_exactly_when_some_assignment_fits(accepted):
    expected = any(
        all(x in values for x, values in zip(order, accepted, strict=True))
        for order in permutations(range(5))
    )
    group = any_order(*[call("a", x=values.__contains__) for values in accepted])
    assert holds([[("a", x)] for x in range(5)], [group]) == expected


@SEEDED
@given(
    st.lists(VALUES, min_size=9, max_size=14), st.lists(st.none() | VALUES, min_size=9, max_size=14)
)
def test_large_groups_of_one_tool_agree_with_counting(sent, wanted):
    # More than a few distinct patterns for one tool are looked up in an index.
    sent, wanted = [*sent, *range(3, 12)], [*wanted, *range(3, 12)]
    expected = len(sent) >= len(wanted) and all(sent.count(x) >= wanted.count(x) for x in (1, 2))
    group = any_order(*[written(("call", "a", x)) for x in wanted], ...)
    assert holds([[("a", x)] for x in sent], [group]) == expected
