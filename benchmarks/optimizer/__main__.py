"""`python -m benchmarks.optimizer`: held-out results for each budget, on the scripted model."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from pytest_agenttrace.optimize.result import read_result

HERE = Path(__file__).resolve().parent
MODEL = "--optimize-model=python/benchmarks.optimizer.scripted:rewrite"
CONTENDERS = {
    "auto": [MODEL],
    "auto, no rewriting model": [],
    "reflective": [MODEL, "--optimize-strategy=reflective"],
    "gepa's defaults": [MODEL, "-p", "benchmarks.optimizer.gepa_defaults"],
}


def optimize(options, seed, budget):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(HERE / "suite.py", folder / "test_suite.py")
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "prompt.md").write_text("You help the customers of a shop.\n")
        command = [sys.executable, "-m", "pytest", "-p", "agenttrace", "--agenttrace-mode=auto"]
        command += ["--optimize-prompt=prompt.md", "--optimize-output=best.md"]
        environment = os.environ | {
            "BENCHMARK_SEED": str(seed),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONPATH": str(HERE.parents[1]),
        }
        done = subprocess.run(
            [*command, f"--optimize-budget={budget}", *options],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return read_result(folder / "best.result.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budgets", type=int, nargs="+", default=[300, 600])
    arguments = parser.parse_args()
    print("| Search | Budget | Calls used | Held-out passed: mean (range) | Runs with a winner |")
    print("|---|---|---|---|---|")
    for name, options in CONTENDERS.items():
        for budget in arguments.budgets:
            results = [optimize(options, seed, budget) for seed in range(arguments.seeds)]
            shares = [result.held_out.passed.after for result in results if result.held_out]
            passed = (
                f"{fmean(shares):.2f} ({min(shares):.2f} to {max(shares):.2f})" if shares else ""
            )
            calls = fmean(result.calls for result in results)
            print(f"| {name} | {budget} | {calls:.0f} | {passed} | {len(shares)} |", flush=True)


if __name__ == "__main__":
    main()
