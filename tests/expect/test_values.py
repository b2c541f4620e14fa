import enum
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from ipaddress import IPv4Address
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NotRequired, Optional, TypedDict
from unittest.mock import ANY, Mock
from uuid import UUID

import pytest
from dirty_equals import IsInt, IsPartialDict, IsStr
from pydantic import BaseModel, Field

from pytest_agenttrace import ToolCall, UsageError, call, one_of
from tests.expect.views import failure, first_line, view_of
from tests.support.traces import did


class Status(enum.Enum):
    PAID = "paid"


class Line(TypedDict):
    sku: str
    count: int
    parts: NotRequired["list[Line]"]


class Period(BaseModel):
    start: date
    days: int


@dataclass
class Point:
    x: int


class Opaque:
    pass


AN_ID = "12345678-1234-5678-1234-567812345678"

# A pattern, the values that it matches, those that count only under doubt, and all others.
CASES = [
    (3, [3, 3.0], ["3", " 3 ", "3.00"], [4, None, [3], "three"]),
    (1, [1], [True, "1", "true"], [False, 0]),
    (True, [True], [1, "true", "True"], [False, "yes please"]),
    (0, [0, -0.0], [False], [None, "", []]),
    (None, [None], ["null"], [0, False, ""]),
    ("100", ["100"], [100, 100.0], ["1000", "100.5", 10]),
    ("Paid", ["Paid"], [], ["paid", "Paid "]),
    (2**70, [2**70], [str(2**70)], [2**70 + 1]),
    ([1, 2], [[1, 2.0]], [[True, 2], "[1, 2]"], [[2, 1], [1], [1, 2, 3]]),
    ((1, 2), [[1, 2]], [], [[2, 1]]),
    ({"a": [{"b": 1}]}, [{"a": [{"b": 1}]}], [{"a": [{"b": True}]}], [{"a": [{"b": 1, "c": 1}]}]),
    ({"a": int, "b": ANY}, [{"b": None, "a": 1}], [{"a": "1", "b": 1}], [{"a": 1}, {}]),
    (int, [1, -(2**70)], ["1", 1.0], [True, 1.5, None, "one", math.nan]),
    (float, [1, 1.5], ["1.5"], [True, math.nan, math.inf]),
    (str, ["", "1"], [], [1, None]),
    (bool, [False], ["false"], [0, None]),
    (list[str], [[], ["a"]], ['["a"]'], [["a", 1], "a"]),
    (dict[str, int], [{"a": 1}], [], [{"a": True}, []]),
    (str | None, ["a", None], [], [1]),
    (Optional[int], [None, 1], ["1"], ["a"]),  # noqa: UP045
    (Any, [None, [1]], [], []),
    (Literal[1, "a"], [1, "a"], [True, "1"], [2, "b"]),
    (Literal[True], [True], [1], [False]),
    (date, ["2026-03-01"], ["2026-03-01T00:00:00"], ["2026-02-30", "20260301", "1/3/2026", 86400]),
    (datetime, ["2026-03-01T09:30:00Z", "2026-03-01 09:30"], ["2026-03-01"], [0, "noon"]),
    (date(2026, 3, 1), ["2026-03-01"], ["2026-03-01T10:00:00"], ["2026-03-02", 1]),
    (datetime(2026, 3, 1, tzinfo=UTC), ["2026-03-01T01:00:00+01:00"], [], ["2026-03-01T01:00:00Z"]),
    (UUID, [AN_ID], [], ["12345", 1]),
    (UUID(AN_ID), [AN_ID], [], [AN_ID.replace("1", "2")]),
    (Decimal("1.10"), [1.1, "1.10"], [], [1.11, True]),
    (Status, ["paid"], [], ["PAID"]),
    (Status.PAID, ["paid"], [], ["due"]),
    (Annotated[int, Field(gt=0)], [1], ["1"], [0]),
    (
        Line,
        [{"sku": "a", "count": 1, "parts": [{"sku": "b", "count": 2}]}],
        [{"sku": "a", "count": 1.0}, {"sku": "a", "count": "1"}],
        [{"sku": "a"}, {"sku": "a", "count": 1, "parts": [{}]}],
    ),
    (Period, [{"start": "2026-03-01", "days": 1}], [{"start": "2026-03-01", "days": "1"}], [{}]),
    (Point(1), [{"x": 1}], [{"x": "1"}], [{"x": 2}]),
    (re.compile("4+2"), ["INV-42"], [42, ["a", "42"]], ["24", None]),
    (lambda v: v > 100, [101], ["101", "1", None], [100]),
    (lambda v: re.match("a", v), ["ab"], [1], ["b"]),
    (lambda v: v.startswith("9"), ["91"], [91], ["19"]),
    (IPv4Address("10.0.0.1"), ["10.0.0.1"], [], ["10.0.0.2"]),
    (math.isnan, [math.nan], [], [1.0]),
    (pytest.approx(1), [1.0000001], ["1"], [True, 1.1]),
    (pytest.approx([1, 2]), [[1, 2.0000001]], [], [[True, 2]]),
    (ANY, [None, {}], [], []),
    (IsStr, ["a"], [], [1]),
    (IsInt(gt=1), [2], ["2"], [1, True]),
    (IsPartialDict(a=1), [{"a": 1, "b": 2}], [], [{"b": 2}]),
]


