import random
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agenttrace.report.failure import failure_report
from pytest_agenttrace.trace.drawing.text import columns
from pytest_agenttrace.trace.evidence import Missing
from tests.diff.requests import conversation
from tests.diff.runs import agent, asks, quick, run_of, stored, talks, turns
from tests.support.traces import did, trace_of


def report(before, after, recorded=(), width=80):
    text = failure_report(after, before and stored(before), recorded, width=width, colour=False)
    assert max(map(columns, text.splitlines())) <= width, text
    return text


def marked(before, after):
    lines = report(before, after).splitlines()
    return [" ".join(line.split()) for line in lines if re.match(r"  [-+~>] ", line)]


def sending(trace, requests):
    rounds = zip(trace.roots, requests, strict=False)
    return replace(trace, roots=tuple(replace(node, request=sent) for node, sent in rounds))


def test_a_changed_type_a_loop_and_their_cause():
    before = trace_of(did("search", limit=10), did("get_customer", id=7))
    after = trace_of(did("search", limit="10"), *["list_customers"] * 14)
    prompt = "You do billing.\n\nBe brief.\n"
    recorded = conversation(system=prompt + "For questions about dates, use search.")
    sent = conversation(system=prompt + "Look up whatever you need.")
    assert report(before, sending(after, sent + [None] * 14), recorded).splitlines() == [
        "Trace against the last passing run",
        '    user "Help me."',
        "    round 1",
        '  ~   search(limit=10 → "10")',
        "        limit: int → str",
        "    rounds 2–15",
        "  -   get_customer(id=7)",
        "  +   list_customers()  ×14",
        '    answer "Done."',
        "  Calls: 1 changed, 14 added, 1 removed.",
        "",
        "First difference in what the model was sent: system prompt, line 4",
        "  - For questions about dates, use search.",
        "  + Look up whatever you need.",
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (trace_of(["a", "b"]), trace_of(["b", "a"]), []),
        (talks("abba", overlap=True), talks("bbaa", overlap=False), []),
        (trace_of("a", "b", "c"), trace_of("b", "c", "a"), ["> a() moved from round 1"]),
        (trace_of("a", "b"), trace_of(["a", "b"]), ["> b() moved from round 2"]),
        (trace_of(*"aaa"), trace_of(*"a" * 14), ["+ a() ×11"]),
        (trace_of(did("a", x=1)), trace_of(did("a", y=True)), ["~ a(+y=true, -x=1)"]),
        (trace_of(asks("x", "a")), trace_of(asks("x", did("a", n=1))), ["~ a(+n=1)"]),
        (run_of(agent("x", "a")), run_of(agent("y", "a")), ["~ agent x → y"]),
        (
            trace_of([did("a", id=1, n=1), did("a", id=2, n=1)]),
            trace_of([did("a", id=2, n=5), did("a", id=1, n=6)]),
            ["~ a(id=2, n=1 → 5)", "~ a(id=1, n=1 → 6)"],
        ),
        (
            turns(trace_of(), trace_of("pay", question="Yes")),
            turns(trace_of("pay"), trace_of(question="Yes")),
            ["> pay() moved from turn 2"],
        ),
        (
            run_of(agent("x", "a", "b"), agent("y", "c")),
            run_of(agent("x", "a"), agent("y", "c", "b")),
            ["> b() moved from agent x"],
        ),
    ],
)
def test_only_what_differs_is_marked(before, after, expected):
    assert marked(before, after) == expected


def test_nested_values_results_and_errors_show_what_changed():
    before = trace_of(did("a", q={"ids": [1, 2], "__by": 1}), did("b", result={"n": [1]}), "c")
    after = trace_of(
        did("a", q={"ids": [0, 1, 2], "__by": True}),
        did("b", result={"n": ["1"]}),
        did("c", error="OSError: down"),
    )
    lines = [line.strip() for line in report(before, after).splitlines()]
    assert {
        "+ q.ids[0]: 0",
        "q.__by: 1 → true  (int → bool)",
        'result.n[0]: 1 → "1"  (int → str)',
        "succeeded last time",
        "failed: OSError: down",
        "Calls: 1 changed. Results: 2 changed.",
    } <= set(lines)


@pytest.mark.parametrize("padding", ["word ", "x", "日本"])
@pytest.mark.parametrize("width", [40, 80])
def test_the_changed_part_is_never_the_part_cut_off(padding, width):
    others = {f"argument_{n}": padding * 30 for n in range(12)}

    def run(word):
        text = padding * 203 + word + padding * 200
        return trace_of(did("f", others, z=word), did("g", others, z=text), answer=text)

    text = report(run("OLD"), run("NEW"), width=width)
    assert text.count("OLD") == text.count("NEW") == 3


