"""Reading run files: the frozen sample, copies as people make them, and damage."""

import copy
import json
import os
import random
import tracemalloc
from pathlib import Path

import pytest

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.comparison import compare_runs
from pytest_agenttrace.history.index.rows import rows_of
from pytest_agenttrace.history.run import PaidCall, RunInfo, Setup
from pytest_agenttrace.history.run_file import read_info, read_run, write_run
from pytest_agenttrace.report.failure import diff_lines
from tests.history.stored import FROZEN

CONTENT = FROZEN.read_bytes()
DEEP = "DEEP"
ODD_VALUES = [
    *(None, True, 0, -1, 7, 2**31, 2**63, -(2**63), 1.5, 1e308, -1e308),
    *("", "x", "\0\x1b[2J", "round", "call", "agent", "9999-99-99T00:00:00Z", DEEP),
    *([], [[]], [-1], [0, 0], [2**62] * 3, ["a", "b", "c"], [[[], [], []]], [None]),
    *({}, {"a": None}, {"$json": "{"}, {"$json": 1}, {"$json": "[" * 5000}, {"$json": '"\\ud800"'}),
]


def test_the_frozen_file_opens_whole():
    run = read_run(FROZEN)
    assert run.info == read_info(FROZEN)
    assert run.info == RunInfo(
        *("9974f2e0284b2502", "2027-01-04T12:39:42.643656Z", "live", 1, 3.2510826587677),
        *("967ae12bb3caa4964b1f08caeaaf02946b96cf3c", "main", False, (1, 2)),
        filters=["-k not left_out"],
    )
    assert [(test.outcome, test.traces) for test in run.tests] == [
        *[("passed", [0])] * 2,
        ("failed", [1]),
        ("skipped", []),
    ]
    refund = run.traces[1].read()
    assert (refund.input, refund.usage.total_tokens) == ("Refund invoice 42 – now.", 60)
    assert [call.error for call in refund.calls] == [None, None, "TimeoutError: ledger", None]
    assert refund.tools_offered["get_invoice"].schema["required"] == ["id"]
    assert run.traces[1].setups == [Setup("scripted", "2e5f2d2c8dd0", {"temperature": 0})]
    assert run.prompts["2e5f2d2c8dd0"].startswith("You are a billing assistant.")
    assert (len(run.other_shards), run.deselected) == (4, ["test_billing.py::test_left_out"])
    assert run.collection_errors == {"test_broken.py": "RuntimeError: no ledger"}
    assert (run.paid_calls, run.unmetered_calls) == ([PaidCall("scripted", 10, 5)] * 6, 1)


def test_the_frozen_file_fills_every_table(kept):
    query = """SELECT
        (SELECT [tests, passed, failed, paid_tokens, shard, shards] FROM runs),
        (SELECT list(live ORDER BY test_id) FROM tests),
        (SELECT list(tokens ORDER BY trace) FROM traces),
        (SELECT list(failed ORDER BY trace, position) FROM tool_calls),
        (SELECT count(*) FROM model_calls WHERE NOT replayed AND error IS NULL),
        (SELECT score FROM verdicts WHERE passed AND test_id LIKE '%is_judged'),
        (SELECT count(*) FROM traces JOIN prompts USING (run_id, prompt))"""
    (row,) = json.loads(kept.command("sql", query, FROZEN, "--format=json").out)
    assert list(row.values()) == [
        [4, 2, 1, 90, 1, 2],
        [True, True, True, False],
        [30, 60],
        [None, False, False, True, False],
        *(6, 5, 2),
    ]


