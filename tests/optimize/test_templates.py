import string

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.optimize.templates import Template

FILLERS = {
    "Hi {user}. Use {{braces}} on {day}": lambda text, values: text.format(**values),
    "{user} pays ${day} today": lambda text, values: text.format(**values),
    "Hi {{ user }}. It is {{ day }}.": lambda text, values: jinja2.Template(text).render(values),
    "Hi $user. Pay $$5 on ${day}.": lambda text, values: string.Template(text).substitute(values),
    "Hi %(user)s. 5%% off on %(day)s.": lambda text, values: text % values,
}
WORDS = st.text("XYZ09\n", min_size=1).map("X{}X".format)


@pytest.mark.parametrize("original", FILLERS)
@settings(max_examples=20, derandomize=True)
@given(user=WORDS, day=WORDS)
def test_a_swap_on_the_wire_is_what_the_users_code_would_send(original, user, day):
    template, fill, values = Template(original), FILLERS[original], {"user": user, "day": day}
    added = '\nSend {"a": {"b": 1}} for $cost, 100% of the time.'
    rewrite = original + template.escape(added)

    assert template.damage_in(rewrite) is None
    assert fill(rewrite, values) == fill(original, values) + added
    assert template.swap(fill(original, values), rewrite) == fill(rewrite, values)


@pytest.mark.parametrize(
    ("original", "rewrite", "damage"),
    [
        ("Hi {user}.", "Hi.", "it drops the placeholder {user}"),
        ("Hi {user}.", "Hi {user} {day}.", "it adds the placeholder {day}"),
        ("Hi {user}.", 'Hi {user}. {"a": 1}', "it has an unescaped { or }"),
        (
            "{% if a %}A{% endif %}",
            "{% endif %}{% if a %}",
            "it reorders the template's statements",
        ),
        ('Reply {"a": 1}.', "Reply {anything}.", None),
    ],
)
def test_damage_is_named(original, rewrite, damage):
    assert Template(original).damage_in(rewrite) == damage


def test_a_prompt_is_found_inside_a_longer_text_whatever_its_line_ends():
    assert Template("A.\nB.\n").swap("Start. A.\r\nB. End.", "C.\n") == "Start. C. End."
    assert Template("Hi {user}.").swap("Something else.", "C {user}") is None
