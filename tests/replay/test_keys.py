import copy
import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pytest_agenttrace.replay.keys import Keyer
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.routes import api_named
from tests.support.talks import BUILDERS, SCHEMA, Talk, places

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
every_api = pytest.mark.parametrize("api", BUILDERS)
LONG, WRAPPED = "Always check the invoice first.", "  Always check the\r\n  invoice first. \r\n"
TODAY = (re.compile(r"\d{4}-\d\d-\d\d"),)


def key_of(body, api="openai-chat", endpoint="/", **given):
    return Keyer(Settings(**given)).key(api_named(api), endpoint, body)


def same(api, one, other, **given):
    build = BUILDERS[api]
    return key_of(build(Talk(**one)), api, **given) == key_of(build(Talk(**other)), api, **given)


def described(text):
    return {**SCHEMA, "properties": {"id": {"type": "integer", "description": text}}}


HITS = {
    "a re-wrapped system prompt": ({"system": LONG}, {"system": WRAPPED}),
    "a re-wrapped description": ({"description": LONG}, {"description": WRAPPED}),
    "an argument's description": ({"schema": described(LONG)}, {"schema": described(WRAPPED)}),
    "the order of required": ({}, {"schema": {**SCHEMA, "required": ["note", "id"]}}),
    "other call ids": ({}, {"ids": ("x", "y")}),
    "results in the order they finished": ({}, {"results_reversed": True}),
}
MISSES = {
    "a word of the prompt": ({"system": LONG}, {"system": LONG.replace("Always", "Never")}),
    "a word of a description": ({"description": LONG}, {"description": LONG.lower()}),
    "white space from the user": ({"question": LONG}, {"question": WRAPPED}),
    "white space in a result": ({"results": (LONG, "")}, {"results": (WRAPPED, "")}),
    "white space in the last answer": ({"answer": "It is"}, {"answer": "It is "}),
    "results of each other's calls": ({"results": ("1", "2")}, {"results": ("2", "1")}),
    "an argument's type": ({"args": {"id": 1}}, {"args": {"id": True}}),
    "an id inside the arguments": ({"args": {"id": "a"}}, {"args": {"id": "x"}, "ids": ("x", "y")}),
    "the order of properties": (
        {},
        {"schema": {**SCHEMA, "properties": dict(reversed(SCHEMA["properties"].items()))}},
    ),
    "data that looks like a schema": (
        {"schema": {"default": {"required": ["a", "b"], "description": LONG}}},
        {"schema": {"default": {"required": ["b", "a"], "description": WRAPPED}}},
    ),
}


@every_api
@pytest.mark.parametrize(("one", "other"), HITS.values(), ids=HITS)
def test_what_the_model_cannot_tell_apart_hits_unless_keys_are_exact(api, one, other):
    assert same(api, one, other)
    assert not same(api, one, other, key="exact")


@every_api
@pytest.mark.parametrize(("one", "other"), MISSES.values(), ids=MISSES)
def test_any_other_edit_misses(api, one, other):
    assert not same(api, one, other)


@every_api
@pytest.mark.parametrize("edit", ["change", "remove", "null", "extend"])
def test_every_single_value_of_a_request_counts(api, edit):
    body = BUILDERS[api](Talk())
    for *path, last in places(body):
        holder = edited = copy.deepcopy(body)
        for step in path:
            holder = holder[step]
        if edit == "remove":
            del holder[last]
        elif edit == "extend" and isinstance(holder, dict):
            holder["unknown"] = None
        else:
            holder[last] = None if edit == "null" else f"{holder[last]}x"
        assert key_of(edited, api) != key_of(body, api), (path, last)


def test_values_that_python_or_json_libraries_confuse_stay_apart():
    values = [1, 1.0, True, "1", 0, False, None, float("nan"), 2**70, 2**70 + 1, "\ud800", "\ud801"]
    for build in (lambda v: {"seed": v}, lambda v: {"messages": [v]}, lambda v: {"tools": [v]}):
        keyer, api = Keyer(Settings()), api_named("openai-chat")
        assert len({keyer.key(api, "/", build(value)) for value in values}) == len(values)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([1.0, "", "a", "a ", "1"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "role", "content", "tool_calls"]), inner, max_size=2
        )
    ),
    max_leaves=5,
)


@quick
@given(json_values, json_values, st.sampled_from(["messages", "tools", "new"]))
def test_requests_of_any_shape_have_keys_of_their_own(one, other, field):
    assume(json.dumps(one, sort_keys=True) != json.dumps(other, sort_keys=True))
    assert key_of({field: one}) != key_of({field: other})


def test_the_endpoint_counts_because_it_may_name_the_model():
    assert key_of({}, endpoint="/deployments/a") != key_of({}, endpoint="/deployments/b")


def test_field_order_and_the_prompt_cache_key_do_not_count():
    one = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    other = {"prompt_cache_key": "k", "messages": [{"content": "Hi", "role": "user"}], "model": "m"}
    assert key_of(one) == key_of(other)


@pytest.mark.parametrize("api", ["gemini", "ollama-chat"])
def test_results_without_ids_keep_their_order(api):
    assert not same(api, {"ids": (None, None)}, {"ids": (None, None), "results_reversed": True})