def test_writing_loses_nothing(tmp_path):
    assert read_run(write_run(tmp_path, read_run(FROZEN))) == read_run(FROZEN)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CONTENT.replace(b"\n", b"\r\n"),
        json.dumps(json.loads(CONTENT), indent=2, sort_keys=True).encode(),
        json.dumps({**json.loads(CONTENT), "from a later release": 1}).encode(),
    ],
    ids=["Windows", "laid out anew", "one line and an unknown key"],
)
def test_a_copy_reads_the_same(tmp_path, content):
    (path := tmp_path / "run.json").write_bytes(content)
    assert (read_run(path), read_info(path)) == (read_run(FROZEN), read_info(FROZEN))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not valid JSON"),
        (CONTENT[:2000], "not valid JSON"),
        (b"[" * 1_000_000, "not valid JSON"),
        (b'{"resourceSpans": []}', "no `format` number"),
        (b'{"format": 1, "runs": []}', "not a run file"),
        (CONTENT.replace(b'"format":1', b'"format":2'), "Upgrade pytest-agenttrace"),
        (CONTENT.replace(b'"traces":[1]', b'"traces":[-1]'), "a trace that the file lacks"),
        (CONTENT.replace(b'"failed"', b'"Failed"'), "not the outcome of a test"),
        (CONTENT.replace(b"2027-01", b"2027-13"), "not a time"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named_with_its_file(kept, content, cause):
    Path("run.json").write_bytes(content)
    done = kept.command("sql", "SELECT 1", "run.json")
    assert (done.status, "run.json" in done.err, cause in done.err) == (2, True, True)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    (path := tmp_path / "run.json").touch()
    os.truncate(path, files.MAX_STORED_BYTES + 1)
    with pytest.raises(FileError, match="larger than the limit"):
        read_info(path)


def places_in(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places_in(holder[key])


def mutant(seed):
    chance = random.Random(seed)
    if chance.random() < 0.15:
        start = chance.randrange(len(CONTENT))
        return CONTENT[:start] + chance.randbytes(1) + CONTENT[start + chance.randrange(9) :]
    document = json.loads(CONTENT)
    for _ in range(chance.randint(1, 2)):
        holder, key = chance.choice(list(places_in(document)))
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    deep = '{"a":' * 1000 + "1" + "}" * 1000
    return json.dumps(document).replace(f'"{DEEP}"', deep).encode()


def read_every_way(path, intact):
    """True if it was read, False if it was refused. Any other ending is a fault."""
    try:
        read_info(path)
        run = read_run(path)
        rows_of(run, path, "")
        comparison = compare_runs([intact], [run])
        comparison.setup_changes()
        for trace in (trace for case in comparison.both for trace in case.traces):
            diff_lines(trace.diff, 80)
    except FileError as error:
        message = str(error)
    else:
        return True
    assert path.name in message or "stored trace of" in message
    assert len(message) < 500 + len(str(path))
    return False


def test_any_damage_is_read_or_clearly_refused_in_bounded_memory(tmp_path):
    path, intact, endings = tmp_path / "run.json", read_run(FROZEN), []
    for seed in range(600):
        path.write_bytes(mutant(seed))
        endings.append(read_every_way(path, intact))
    assert 100 < sum(endings) < 500
    for seed in range(0, 600, 10):
        path.write_bytes(mutant(seed))
        assert peak_memory(read_every_way, path, intact) < 5_000_000


@pytest.mark.parametrize("seed", range(1000, 1012))
def test_no_damage_crashes_a_command(kept, seed):
    Path("run.json").write_bytes(mutant(seed))
    for words in (["history", "test_refund"], ["diff", FROZEN]):
        done = kept.command(*words, "run.json")
        assert done.status == 0 or "damaged" in done.err or "run.json" in done.err


def peak_memory(function, *args):
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_grows_with_the_file_and_not_with_its_square(tmp_path):
    document = json.loads(CONTENT)
    document["tests"][0]["traces"] = [0] * 2000
    wide = {"k" * 50_000: {str(n): n for n in range(2000)}}
    document["traces"][0]["form"]["steps"][1]["args"] = wide
    size = (path := tmp_path / "run.json").write_text(json.dumps(document))
    assert peak_memory(lambda: rows_of(read_run(path), path, "")) < size * 100
