import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from pytest_agenttrace.history.choosing import RunFile, choose_runs
from pytest_agenttrace.history.costs import cost_of
from pytest_agenttrace.history.index import opening
from pytest_agenttrace.history.index.tables import PUBLIC, columns_of
from pytest_agenttrace.history.series import series
from pytest_agenttrace.trace.prices import price
from tests.history.stored import run_of
from tests.support.pages import REPOSITORY, code_blocks
from tests.support.traces import did, trace_of

ONE = {"test_a": trace_of(did("get", id=1))}
MANUAL = Path(REPOSITORY, "docs", "history.md")


def rows(kept, query, *runs):
    done = kept.command("sql", query, *runs, "--format", "json")
    assert done.status == 0, done.err
    return [tuple(row.values()) for row in json.loads(done.out)]


def days(kept, *runs):
    return [
        day for (day,) in rows(kept, "SELECT run_id[:4]::INT FROM tool_calls ORDER BY 1", *runs)
    ]


def test_only_new_and_changed_files_are_read(kept, monkeypatch):
    paths = [kept.add(day, ONE) for day in range(3)]
    assert days(kept) == [0, 1, 2]
    read, whole = [], RunFile.read
    monkeypatch.setattr(RunFile, "read", lambda file: read.append(file.path) or whole(file))
    paths[0].unlink()
    kept.add(1, {"test_a": trace_of("get", "get")})
    new = kept.add(3, ONE)
    assert days(kept) == days(kept) == [1, 1, 2, 3]
    assert read == [paths[1], new]


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda index: index.write_bytes(b""),
        lambda index: index.write_bytes(b"not a database" * 1000),
        lambda index: os.truncate(index, 20_000),
        lambda index: duckdb.connect(index).execute("DROP SCHEMA internal CASCADE").close(),
        lambda index: (
            duckdb.connect(index)
            .execute("DELETE FROM tool_calls; UPDATE internal.version SET version = 'older'")
            .close()
        ),
    ],
    ids=["deleted", "empty", "overwritten", "cut short", "someone else's", "another release's"],
)
def test_an_unusable_index_is_built_again(kept, harm):
    kept.add(0, ONE)
    assert days(kept) == [0]
    harm(kept.index)
    assert days(kept) == [0]


def test_named_files_stand_alone_and_a_copy_counts_once(kept, tmp_path):
    paths = [kept.add(day, ONE) for day in range(3)]
    assert days(kept) == [0, 1, 2]
    index = kept.index.read_bytes()
    (elsewhere := tmp_path / "it's [1]" / "shard").mkdir(parents=True)
    shutil.copy(paths[1], elsewhere / "copy.JSON")
    assert days(kept, elsewhere.parent, paths[1], "last") == [1, 2]
    assert kept.index.read_bytes() == index


def test_files_are_read_outside_any_project_and_nothing_is_left_there(kept, tmp_path):
    path = kept.add(0, ONE).rename(tmp_path / "run.json")
    shutil.rmtree(tmp_path / ".agenttrace")
    assert days(kept, "run.json") == [0]
    assert list(tmp_path.iterdir()) == [path]


def test_a_run_that_expires_meanwhile_is_left_out(kept):
    paths = [kept.add(day, ONE) for day in range(2)]
    runs = choose_runs([])
    paths[0].unlink()
    assert [(point.info, point.calls, point.tokens) for point in series(runs)] == [
        (runs[1].info, {"get": 1}, 220)
    ]


def test_commands_that_start_together_all_answer(kept):
    for day in range(5):
        kept.add(day, ONE)
    words = [Path(sys.executable).with_name("agenttrace"), "sql", "SELECT count(*) FROM tool_calls"]
    choices = [[], [], ["last"], ["last~1", "last~2"]]
    started = [
        subprocess.Popen([*words, *runs, "--format=csv"], stdout=subprocess.PIPE)
        for runs in choices
    ]
    assert [int(process.communicate()[0].split()[1]) for process in started] == [5, 5, 1, 2]


def test_an_index_that_another_program_holds_is_named_and_left_whole(kept, monkeypatch):
    kept.add(0, ONE)
    assert days(kept) == [0]
    monkeypatch.setattr(opening, "PATIENCE", 0.1)
    hold = "import duckdb, sys; d = duckdb.connect(sys.argv[1], True); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, kept.index], **pipes) as other:
        other.stdout.readline()
        assert days(kept) == [0]
        kept.add(1, ONE)
        done = kept.command("sql", "SELECT 1")
        other.communicate(b"\n")
    assert (done.status, "Another program has" in done.err) == (2, True)
    assert days(kept) == [0, 1]


def test_a_retry_repeats_a_call_or_follows_a_failure(kept):
    failed = did("pay", id=1, error="Timeout")
    steps = [failed, did("pay", id=2)], did("pay", id=3), did("pay", id=4), "get", "get"
    kept.add(0, {"test_a": trace_of(*steps)})
    retries = rows(kept, "SELECT position FROM tool_calls WHERE retry ORDER BY 1")
    assert retries == [(3,), (6,)]


def test_values_that_strict_json_cannot_hold_are_indexed(kept):
    odd = did("get\ud800", big=10**30, text="\ud800", result="x" * 3_000_000)
    kept.add(0, {"test_\ud800": trace_of(odd, did("cut", '{"id": '), did("nul", text="\0"))})
    query = "SELECT raw_args, args ->> 'text', length(result) FROM tool_calls ORDER BY position"
    assert rows(kept, query) == [(None, None, 3_000_002), ('{"id": ', None, 4), (None, "\0", 4)]


def test_a_total_with_an_unknown_part_is_unknown(kept):
    run = run_of(0, ONE)
    del run.traces[0].form["steps"][0]["usage"]
    kept.write(run)
    assert rows(kept, "SELECT tokens, cost FROM traces") == [(None, None)]


@pytest.mark.parametrize("model", ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro"])
@pytest.mark.parametrize(
    "usage", [(0, 0, 0), (1234, 56, 0), (90_000, 9, 70_000), (5, 5, 9), (400_000, 900, 1000)]
)
def test_quick_prices_are_the_librarys(model, usage):
    assert cost_of(model, *usage) == pytest.approx(price(model, *usage))


def test_the_manual_describes_every_column_and_its_queries_run(kept):
    sections = dict(re.findall(r"\n\| `(\w+)` \|(.*)", MANUAL.read_text(encoding="utf-8")))
    for table in PUBLIC:
        assert set(columns_of(table)) - {"run_id"} <= set(re.findall(r"`(\w+)`", sections[table]))
    kept.add(0, {"test_a": (trace_of(did("search_invoices", limit=1)), "failed")})
    kept.add(1, {"test_a": trace_of(did("search_invoices", limit="1"))})
    queries = [code for language, code in code_blocks(MANUAL) if language == "sql"]
    assert queries
    assert all(rows(kept, query) for query in queries)