def test_an_id_that_a_server_reuses_belongs_to_its_latest_call():
    def two_rounds(*ids):
        rounds = [BUILDERS["openai-chat"](Talk(ids=pair))["messages"] for pair in ids]
        return key_of({"messages": [*rounds[0], *rounds[1]]})

    assert two_rounds(("0", "1"), ("0", "1")) == two_rounds(("a", "b"), ("c", "d"))


@every_api
def test_a_keyer_that_has_seen_other_requests_gives_the_same_key(api):
    body, keyer = BUILDERS[api](Talk(results_reversed=True)), Keyer(Settings())
    field = api_named(api).conversation_field
    items = body[field]
    growing = [items[:length] for length in range(len(items) + 1)]
    for conversation in [*growing, items[1:], *growing[::-1], items * 2, items, items[::-1]]:
        so_far = {**body, field: conversation}
        assert keyer.key(api_named(api), "/", so_far) == key_of(so_far, api)


@every_api
@pytest.mark.parametrize("kind", ["structural", "exact"])
def test_volatile_text_is_ignored_in_the_system_prompt_alone(api, kind):
    def hits(field, other="Today is 2027-01-02."):
        one = {field: "Today is 2026-03-01."}
        return same(api, one, {field: other}, volatile_text=TODAY, key=kind)

    assert hits("system")
    assert not hits("system", "Today is .")
    assert not hits("system", "Yesterday was 2027-01-02.")
    assert not hits("question")
    assert not hits("description")


def test_a_volatile_pattern_stops_at_its_own_line_although_lines_are_joined():
    one, other = ({"system": f"Today is Monday.\n{word} refund."} for word in ("Never", "Always"))
    assert not same("openai-chat", one, other, volatile_text=(re.compile("Today is .*"),))


@every_api
def test_a_volatile_tool_may_return_other_values_but_no_other_shape(api):
    def hits(*results):
        one = {"results": ({"at": "09:00", "rates": [1.5]}, {"id": 7})}
        return same(api, one, {"results": results}, volatile_tools=("get_invoice",))

    assert hits({"at": "17:30", "rates": [2, 3.5]}, {"id": 7})
    assert not hits({"at": "09:00", "rates": [1.5]}, {"id": 8})
    assert not hits({"at": 900, "rates": [1.5]}, {"id": 7})
    assert not hits({"at": "09:00", "rates": []}, {"id": 7})
    assert not hits({"error": "down"}, {"id": 7})


@pytest.mark.parametrize(
    ("one", "other", "hits"),
    [
        ("Monday 09:00", "Friday 17:30", True),
        ("{'rate': 1.5}", "{'rate': 2}", True),
        ("{'rate': 1.5}", "{'error': 'down'}", False),
        ("Monday", "", False),
        ("12.5", "Error", False),
        ("[" * 5000, "{1:", True),
    ],
)
def test_the_shape_of_a_result_that_is_text(one, other, hits):
    one, other = {"results": (one, "")}, {"results": (other, "")}
    assert same("openai-chat", one, other, volatile_tools=("get_invoice",)) is hits


def test_a_volatile_tool_is_known_by_its_call_in_an_earlier_response():
    def key(output, call_id="c1"):
        result = {"type": "function_call_output", "call_id": call_id, "output": output}
        keyer, names = Keyer(Settings(volatile_tools=("clock",))), {"c1": "clock", "c2": "clock"}
        return keyer.key(api_named("openai-responses"), "/", {"input": [result]}, names)

    assert key("09:00") == key("17:30") != key("17:30", "c2")


@pytest.mark.parametrize(
    ("field", "added"),
    [
        ("user", {"user": "u1"}),
        ("metadata.run", {"metadata": {"team": "a", "run": 7}}),
        ("messages.name", {"messages": [{"role": "user", "name": "u1"}]}),
    ],
)
def test_an_ignored_field_may_differ_or_be_absent(field, added):
    body = {"metadata": {"team": "a"}, "messages": [{"role": "user"}]}
    assert key_of(body | added) != key_of(body)
    assert key_of(body | added, ignore_fields=(field,)) == key_of(body, ignore_fields=(field,))


def test_ignoring_a_field_leaves_others_of_that_name():
    assert not same("anthropic", {"args": {"id": 1}}, {"args": {"id": 2}}, ignore_fields=("id",))


def test_a_volatile_pattern_finds_the_end_of_a_windows_line():
    one, other = {"system": "Day 1\n# Rules"}, {"system": "Day 2\r\n# Rules"}
    assert same("openai-chat", one, other, volatile_text=(re.compile(r"(?m)Day \d$"),))


@every_api
def test_deep_nesting_is_keyed_and_read(api):
    def nested(leaf):
        for _ in range(600):
            leaf = {"items": leaf}
        return {"schema": leaf, "results": (leaf, "")}

    assert not same(api, nested(1), nested(2), volatile_tools=("get_invoice",))
    assert api_named(api).read_request("/", BUILDERS[api](Talk(**nested(1)))).tools
