import asyncio
import copy
import enum
import functools
import inspect
import typing
from types import MappingProxyType

import pytest

from pytest_agenttrace.errors import UsageError
from tests.recording.runs import Talk, names, tool_records


def get_invoice(id: int, fields: list[str] | None = None) -> dict:
    """Look up one invoice."""
    if fields:
        fields.clear()
    if id < 0:
        raise KeyError(id)
    return {"id": id}


async def get_customer(id: int) -> str:
    await asyncio.sleep(0)
    if id < 0:
        raise TimeoutError
    return "Ada"


def test_a_watched_call_joins_the_call_that_the_model_asked_for(recorder):
    tools = {"get_invoice": get_invoice}
    recorder.tools.watch(tools)
    talk = Talk(recorder)
    talk.model_asks("get_invoice", {"id": "42"})
    talk.agent_reports(tools["get_invoice"](42))
    talk.model_answers()

    [call] = recorder.trace().calls
    assert (call.args, call.received_args, call.error) == ({"id": "42"}, {"id": 42}, None)


def test_arguments_and_results_are_kept_as_they_were(recorder):
    tools = [get_invoice]
    recorder.tools.watch(tools)
    tools[0](42, fields=["total"]).clear()

    [call] = recorder.trace().calls
    assert (call.received_args, call.result) == ({"id": 42, "fields": ["total"]}, {"id": 42})


def test_errors_are_recorded_and_still_raised(recorder):
    tools = [get_invoice, get_customer]
    recorder.tools.watch(tools)
    with pytest.raises(KeyError):
        tools[0](-1)
    with pytest.raises(TimeoutError):
        asyncio.run(tools[1](-1))
    assert asyncio.run(tools[1](7)) == "Ada"

    assert [call.error for call in recorder.trace().calls] == ["KeyError: -1", "TimeoutError", None]


@pytest.mark.parametrize("function", [get_invoice, get_customer])
@pytest.mark.parametrize(
    "read",
    [
        inspect.signature,
        inspect.getdoc,
        inspect.getsource,
        inspect.isfunction,
        inspect.iscoroutinefunction,
        typing.get_type_hints,
        lambda function: (function.__name__, function.__code__, function.__defaults__),
        copy.deepcopy,
    ],
)
def test_whatever_builds_a_schema_sees_the_function_itself(recorder, function, read):
    tools = [function]
    recorder.tools.watch(tools)

    assert tools[0] is not function
    assert read(tools[0]) == read(function)


def test_methods_partials_objects_and_enum_keys_are_tools_too(recorder):
    class Ledger:
        schema = "kept"

        def balance(self, account):
            return 5

        async def __call__(self, account):
            return 6

    listed = [Ledger().balance, functools.partial(get_invoice, 42)]
    key = enum.Enum("Name", {"AUDIT": "audit"}).AUDIT
    keyed = {key: Ledger(), "later": lambda id: get_customer(id)}
    recorder.tools.watch(listed, keyed)
    listed[0]("a")
    listed[1](None)
    asyncio.run(keyed[key]("b"))
    asyncio.run(keyed["later"](7))

    assert keyed[key].schema == "kept"
    assert [(call.name, call.received_args, call.result) for call in tool_records(recorder)] == [
        ("balance", {"account": "a"}, "5"),
        ("get_invoice", {"fields": None}, '{"id": 42}'),
        ("audit", {"account": "b"}, "6"),
        ("later", {"id": 7}, "Ada"),
    ]


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), [])


@pytest.mark.parametrize(
    "value",
    [float("nan"), 2**80, "\ud800", b"\xff", {(1, 2): 3}, nested(5000), object(), [asyncio]],
    ids=lambda value: type(value).__name__,
)
def test_no_value_breaks_a_watched_call(recorder, value):
    tools = {"echo": lambda value: value}
    recorder.tools.watch(tools)

    assert tools["echo"](value) is value
    assert recorder.trace().calls[0].error is None


def test_a_returned_iterator_is_not_used_up(recorder):
    tools = {"rows": lambda: {"rows": iter([1, 2])}}
    recorder.tools.watch(tools)

    assert list(tools["rows"]()["rows"]) == [1, 2]


def test_closing_restores_what_the_test_has_not_changed_since(recorder):
    listed, keyed = [get_invoice, get_customer], {"a": get_invoice, "b": get_invoice}
    recorder.tools.watch(listed, keyed)
    listed.reverse()
    keyed["b"] = print
    recorder.close()

    restored = [*listed, *keyed.values()]
    assert list(map(id, restored)) == list(map(id, [get_customer, get_invoice, get_invoice, print]))
    with pytest.raises(UsageError, match="has ended"):
        recorder.tools.watch(listed)


def test_watching_twice_records_once(start):
    tools = [get_invoice]
    outer = start()
    outer.tools.watch(tools)
    inner = start()
    inner.tools.watch(tools)
    inner.tools.watch(tools, tools)
    tools[0](1)

    assert (names(outer), names(inner)) == ([], ["get_invoice"])


def test_an_agent_cached_in_one_test_follows_the_next_tests_stubs(start):
    tools = [get_invoice]
    first = start()
    first.tools.watch(tools)
    first.tools.stub("get_invoice", "first")
    [cached] = tools
    first.close()
    assert cached(1) == {"id": 1}

    second = start()
    second.tools.watch(tools)
    second.tools.stub("get_invoice", "second")

    assert cached(1) == "second"
    assert (names(first), names(second)) == ([], ["get_invoice"])


def pages():
    yield 1


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (get_invoice, "'get_invoice' on its own"),
        ((get_invoice,), "in a tuple"),
        (MappingProxyType({"a": get_invoice}), "in a mappingproxy"),
        ({"a": get_invoice}.values(), "in a dict_values"),
        ([{"type": "function"}], r"the dict at \[0\]"),
        ([lambda: 1], "has no name"),
        ([pages], "is a generator"),
        ([dict], r"the type at \[0\]"),
        ("get_invoice", "the str"),
        (None, "the NoneType"),
        ({}, "an empty dict"),
    ],
)
def test_what_cannot_be_intercepted_is_refused_whole(recorder, target, message):
    fine = [get_invoice]
    with pytest.raises(UsageError, match=message):
        recorder.tools.watch(fine, target)

    assert fine[0] is get_invoice
    assert recorder.tools.watched_names == []
