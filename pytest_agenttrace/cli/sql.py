"""`agenttrace sql QUERY`: queries the history."""

import argparse
import sys

import duckdb

from pytest_agenttrace.cli.sql_output import WRITERS, fetch
from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.choosing import add_runs_argument, choose_runs
from pytest_agenttrace.history.index.opening import open_index
from pytest_agenttrace.history.index.tables import PUBLIC
from pytest_agenttrace.trace.drawing.text import printable

_TABLES = f"Tables: {', '.join(PUBLIC)}. The query 'DESCRIBE tests' lists the columns."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="DuckDB SQL, or - to read it from the input")
    add_runs_argument(parser)
    parser.add_argument("--format", type=str.lower, choices=WRITERS, default="table")
    parser.epilog = _TABLES


def run(args: argparse.Namespace) -> int:
    query = sys.stdin.read() if args.query == "-" else args.query
    query = query.removeprefix("\N{BYTE ORDER MARK}").encode(errors="replace").decode()
    with open_index(choose_runs(args.runs)) as database:
        try:
            if not database.extract_statements(query):
                raise UsageError("The query is empty.")
            result = fetch(database, query, as_json=args.format == "json")
        except duckdb.Error as error:
            lines = str(error).splitlines()
            if str(error).startswith("Catalog Error: Table with name"):
                # DuckDB's own guess may be one of its system tables.
                guess = [line for line in lines[1:2] if any(f'"{t}"' in line for t in PUBLIC)]
                lines[1:] = [*guess, _TABLES]
            raise UsageError("\n".join(map(printable, lines))) from None
    # Written once the index is closed: a pager that waits must not hold up other commands.
    if result:
        WRITERS[args.format](result)
    return 0