@pytest.mark.parametrize(("pattern", "matching", "doubtful", "others"), CASES)
def test_a_value_matches_strictly_and_is_forbidden_loosely(pattern, matching, doubtful, others):
    wanted = call("pay", x=pattern)
    for value in matching:
        view_of(did("pay", x=value)).assert_called(wanted, times=1)
    for value in [*doubtful, *others]:
        failure(view_of(did("pay", x=value)).assert_called, wanted)
    for value in [*matching, *doubtful]:
        failure(view_of(did("pay", x=value)).assert_not_called, wanted)
    for value in others:
        view_of(did("pay", x=value)).assert_not_called(wanted)


async def is_async(value):
    return False


def only_asserts(value):
    assert value > 0


def yields(value):
    yield False


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (math.nan, "NaN equals nothing"),
        ([{"a": math.nan}], "NaN equals nothing"),
        (..., "mock.ANY"),
        ({"a", "b"}, "JSON has no set"),
        (b"a", "JSON has no bytes"),
        (range(3), "JSON has no range"),
        ({1: "a"}, "keys are strings"),
        (re.compile(b"a"), "searches bytes"),
        (one_of("a", "b"), "Literal"),
        (Opaque(), "No JSON value can equal"),
        (SimpleNamespace(a=1), "cannot be used as a pattern"),
        (Opaque, "cannot be used as a pattern"),
        (list[Opaque], "cannot be used as a pattern"),
        (is_async, "is async"),
        (only_asserts, "returns nothing"),
        (yields, "returns nothing"),
        (lambda: True, "one argument"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused_by_name(pattern, reason):
    with pytest.raises(UsageError, match=re.escape("call('pay', amount=...): ") + f".*{reason}"):
        call("pay", amount=pattern)


def test_a_value_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(UsageError, match="nested more than 50 deep"):
        call("pay", x=loop)


@pytest.mark.parametrize(
    "predicate",
    [lambda v: is_async(v), lambda v: (x > 5 for x in v), lambda v: v.copy, Mock()],
)
def test_a_predicate_whose_answer_is_always_true_is_refused(predicate):
    with pytest.raises(UsageError, match="not True or False"):
        view_of(did("pay", x=[1])).assert_called(call("pay", x=predicate))


def test_a_predicate_that_raises_is_reported():
    line = first_line(view_of(did("pay", x="7")).assert_called, call("pay", x=lambda v: v > 5))
    assert 'has x="7", on which <lambda> raised TypeError' in line


def test_a_predicate_cannot_change_the_trace():
    trace = view_of(did("pay", ids=[1, 2]))
    trace.assert_called(call("pay", ids=lambda ids: ids.pop() == 2))
    trace.assert_called(call("pay", ids=[1, 2]))


def test_arguments_may_have_any_name():
    trace = view_of(did("pay", {"name": "a", "args": [1], "self": 1, "from": "b"}))
    trace.assert_called(call("pay", {"from": "b"}, name="a", args=[1], self=1).exactly())
    failure(trace.assert_called, call("pay", args={"name": "a"}))
    failure(trace.assert_called, call("pay", name="pay"))


def test_changing_a_list_later_does_not_change_the_pattern():
    args = {"ids": [1]}
    wanted = call("pay", args)
    args["ids"].clear()
    args.clear()
    failure(view_of(did("pay", ids=[])).assert_called, wanted)


def test_an_absent_argument_matches_nothing():
    for pattern in (ANY, None, str | None):
        assert "has no x" in first_line(view_of("pay").assert_called, call("pay", x=pattern))


@pytest.mark.parametrize("pattern", [Period, Line, [1], lambda v: len(v) == 5, re.compile("a")])
def test_values_that_break_json_libraries_never_pass_or_crash(pattern):
    deep = []
    for _ in range(5_000):
        deep = [deep]
    for value in (deep, {"start": "\ud800"}, {"days": math.nan}):
        trace = view_of(ToolCall("pay", maybe_args={"x": value}))
        failure(trace.assert_called, call("pay", x=pattern))
