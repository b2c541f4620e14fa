"""The tables and their columns. docs/history.md describes the public ones."""

# Raise it when a table, or what goes into one, changes. An older index is then built again.
VERSION = 3

PUBLIC = {
    "runs": (
        "run_id VARCHAR, started TIMESTAMP, mode VARCHAR, exit_status INTEGER, duration DOUBLE, "
        "commit VARCHAR, branch VARCHAR, dirty BOOLEAN, shard INTEGER, shards INTEGER, "
        "tests INTEGER, passed INTEGER, failed INTEGER, paid_tokens BIGINT, paid_cost DOUBLE, "
        "file VARCHAR"
    ),
    "tests": (
        "run_id VARCHAR, test_id VARCHAR, outcome VARCHAR, duration DOUBLE, message VARCHAR, "
        "reruns INTEGER, mode VARCHAR, live BOOLEAN, traces INTEGER[], behaviour VARCHAR"
    ),
    "traces": (
        "run_id VARCHAR, trace INTEGER, test_id VARCHAR, name VARCHAR, shared BOOLEAN, "
        "live BOOLEAN, input VARCHAR, output VARCHAR, outcome VARCHAR, model VARCHAR, "
        "prompt VARCHAR, toolset VARCHAR, tool_calls INTEGER, model_calls INTEGER, "
        "tokens BIGINT, cost DOUBLE, latency DOUBLE"
    ),
    "tool_calls": (
        "run_id VARCHAR, trace INTEGER, test_id VARCHAR, position INTEGER, round INTEGER, "
        "agent VARCHAR, name VARCHAR, args JSON, raw_args VARCHAR, result JSON, error VARCHAR, "
        "failed BOOLEAN, retry BOOLEAN, duration DOUBLE"
    ),
    "model_calls": (
        "run_id VARCHAR, trace INTEGER, test_id VARCHAR, round INTEGER, agent VARCHAR, "
        "model VARCHAR, input_tokens BIGINT, output_tokens BIGINT, cached_tokens BIGINT, "
        "cost DOUBLE, replayed BOOLEAN, error VARCHAR, duration DOUBLE"
    ),
    "verdicts": (
        "run_id VARCHAR, test_id VARCHAR, subject VARCHAR, model VARCHAR, score INTEGER, "
        "passed BOOLEAN, reasoning VARCHAR"
    ),
    "prompts": "run_id VARCHAR, prompt VARCHAR, text VARCHAR",
}

# Drift reads live traces alone, by whole-number keys, which group several times as fast as text.
_PRIVATE = {
    "files": "run_id VARCHAR, run BIGINT, stamp VARCHAR",
    "live_traces": (
        "run_id VARCHAR, run BIGINT, test BIGINT, test_id VARCHAR, answered BOOLEAN, "
        "model_errors INTEGER, tokens DOUBLE, cost DOUBLE, latency DOUBLE, tools BIGINT[]"
    ),
    "live_tools": (
        "run_id VARCHAR, run BIGINT, test BIGINT, tool BIGINT, retries INTEGER, errors INTEGER"
    ),
    "live_arguments": "run_id VARCHAR, run BIGINT, test BIGINT, argument BIGINT, types INTEGER",
    "names": "run_id VARCHAR, key BIGINT, name VARCHAR, types INTEGER",
}

TABLES = PUBLIC | {f"internal.{name}": columns for name, columns in _PRIVATE.items()}

# A set of types is a number, with one bit for each of these.
ARGUMENT_TYPES = ("string", "number", "boolean", "null", "array", "object")


def columns_of(table: str) -> dict[str, str]:
    return dict(column.split(" ") for column in TABLES[table].split(", "))
