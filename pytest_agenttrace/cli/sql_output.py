"""A query's result as a table, JSON or CSV."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from pytest_agenttrace.trace.drawing.text import clip, columns, counted, escaped, printable

_WIDEST_CELL = 100
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d,]+\)")
# Spreadsheets also split at semicolons and tabs, by their locale, and take full-width signs.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])|^(?=\s+[=+\-@＝＋－＠])""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Result:
    """Every value is text or None, as DuckDB spells it."""

    names: list[str]
    numeric: list[bool]
    rows: list[tuple[Any, ...]]


def _table(result: Result) -> None:
    cells = [
        ["NULL" if value is None else clip(printable(value), _WIDEST_CELL) for value in row]
        for row in (result.names, *result.rows)
    ]
    widths = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("  ".join(map(_padded, row, widths, result.numeric)).rstrip())
    print(f"({counted(len(result.rows), 'row')})")


def _padded(cell: str, width: int, numeric: bool) -> str:
    gap = " " * (width - columns(cell))
    return gap + cell if numeric else cell + gap


def _json(result: Result) -> None:
    labels = [f"{json.dumps(name)}: " for name in result.names]
    lines = (", ".join(map(str.__add__, labels, map(_json_value, row))) for row in result.rows)
    print("[" + ",".join(f"\n  {{{line}}}" for line in lines) + "\n" * bool(result.rows) + "]")


def _json_value(spelt: str | None) -> str:
    """ASCII, so it is safe in any terminal, and with null for NaN, which JSON lacks."""
    return "null" if spelt is None else json.dumps(json.loads(spelt, parse_constant=lambda _: None))


def _csv(result: Result) -> None:
    output = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    writer = csv.writer(output)
    writer.writerow(map(_inert, result.names))
    writer.writerows(
        [
            value if numeric or value is None else _inert(value)
            for value, numeric in zip(row, result.numeric, strict=True)
        ]
        for row in result.rows
    )
    output.detach().flush()


def _inert(text: str) -> str:
    """An apostrophe makes a spreadsheet show what follows as text."""
    return _FORMULA.sub(r"\g<0>'", _CONTROL.sub(lambda found: escaped(found[0]), text))


WRITERS: dict[str, Callable[[Result], None]] = {"table": _table, "json": _json, "csv": _csv}


def fetch(database: DuckDBPyConnection, query: str, *, as_json: bool) -> Result | None:
    """DuckDB spells the values: Python has no type for some, and needs pytz for others."""
    relation = database.sql(query)
    if relation is None:
        return None
    spelling = "to_json(COLUMNS(*))::VARCHAR" if as_json else "COLUMNS(*)::VARCHAR"
    spelt = relation.project(spelling)
    numeric = [bool(_NUMBER.fullmatch(str(kind))) for kind in relation.types]
    return Result(_distinct(relation.columns), numeric, spelt.fetchall())


def _distinct(names: list[str]) -> list[str]:
    """A JSON object would lose one of two columns with the same name."""
    found: list[str] = []
    for name in names:
        numbered = (f"{name}_{n}" if n else name for n in range(len(names)))
        found.append(next(one for one in numbered if one not in found))
    return found
