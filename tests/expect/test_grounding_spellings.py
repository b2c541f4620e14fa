from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.expect.test_grounding import loose
from tests.support.traces import did

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)

SAME = {
    "918000000": [
        "918,000,000",
        "918 000 000",
        "918\u202f000\u202f000",
        "918.000.000",
        "918_000_000",
        "91,80,00,000",
        "918{,}000{,}000",
        "918 million",
        "918M",
        "$918m",
        "0.918 billion",
        "0.9bn",
        "9.18e8",
        "9.18 × 10^8",
        "nine hundred and eighteen million",
        "about 900 million",
        "over 900 million",
        "just under 920,000,000",
        "9.18 × 10⁸",
    ],
    "170400": ["170k", "170.4K", "170,000", "170 thousand", "roughly 200,000"],
    "1234.567": ["1,234.57", "1.234,57", "1'234.6", "1,235", "~1,200", "USD1234.57"],
    "0.153": ["15.3%", "15%", "15 percent", "0.15", ".15", "0,15"],
    "15%": ["0.15", "fifteen per cent"],
    "-50": ["-50", "−50", "-$50", "50 overdrawn"],
    "5 to 10": ["5-10", "5–10", "5m and 10ms", "the 5th"],
    "twenty-one workers": ["21"],
    "INV,42,100,paid": ["42 for $100"],
    "[101,102,103]": ["101 and 103"],
    r"two lines\n500 jobs": ["500"],
    "2000000 3000000": ["2-3 million", "between $2 and $3M"],
    "0.1 0.15": ["10–15%"],
    "500000 1500000": ["half a million", "one and a half million", "one point five million"],
    "24 21": ["two dozen", "the twenty-first floor"],
    "7.4 -3.2": ["7 km", "−3°C"],
    "2h30m": ["2 hours 30 minutes"],
    "inv_1042 xxxx4242": ["invoice 1042", "ending in 4242", "INV1042"],
    "gates B12 and B14": ["Gate b12"],
    "09:00 11:00 14:00 16:00": ["9 o'clock", "9-11am", "from 2 to 4 pm"],
    "{'due': datetime.datetime(2026, 5, 14, 9, 30)}": ["May 14 at 9:30", "14 may 2026"],
    "20260314": ["March 14, 2026"],
    "3.11.2": ["v3.11.2", "3.11.2."],
    "ORD10442": ["ord10442"],
    "2026-03-04T14:30:00Z": [
        "March 4, 2026",
        "4 March 2026",
        "the 4th of March",
        "Mar. 4",
        "04-Mar-2026",
        "March 2026",
        "3/4/2026",
        "04/03/26",
        "4.3.2026",
        "2026/03/04",
        "2026-03",
        "in 2026",
        "on the 4th",
        "in March",
        "3/4",
        "4 Mar '26",
        "4-Mar-26",
        "the fourth of March",
        "March fourth, 2026",
        "14:30",
        "2:30",
        "March 4 at 2:30 PM",
    ],
    "from 2026-03-01 to 2026-03-31": ["March 1–31, 2026", "1 to 31 March"],
    "March 4. The year is 2026.": ["2026-03-04"],
    "nothing": [
        "1. Install\n2. Run\n   1) once\n3. Stop",
        "**1.** Install\n### 2. Run",
        "Do this: (1) install, (2) run. Step 1 is easy [1].",
        "1: Install\n2: Run",
        "1 - Install\r\n2 - Run",
        "(1) Install\n(2) Run",
        "#1 Install\n#2 Run",
        "1.Install\n2.\tRun",
        "| # | Step |\n|---|---|\n| 1 | Install |\n| 2 | Run |",
        "May I help? We are open 24/7, and you have two options: 2FA or SHA-256.",
        "Pass sep and march on.",
        "Use S3, base64 and sha256. That one may help.",
    ],
}
DIFFERENT = {
    "918000000": ["918,000", "918", "91.8 million", "919 million", "918k", "-918000000"],
    "12400": ["$12,000", "under 12,000", "exactly 12k"],
    "60": ["over $50"],
    "1000000 20 2 5": ["half a million", "a dozen", "twenty-first", "two point five"],
    "B14 BA249": ["Gate B12", "flight BA250"],
    "10:30": ["10:30 pm"],
    "104": ["100", "$105", "10.4", "104k", "1.04", "about 110"],
    "1254": ["1,250", "1,000", "254"],
    "1,250": ["250", "1.25"],
    "2.6": ["3", "2.5", "26"],
    "0.15": ["15", "1.5%"],
    "3": ["five", "33", "3 million"],
    "3.11": ["version 3.1"],
    "3.11.2": ["3.11.3", "11"],
    "INV-1042 ORD10442": ["INV-1043", "ORD10443"],
    "550e8400-e29b-41d4-a716-446655440000": ["446655440000", "41"],
    "2026-03-04T14:30:00Z": [
        "March 5, 2026",
        "April 3, 2026",
        "4 March 2025",
        "April 2026",
        "2026-04-03",
        "4 days",
        "30 days",
        "2:30 AM",
        "March 4–6",
        "2020",
        "in April",
        "the fifth of March",
        "4 Mar '25",
        "3/5",
        "02:30",
    ],
    "2026-03-04 and 2025-01-01": ["March 4, 2025"],
    "1. Install\n2. Run": ["2 retries"],
    "nothing": ["42. That is all.", "1.", "1. Pay 75", "- 75", "２５", "9" * 5000],
    "none": ["CAD250", "| Seats |\n|---|\n| 1 |", "two invoices"],
}


def pairs(table):
    return [
        pytest.param(source, answer, id=ascii(answer[:30]))
        for source, answers in table.items()
        for answer in answers
    ]


@pytest.mark.parametrize(("source", "answer"), pairs(SAME))
def test_another_way_to_write_a_value_is_grounded(source, answer):
    assert loose(did("tool", result=source), answer=answer) == []


@pytest.mark.parametrize(("source", "answer"), pairs(DIFFERENT))
def test_another_value_is_not(source, answer):
    assert len(loose(did("tool", result=source), answer=answer)) == 1


def test_cents_may_be_told_as_whole_units():
    assert loose(did("tool", result={"amount_cents": 12050}), answer="$120.50") == []


def test_a_date_may_come_in_three_fields():
    step = did("tool", result={"year": 2026, "month": 3, "day": 14})
    assert loose(step, answer="March 14, 2026, not March 15") == ["March 15"]


@quick
@given(st.integers(0, 10**30))
def test_a_whole_number_matches_itself_and_not_its_neighbour(number):
    step = did("tool", result={"n": number * 10 + 1})
    assert loose(step, answer=f"It is {number * 10 + 1:,}.") == []
    assert loose(step, answer=f"It is {number * 10 + 2:,}.") == [f"{number * 10 + 2:,}"]


@quick
@given(
    st.dates(date(1990, 1, 1), date(2090, 1, 1)),
    st.sampled_from(["%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%d.%m.%Y", "%A, %d %B %Y"]),
)
def test_a_date_matches_itself_and_not_the_next_year(day, spelling):
    answer = day.strftime(spelling)
    assert loose(did("tool", result=day.isoformat()), answer=answer) == []
    assert loose(did("tool", result=f"{day.year + 1}-{day:%m-%d}"), answer=answer) != []


@quick
@given(st.lists(st.sampled_from([*"0123456789,.-:/ %$ek\n²٣ſ\ud800", "May ", "two ", "th"])))
def test_an_answer_that_copies_a_result_is_grounded(pieces):
    text = "".join(pieces)
    assert loose(did("tool", result=text), answer=text) == []