def test_a_run_cut_short_did_not_remove_what_it_never_reached():
    whole = trace_of("a", "b", "c")
    text = report(whole, run_of(whole.roots[0], maybe_outcome="unfinished"))
    assert text.splitlines()[-3:] == [
        "    The run stopped here, with no answer.",
        "    Last time it went on to call b, c.",
        "  Calls: 2 not reached.",
    ]


def test_unrecorded_arguments_are_not_called_the_same():
    blind = trace_of(replace(did("f"), maybe_args=Missing("No content.")))
    assert "not all of them were recorded" in report(blind, blind)
    assert "not recorded last time" in report(blind, trace_of("f"))


def test_with_no_baseline_it_is_the_tree():
    assert report(None, trace_of("a")).splitlines()[3] == '      a()  ⇒ "ok"'


def test_one_change_among_thousands_is_found_and_unrelated_runs_stay_short():
    chance = random.Random(1)
    calls = [did(f"t{chance.randrange(30)}", id=n) for n in range(3_000)]
    edited = [*calls[:1_500], did(calls[1_500].name, id="1500"), *calls[1_501:]]
    close = report(trace_of(*calls), trace_of(*edited))
    assert 'id=1500 → "1500"' in close
    assert "⋮ 1,498 unchanged calls" in close
    assert close.count("\n") < 25
    assert report(trace_of(*calls), trace_of(*chance.sample(calls, 3_000))).count("\n") < 90


def test_agents_nested_past_the_recursion_limit_are_drawn():
    def tower(leaf):
        node = agent("deep", leaf)
        for level in range(1_500):
            node = replace(agent(f"a{level}"), children=(node,))
        return run_of(node)

    assert marked(tower("old"), tower("new")) == ["- old()", "+ new()"]


def test_a_word_changed_in_a_rewrapped_prompt_is_underlined():
    words = [f"w{n}" for n in range(60)]
    recorded = conversation(system="\n".join(" ".join(words[n : n + 30]) for n in (0, 30)))
    words[55] = "never"
    sent = conversation(system="\n".join(" ".join(words[n : n + 6]) for n in range(0, 60, 6)))
    *_, title, old, under_old, new, under_new = report(
        None, sending(trace_of("a"), sent), recorded
    ).splitlines()
    assert title.endswith("system prompt, line 10")
    assert old[under_old.index("^") : len(under_old)] == "w55"
    assert new[under_new.index("^") : len(under_new)] == "never"


def test_what_follows_from_the_models_own_choice_is_not_blamed():
    sent = [conversation()[0], conversation(system="A sub-agent's prompt.")[0]]
    text = report(trace_of("a"), sending(trace_of("b"), sent), conversation())
    assert text.endswith(
        "No difference found in what the model was sent, up to where the runs part."
    )


def test_colour_adds_nothing_but_colour():
    before, after = trace_of(did("a", x=1), "b"), trace_of(did("a", x=2), "c")
    painted = failure_report(after, before, [], width=80, colour=True)
    assert "\x1b[32m  +   c()\x1b[0m" in painted
    assert re.sub(r"\x1b\[\d+m", "", painted) == report(before, after)


texts = st.lists(
    st.sampled_from(
        ["\x1b[2J", "\n", "\r", " ", "日本語" * 9, "é\u0301", "word " * 9, "\ud800", "."]
    ),
    max_size=5,
).map("".join)


@quick
@given(st.lists(texts, min_size=8, max_size=8), st.lists(texts, min_size=2, max_size=2), st.data())
def test_any_text_in_any_field_stays_printable_and_fits(old, fresh, data):
    def run(name, key, value, result, error, answer, who, prompt):
        call = did(name, {key: value, "in": {key: [value]}}, result=result, error=error or None)
        loop = [did(name, {key: f"{value}{n}"}) for n in range(4)]
        sent = conversation(system=prompt, question=value, parameters={key: value})
        trace = trace_of(call, *loop, did(name, value), asks(who, call), answer=answer)
        return sending(trace, sent + [None] * 9), sent

    new = list(old)
    for text in fresh:
        new[data.draw(st.integers(0, 7))] = text
    (before, recorded), (after, _) = run(*old), run(*new)
    width = data.draw(st.sampled_from([40, 80]))
    for baseline in (before, None):
        assert report(baseline, after, recorded, width).replace("\n", "").isprintable()
