"""The commands on a long history, each as a whole process."""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.history.synthetic import Agent, write_history
from benchmarks.speed.measure import best_of, run, table

COMMANDS = {
    "`history TEST`": ["history", "test_case_11"],
    "`diff last~1 last`": ["diff", "last~1", "last"],
    "`drift`": ["drift"],
    "`sql`: the most failed tests": [
        "sql",
        "SELECT test_id, count(*) FROM tests WHERE outcome = 'failed' "
        "GROUP BY ALL ORDER BY 2 DESC LIMIT 10",
    ],
    "`sql`: an argument's types by month": [
        "sql",
        "SELECT date_trunc('month', started), json_type(args, 'id'), count(*) "
        "FROM tool_calls JOIN runs USING (run_id) GROUP BY ALL ORDER BY ALL",
    ],
}


def queries(folder, runs, tests):
    """All the runs are live, and two shifts are planted: the most work for drift."""
    kept = folder / ".agenttrace" / "runs"
    later = Agent(skips=0.5, tokens=1.2)
    write_history(kept, runs + 1, tests, 0, lambda n: later if n >= runs * 0.7 else Agent())
    oldest, *_, newest = sorted(kept.iterdir())
    shutil.move(newest, folder)
    command = partial(run, folder, Path(sys.executable).with_name("agenttrace"))
    costs = {"The first command, which indexes every run": command("sql", "SELECT 1")}
    costs |= best_of(3, {name: partial(command, *words) for name, words in COMMANDS.items()})
    shutil.move(folder / newest.name, kept)
    oldest.unlink()
    costs["`history TEST`, after one run came and one expired"] = command("history", "test_case_11")
    rows = [[n, f"{c.wall:.2f}", f"{c.cpu:.2f}", f"{c.megabytes:.0f}"] for n, c in costs.items()]
    table([f"{runs:,} runs of {tests} tests", "Wall, s", "CPU, s", "Memory, MB"], rows)
    files = sum(path.stat().st_size for path in kept.iterdir())
    index = kept.with_name("index.duckdb").stat().st_size
    print(f"Run files: {files / 1e6:.0f} MB. Index: {index / 1e6:.0f} MB.")
