import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agenttrace.trace.drawing import draw, printable, show_call, show_value
from pytest_agenttrace.trace.drawing.text import columns
from pytest_agenttrace.trace.evidence import Missing
from tests.diff.runs import agent, asks, quick, run_of
from tests.support.traces import did, trace_of

KEY = "sk-" + "a1B2" * 10


def body(trace):
    """The lines between the question and the answer."""
    return draw(trace).splitlines()[1:-1]


def test_the_tree_shows_rounds_results_errors_and_sub_agents():
    trace = trace_of([did("get", id=7, result={"a": 1}), did("pay", error="No")], asks("x", "a"))
    assert str(trace).splitlines() == [
        'user "Help me."',
        "round 1",
        '  get(id=7)  ⇒ {"a": 1}',
        "  pay()",
        "    failed: No",
        "round 2",
        '  ask(who="x")  ⇒ "ok"',
        "    agent x",
        "      round 1",
        '        a()  ⇒ "ok"',
        '      answer "Done."',
        'answer "Done."',
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["a"] * 14, ["rounds 1–14", "  a()  ×14"]),
        ([["a"] * 50] * 3, ["rounds 1–3", "  a()  ×150"]),
        (["a", "b"] * 7, ["rounds 1, 3 … 13", "  a()  ×7", "rounds 2, 4 … 14", "  b()  ×7"]),
        ([did("a", q=1, n=n) for n in range(9)], ["rounds 1–9", "  a(q=1, n=0 … 8)  ×9"]),
        (
            [did("a", n=min(n, 2)) for n in range(9)],
            ["rounds 1–9", "  a(n=0 … 2)  ×9 (3 distinct)"],
        ),
    ],
)
def test_loops_are_folded(steps, expected):
    assert body(trace_of(*steps)) == expected


def test_an_odd_one_out_keeps_its_line():
    calls = [did("a", n=n) for n in range(20)]
    calls[7], calls[13] = did("a", n="7"), did("a", n=13, error="No")
    lines = body(trace_of(*calls))
    assert '  a(n="7")  ⇒ "ok"' in lines
    assert lines[lines.index("  a(n=13)") + 1] == "    failed: No"


def test_a_long_run_is_cut_around_its_failures_unless_asked_for_whole():
    calls = [did(f"t{n}", error="No" if n == 250 else None) for n in range(500)]
    lines = body(trace_of(*calls))
    assert len(lines) < 60
    assert "  t250()" in lines
    assert "⋮" not in draw(trace_of(*calls), limit=None)


def test_a_crash_and_a_gap_are_told():
    trace = run_of(
        agent("x", error="KeyError: 1"), calls_gap=Missing("Wait."), maybe_outcome="unfinished"
    )
    assert draw(trace).splitlines()[-3:] == [
        "error: x: KeyError: 1",
        "Tool calls may be missing. Wait.",
        "The run stopped here, with no answer.",
    ]


def test_long_values_give_way_to_short_ones():
    assert show_call(did("f", text="x" * 99, id=7), 30) == 'f(text="xxxxxxxxxxxxx…", id=7)'


def test_a_secret_is_redacted_before_it_is_cut():
    assert "a1B2" not in show_value(KEY, 20) + show_call(did(KEY, x=[KEY]), 30) + printable(KEY)


def test_escapes_and_invisible_characters_stay_text():
    assert printable("\x1b[2J\x9b\u202e\n\ud800é") == r"\u001b[2J\u009b\u202e\n\ud800é"


def test_wide_and_combining_characters_are_measured():
    assert [columns(text) for text in ("abc", "日本", "e\u0301", "👍")] == [3, 4, 1, 2]


@quick
@given(st.text(max_size=90), st.dictionaries(st.text(), st.text(), max_size=6), st.integers(20, 90))
def test_a_call_fits_any_width(name, args, width):
    shown = show_call(did(name, args), width)
    assert shown.isprintable()
    assert columns(shown) <= width
