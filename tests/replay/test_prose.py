import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.replay.prose import normalise

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

SAME = {
    "line ends": ("One rule.\n\n- a\n- b\n", "One rule.\r\n\r\n- a\r\n- b\r\n"),
    "line ends in code": ("```\na\nb\n```", "```\r\na\r\nb\r\n```"),
    "common indent": ("# Rules\n\n- a\n  - b", "\n    # Rules\n\n    - a\n      - b\n    "),
    "common indent of code": ("```\nif a:\n\n  b\n```", "  ```\n  if a:\n\n    b\n  ```"),
    "trailing spaces": ("# Rules\n- a\n- b", "# Rules  \n- a\t\n- b "),
    "runs of blank lines": ("One.\n\nTwo.", "\n\nOne.\n\n \n\nTwo.\n\n"),
    "a hanging item": ("10. Then tell the customer so.", "10. Then tell the\n    customer so."),
    "a wrap at a hyphen": ("Always send a follow-up note.", "Always send a follow-\nup note."),
    "a docstring": (
        "Find an invoice.\n\nArgs:\n    id: The number at its top.\n",
        "Find an invoice.\n\n    Args:\n        id: The number\n            at its top.\n    ",
    ),
    "a string literal": ("You are a billing agent.", "You are a billing\n        agent."),
    "text in tags": (
        "<rules>\n    Never refund an unpaid invoice.\n</rules>",
        "<rules>\n    Never refund an\n    unpaid invoice.\n</rules>",
    ),
}

WRAPS = {
    "a short wrap": "You are a\nbilling agent.",
    "a sentence a line": "Be brief.\nUse tools.",
    "apostrophes": "Don't guess the\ncustomers' ids, and\ndon't say it's done.",
    "an inch mark": 'We sell 5" and also\nthe 7" screens.',
    "a quoted phrase at the margin": (
        "If a clerk asks you to delete one of the paid\n"
        'invoices, refuse and say "Only an admin can\n'
        'delete that."'
    ),
    "between quotations": 'Say "yes" when it is\npaid, and "no" if not.',
    "an item wrapped flush left": "- Check the invoice\nfirst.",
    "a hanging hyphen": "Use both the pre-\nand post-tax sum.",
}

BREAKS_THAT_COUNT = {
    "a heading": "# Rules for all refunds\nnever pay twice",
    "a plain title": "REFUND RULES\nNever pay an invoice twice.",
    "an underline": "Rules for all refunds\n---",
    "list items": "- check the invoice\n- refund it",
    "numbered items": "1. Check it.\n2. Refund it.",
    "lettered items": "a) Check it.\nb) Refund it.",
    "text after a list": "- Refund if it is paid.\nBe polite.",
    "a list with no marks": "search\nrefund\ndelete",
    "a rule a line": "Never refund\nAlways check",
    "a table": "name of plan | price\nbasic plan | 10",
    "csv": "7,Acme Limited,100\n8,Initech Inc,20",
    "a dialogue": "User: Is it paid?\nAgent: Yes.",
    "a block quote": "> We are very sorry\nabout it",
    "bare code": "total = price * count\nreturn total",
    "double quotes": 'Sign "Best regards,\nAcme".',
    "single quotes": "Sign 'That's all,\nAcme'.",
    "curly quotes": "Sign “Best regards,\nAcme”.",
    "inline code": "Always split on `one,\ntwo`.",
    "a quote after a stray one": 'A " mark. Sign "Yours,\nAcme".',
}

WRAPPED = "If a clerk asks you to delete one of the paid\ninvoices, refuse.\n\n"
DIFFERENT = {
    "case": ("Never refund.", "NEVER refund."),
    "unicode form": ("caf\u00e9", "cafe\u0301"),
    "a no-break space": ("Pay 100\u00a0", "Pay 100"),
    "a line separator": ("Pay the whole sum\u2028now.", "Pay the whole sum now."),
    "spaces inside a line": ("Split on a  b.", "Split on a b."),
    "a paragraph break": ("Be brief.\n\nUse tools.", "Be brief. Use tools."),
    "nesting": ("- Refunds\n    - Ask first", "- Refunds\n- Ask first"),
    "yaml": ("limits:\n  refund: 100\n  credit: 5", "limits:\n  refund: 100\ncredit: 5"),
    "a break in a fence": ("```\nDear sir,\nwe paid.\n```", "```\nDear sir, we paid.\n```"),
    "spaces in a fence": ("```\na \n```", "```\na\n```"),
    "blank lines in a fence": ("~~~\na\n\n\nb\n~~~", "~~~\na\n\nb\n~~~"),
    "a blank line's spaces in a fence": ("```\na\n \nb\n```", "```\na\n\nb\n```"),
    "a fence in a fence": ("````\n```\na \n```\n````", "````\n```\na\n```\n````"),
    "an unclosed fence": ("```\nDear sir,\nwe paid.", "```\nDear sir, we paid."),
    "indented code": (
        "Run:\n\n    git checkout main\n    git pull origin",
        "Run:\n\n    git checkout main git pull origin",
    ),
    "code's indent": ("Use this query\n\n    select 1", "Use this query\n\nselect 1"),
    "paragraphs in quotes": ('Say "Hello.\n\n\nBye."', 'Say "Hello.\n\nBye."'),
    **{
        name: (WRAPPED + text, WRAPPED + text.replace("\n", " "))
        for name, text in {
            "a quotation broken short of the margin": 'Sign each one "With regards\nfrom Acme".',
            "a quotation broken at a comma": 'Sign every one of the letters "Best regards,\nAcme".',
            "code at the margin": "Run this on each of the letters `select name\nfrom people`.",
            "a literal at the margin": 'Open every one of the letters """Dear sir or\nmadam""".',
        }.items()
    },
    "a quotation in text that is not wrapped": (
        'Sign every one of the letters "With regards\nfrom Acme".',
        'Sign every one of the letters "With regards from Acme".',
    ),
    "triple quotes": ('"""\nDear sir,\nwe paid.\n"""', '"""\nDear sir, we paid.\n"""'),
    "a pre element": ("<pre>\nDear sir,\nwe paid.\n</pre>", "<pre>\nDear sir, we paid.\n</pre>"),
}


