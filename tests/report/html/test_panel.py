import re
from dataclasses import asdict, replace

import pytest
from hypothesis import given

from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.judge.verdict import Verdict, Vote
from pytest_agenttrace.report.failure import diff_lines
from pytest_agenttrace.report.html.panel import Shown, panel
from pytest_agenttrace.report.html.plot import line_plot
from pytest_agenttrace.report.html.sides import side_by_side
from pytest_agenttrace.report.html.timeline import timeline
from pytest_agenttrace.report.html.tree import branches
from pytest_agenttrace.trace.evidence import Missing
from tests.diff.runs import close_plans, performed, quick
from tests.report.html.pages import text_of
from tests.support.traces import did, trace_of


def shown(trace, before=None, **extras):
    diff = before and compare(before, trace)
    return text_of(panel([Shown("test", trace, diff)], extras, before="Before"))


def columns(before, after):
    def text(cell):
        return cell and f"{cell.mark} {'|'.join(cell.pieces)} {cell.count}".strip()

    return [(text(s.before), text(s.after)) for s in side_by_side(compare(before, after))]


@quick
@given(close_plans())
def test_the_diff_marks_the_calls_that_the_terminal_marks(plans):
    diff = compare(*map(performed, plans))
    sides = side_by_side(diff)
    cells = [s.after for s in sides] + [
        s.before for s in sides if s.before and s.before.mark == "-"
    ]

    in_html = [(c.mark, "".join(c.pieces)[0]) for c in cells if c and c.mark and c.kind == "call"]
    terminal = "\n".join(line.text for line in diff_lines(diff, 200))
    assert sorted(in_html) == sorted(re.findall(r"^  ([-+~>]) +([abc])\(", terminal, re.M))


def test_a_lost_call_stands_opposite_the_loop_that_took_its_place():
    before = trace_of(did("search", limit=10), did("get", id=7))
    after = trace_of(did("search", limit=20), *["list"] * 14)

    assert columns(before, after)[2:5] == [
        ("~ search(limit=|10|)", "~ search(limit=|20|)"),
        ("- round 2", "+ rounds 2–15"),
        ("- get(id=7)", "+ list() ×14"),
    ]


def test_each_side_numbers_its_own_rounds():
    assert ("round 1", "round 2") in columns(trace_of("get"), trace_of("list", "get"))


def test_a_change_deep_in_a_long_value_is_still_shown():
    before, after = (trace_of(did("save", text="word " * 500 + end)) for end in ("old", "new"))

    assert re.search(r"- ….*old.* \+ ….*new", shown(after, before))


def test_unchanged_is_said_only_of_a_whole_trace_that_was_compared():
    trace = trace_of("get")

    assert "unchanged" in shown(trace, trace)
    assert "unchanged" not in shown(trace)
    partial = shown(replace(trace, calls_gap=Missing("A span is unread.")), trace)
    assert "unchanged" not in partial
    assert "Tool calls may be missing. A span is unread." in partial


def test_a_call_opens_to_what_was_sent_received_and_returned():
    call = replace(did("get", id="7", result=float("nan")), maybe_received_args={"id": 7})

    assert branches(trace_of(call))[2].values == [
        ("arguments", '{\n  "id": "7"\n}'),
        ("received", '{\n  "id": 7\n}'),
        ("result", "NaN"),
    ]


def test_a_secret_is_taken_out_before_a_long_value_is_cut():
    text = shown(trace_of(did("read", result="." * 9_980 + "sk-" + "a1" * 20)))

    assert "sk-a1" not in text
    assert "more characters" in text


def test_a_huge_or_odd_run_makes_a_small_panel():
    deep = []
    for _ in range(5_000):
        deep = [deep]
    steps = [did(f"tool_{n}", n=n) for n in range(2_000)]
    odd = replace(did("odd", b="\ud800", c=2**70), maybe_result=[deep, "x" * 10**6])
    trace = trace_of(odd, *steps)

    html = panel([Shown("test", trace)], {}, before="Before")

    assert len(html.encode()) < 100_000
    assert re.search(r"⋮ 1,9\d\d more calls", html)


def test_the_timeline_of_a_long_run_keeps_the_slowest_steps():
    calls = [replace(did(f"t{n}"), started=float(n), maybe_duration=n / 100) for n in range(100)]

    time = timeline(trace_of(calls))

    assert [bar.label for bar in time.bars] == [f"t{n}" for n in range(60, 100)]
    assert (time.seconds, time.quicker, time.untimed) == (99.99, 60, 2)


def test_verdicts_and_trials_say_whether_they_passed():
    votes = Vote(5, "Fine."), Vote(4, "Curt.")
    verdicts = [
        Verdict("grounding", "m", "Fine.", votes, 2, False, "It gives a figure of its own."),
        Verdict("It is polite.", "m", "Rude.", (Vote(0, "Rude."),), passed=False),
    ]
    trials = Trials("inconclusive", 17, 20, 20, 0.8, (0.6, 0.97), 3, 0.99, 0.6)

    text = shown(trace_of(), verdicts=[v.to_json() for v in verdicts], trials=asdict(trials))

    assert "Inconclusive: 17 of 20 trials passed" in text
    assert "2/5, too low grounding judge: m Capped: It gives a figure of its own." in text
    assert "Said 5: Fine. Said 4: Curt. no It is polite. judge: m Said no: Rude." in text
    with pytest.raises(FileError, match="verdicts of a test are damaged"):
        shown(trace_of(), verdicts=[{"subject": 1}])


def test_a_plot_breaks_its_line_where_a_value_is_unknown():
    svg = line_plot("Tokens", list("abcd"), {"tokens": [0, 40, None, 20]})

    lines = [points.split() for points in re.findall(r'points="(.*?)"', svg)]
    heights = [[float(point.split(",")[1]) for point in line] for line in lines]
    assert heights == [[116, 10], [63]]
    assert "Tokens 20 0 20 40 a d" in text_of(svg)
