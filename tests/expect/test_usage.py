"""Mistakes that would otherwise check nothing."""

import functools
import re
from unittest import mock

import pytest

from pytest_agenttrace import UsageError, any_order, call, one_of, parallel, repeat
from tests.expect.views import view_of


def get():
    """A tool's own function, mistaken for its name."""


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        (lambda t: t.assert_not_called(), "assert_not_called() needs a pattern"),
        (lambda t: t.assert_not_called(["get"]), "unpack them with `*`"),
        (lambda t: t.assert_not_called(name for name in ["get"]), "unpack them with `*`"),
        (lambda t: t.assert_not_called("get", {"id": 1}), "Arguments go inside call"),
        (lambda t: t.assert_not_called("get", id=1), "go in call(name, id=...)"),
        (lambda t: t.assert_not_called(get), "Write 'get'"),
        (lambda t: t.assert_not_called(""), "not ''"),
        (lambda t: t.assert_not_called(None), "not None"),
        (lambda t: t.assert_not_called(mock.call("get")), "import `call` from pytest_agenttrace"),
        (lambda t: t.assert_not_called(call("get").failed), "Write .failed() with its brackets"),
        (lambda t: t.assert_not_called(any_order("get")), "Use assert_calls()"),
        (lambda t: t.assert_only(...), "Use assert_calls()"),
        (lambda t: t.assert_calls([]), "unpack them with `*`"),
        (lambda t: t.assert_calls(*t.calls), "a call from a trace"),
        (lambda t: t.assert_calls(...), "holds for every run"),
        (lambda t: t.assert_calls(..., repeat("put", 0)), "holds for every run"),
        (lambda t: t.assert_calls(any_order(...)), "holds for every run"),
        (lambda t: t.assert_order("get"), "two patterns"),
        (lambda t: t.assert_called(), "missing a required argument"),
        (lambda t: t.assert_called("get", "put"), "too many positional"),
        (lambda t: t.assert_called("get", time=1), "Did you mean 'times'?"),
        (lambda t: t.assert_called("get", times=True), "times must be a whole number"),
        (lambda t: t.assert_called("get", times=-1), "times must be a whole number"),
        (lambda t: t.assert_called("get", at_most="1"), "at_most must be a whole number"),
        (lambda t: t.assert_called("get", times=1, at_most=2), "not both"),
        (lambda t: t.assert_called("get", at_least=0), "holds for every run"),
        (lambda t: t.assert_called("get", at_least=2, at_most=1), "less than at_least"),
        (lambda t: t.assert_no_loops(at_most=0), "whole number from 1"),
        (lambda t: t.assert_no_loops(atmost=1), "Did you mean 'at_most'?"),
        (lambda t: t.calls_to(call("get")), "takes a tool's name"),
        (lambda t: t.calls_to("gett"), "Did you mean 'get'?"),
        (lambda t: "get" not in t.calls, "`tool_names`"),
        (lambda t: call("get") not in t.calls, "checks nothing"),
        (lambda t: call("get") not in t.tool_names, "checks nothing"),
        (lambda t: t.calls != [call("get")], "checks nothing"),
        (lambda t: bool(call("put")), "checks nothing"),
        (lambda t: bool(any_order("put")), "checks nothing"),
        (lambda t: call(get), "takes a tool's name"),
        (lambda t: call("get", 42), "arguments are keywords"),
        (lambda t: call("get", {"id": 1}, id=2), "'id' twice"),
        (lambda t: call("get").succeeded().failed(), "cannot both"),
        (lambda t: call("get").returning(1).returning(2), "already says"),
        (lambda t: call("get").failed().returning(1), "returns nothing"),
        (lambda t: call("get").returning(1).failed(), "returns nothing"),
        (lambda t: any_order(), "needs a pattern"),
        (lambda t: one_of("get", ...), "no effect"),
        (lambda t: parallel(any_order("get", "put")), "a round holds"),
        (lambda t: repeat(..., at_most=2), "already any run"),
        (lambda t: repeat("get", at_most=0), "less than at_least=1"),
        (lambda t: repeat("get", "put"), "at_least must be a whole number"),
        (lambda t: functools.reduce(repeat, [1] * 60, "get"), "nested more than 50"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(mistake, reason):
    with pytest.raises(UsageError, match=re.escape(reason)):
        mistake(view_of("get"))