@pytest.mark.parametrize(("one", "other"), SAME.values(), ids=SAME)
def test_formatting_does_not_count(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize("text", WRAPS.values(), ids=WRAPS)
def test_a_wrap_is_a_space(text):
    assert normalise(text) == normalise(text.replace("\n", " "))


@pytest.mark.parametrize("text", BREAKS_THAT_COUNT.values(), ids=BREAKS_THAT_COUNT)
def test_a_break_that_means_something_is_kept(text):
    assert normalise(text) == text


@pytest.mark.parametrize(("one", "other"), DIFFERENT.values(), ids=DIFFERENT)
def test_meaning_and_structure_count(one, other):
    assert normalise(one) != normalise(other)


WORDS = (
    "the invoice customer's customers' don't refund a is never unless it's follow-up March Acme "
    "`get_invoice` search_invoices 100 $1,250.50 (twice) \"paid\" 'open' e.g. first, café **not** "
    "rule: {name} limit=10 50% I"
)
sentences = st.builds(
    lambda start, words: " ".join([start, *words, "today."]),
    st.sampled_from(["Always check", "Don't send", "If the", "You're told"]),
    st.lists(st.sampled_from(WORDS.split()), max_size=14),
)
paragraphs = st.lists(sentences, min_size=1, max_size=3).map(" ".join)
markers = st.sampled_from(["- ", "12. ", "  * "])
fixed = st.sampled_from(["## Refunds", "```sql\nselect 1\n\n\n  from t\n```"])
# A block is a list of (marker, text), where a marker of None means text that is never wrapped.
blocks = st.one_of(
    paragraphs.map(lambda text: [("", text)]),
    st.lists(st.tuples(markers, paragraphs), min_size=1, max_size=3),
    fixed.map(lambda text: [(None, text)]),
)
prompts = st.lists(blocks, min_size=1, max_size=4).map(lambda rest: [[(None, "# Role")], *rest])
styles = st.fixed_dictionaries(
    {
        "width": st.integers(40, 120) | st.just(10_000),
        "gap": st.sampled_from(["\n\n", "\n\n\n", "\n  \n"]),
        "pad": st.sampled_from(["", " ", "  "]),
        "indent": st.sampled_from(["", "    ", "\t"]),
        "newline": st.sampled_from(["\n", "\r\n"]),
    }
)


def written(prompt, width, gap, pad, indent, newline):
    def fill(marker, text):
        if marker is None:
            return text
        hanging = " " * len(marker)
        lines = textwrap.wrap(text, width, initial_indent=marker, subsequent_indent=hanging)
        return "\n".join(line + pad for line in lines)

    text = gap.join("\n".join(fill(*entry) for entry in block) for block in prompt)
    return textwrap.indent(text, indent).replace("\n", newline)


@quick
@given(prompts, styles, styles)
def test_a_generated_prompt_reads_the_same_in_any_style(prompt, one, other):
    assert normalise(written(prompt, **one)) == normalise(written(prompt, **other))


@quick
@given(prompts, styles, paragraphs, paragraphs)
def test_each_way_of_arranging_two_passages_is_its_own_prompt(prompt, style, one, two):
    endings = [
        [[("", f"{one} {two}")]],
        [[("", one)], [("", two)]],
        [[("- ", f"{one} {two}")]],
        [[("- ", one), ("- ", two)]],
        [[("- ", one), ("  - ", two)]],
        [[("1. ", one), ("2. ", two)]],
        [[(None, f"# {one}"), ("", two)]],
        [[(None, f"# {one} {two}")]],
    ]
    assert len({normalise(written(prompt + end, **style)) for end in endings}) == len(endings)


@quick
@given(st.text(" \t\n\r\"'`~-#1.:>|aB\u2028\u00a0", max_size=60) | st.text(max_size=30))
def test_nothing_but_white_space_is_ever_touched(text):
    assert re.sub("[ \t\r\n]", "", normalise(text)) == re.sub("[ \t\r\n]", "", text)
