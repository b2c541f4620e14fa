import csv
import io
import json
import re

import pytest

from tests.support.traces import did, trace_of

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", " =1", "\n=1", "＝1", 'a;"=1', "a\t=1"]


@pytest.fixture
def sql(kept):
    kept.add(0, {"test_a": trace_of(did("get\x1b[2J", id=1), did("検索", result={"n": [1.5]}))})
    return lambda *words: kept.command("sql", *words)


def test_a_table_lines_up_and_sends_no_control_character(sql):
    assert sql("SELECT name, position AS n, error FROM tool_calls ORDER BY n").lines == [
        "name          n  error",
        "------------  -  -----",
        "get\\u001b[2J  1  NULL",
        "検索          2  NULL",
        "(2 rows)",
    ]


def test_json_keeps_types_nesting_and_columns_with_the_same_name(sql):
    query = """
        SELECT result, args, round, round, 'nan'::DOUBLE AS x, started, round > 1 AS later,
            12345678901234567890123::HUGEINT AS big
        FROM tool_calls JOIN runs USING (run_id) WHERE round = 2;
    """
    assert json.loads(sql(query, "--format", "JSON").out) == [
        {
            "result": {"n": [1.5]},
            "args": {},
            "round": 2,
            "round_1": 2,
            "x": None,
            "started": "2026-01-01 00:00:00",
            "later": True,
            "big": 12345678901234567890123,
        }
    ]
    assert json.loads(sql("FROM verdicts", "--format=json").out) == []


def test_no_csv_cell_starts_a_formula_whatever_the_separator(kept):
    kept.add(0, {"test_a": trace_of(*(did("get", error=text) for text in FORMULAS))})
    query = 'SELECT error AS "=name", -round AS n FROM tool_calls ORDER BY position'
    text = kept.command("sql", query, "--format=csv").out
    head, *rows = csv.reader(io.StringIO(text, newline=""))
    assert head == ["'=name", "n"]
    assert [(cell.replace("'", ""), n) for cell, n in rows] == [
        (formula, str(-n)) for n, formula in enumerate(FORMULAS, 1)
    ]
    for separator in ",;\t":
        cells = [
            c for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for c in row
        ]
        assert [c for c in cells if re.match(r"\s*[=+@＝-]", c) and not re.match(r"-\d+$", c)] == []


def test_csv_is_whole_utf8_with_no_control_character(sql):
    done = sql("SELECT name, repeat('x', 500) AS long, error FROM tool_calls", "--format=csv")
    assert done.lines[1:] == [f"get\\u001b[2J,{'x' * 500},", f"検索,{'x' * 500},"]


def test_an_option_may_stand_between_the_query_and_the_runs(sql):
    assert sql("SELECT 7 AS n", "--format", "csv", "last").lines == ["n", "7"]


def test_a_query_file_as_windows_saves_it_is_read(sql, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\ufeff-- All\r\nSELECT 7 AS n;\r\n"))
    assert sql("-", "--format=csv").lines == ["n", "7"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM tool_call", 'Did you mean "tool_calls"'),
        ("FROM query", "does not exist"),
        ("FROM calls", "Tables: runs, tests, "),
        (" ; ", "empty"),
        ("DELETE FROM tool_calls", "read-only"),
        ("SELECT name::INT FROM tool_calls", "get\\u001b[2J"),
    ],
)
def test_a_bad_query_is_explained_and_harms_nothing(sql, query, cause):
    done = sql(query)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    assert sql("FROM tool_calls").lines[-1] == "(2 rows)"
