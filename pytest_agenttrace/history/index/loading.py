"""Makes a database hold the given runs and no others."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path

import msgspec
from duckdb import DuckDBPyConnection

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.choosing import RunFile
from pytest_agenttrace.history.index.rows import rows_of
from pytest_agenttrace.history.index.tables import TABLES, columns_of

_BATCH_BYTES = 24 * 2**20
_WORTH_A_NOTICE = 100  # Runs.
_RECORDS = {name: msgspec.defstruct("Row", list(columns_of(name)), gc=False) for name in TABLES}


def create_tables(database: DuckDBPyConnection, version: str) -> None:
    tables = "".join(f"CREATE TABLE {name} ({columns});" for name, columns in TABLES.items())
    database.execute(f"BEGIN; CREATE SCHEMA internal; {tables}")
    database.execute(f"CREATE TABLE internal.version AS SELECT '{version}' AS version; COMMIT")


def load(database: DuckDBPyConnection, held: set[str], wanted: Mapping[str, RunFile]) -> None:
    """Both go by the files' stamps. Each batch is committed, so an interruption loses little."""
    if gone := held - wanted.keys():
        listed = msgspec.json.encode(gone).decode()
        ids = "SELECT run_id FROM internal.files WHERE stamp IN (SELECT unnest(?::JSON::VARCHAR[]))"
        database.execute(f"BEGIN; CREATE TEMP TABLE gone AS {ids}", [listed])
        for table in TABLES:
            database.execute(f"DELETE FROM {table} WHERE run_id IN (FROM gone)")
        database.execute("DROP TABLE gone; COMMIT")
    new = {stamp: file for stamp, file in wanted.items() if stamp not in held}
    if len(new) >= _WORTH_A_NOTICE:
        print(f"agenttrace: indexing {len(new):,} runs.", file=sys.stderr)
    lines: dict[str, list[bytes]] = defaultdict(list)
    encoder, size = msgspec.json.Encoder(), 0
    for stamp, file in new.items():
        try:
            tables = rows_of(file.read(), file.path, stamp)
        except FileError:
            if file.path.exists():
                raise
            continue  # It has expired since it was chosen.
        for table, rows in tables.items():
            lines[table].append(encoder.encode_lines(starmap(_RECORDS[table], rows)))
            size += len(lines[table][-1])
        if size > _BATCH_BYTES:
            _insert(database, lines)
            lines, size = defaultdict(list), 0
    _insert(database, lines)


def _insert(database: DuckDBPyConnection, lines: Mapping[str, list[bytes]]) -> None:
    """Through a file of JSON lines, which DuckDB reads a hundred times faster than parameters."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        database.execute("BEGIN")
        for table, rows in lines.items():
            if not path.write_bytes(b"".join(rows)):
                continue
            types = {
                name: kind.replace("JSON", "VARCHAR") for name, kind in columns_of(table).items()
            }
            database.execute(
                f"INSERT INTO {table} FROM read_json(?, format = 'newline_delimited', "
                f"columns = {types}, maximum_object_size = {max(2**20, *map(len, rows)) + 1})",
                [str(path)],
            )
        database.execute("COMMIT")
