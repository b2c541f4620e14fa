"""What the run file adds to a replay of 340 tests."""

import statistics

from benchmarks.speed.measure import table
from benchmarks.speed.replay import Shape, Suite
from tests.support.model_server import ModelServer

# Two whole runs differ by more than the run file costs, so its hooks are timed where they run.
TIMER = """
import atexit, pathlib, resource, time

spent = []

def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime

def timed(function):
    def call(*args):
        started = cpu()
        function(*args)
        spent.append(cpu() - started)
    return call

def pytest_plugin_registered(plugin, manager):
    if type(plugin).__module__.startswith("pytest_agenttrace.plugin.history"):
        for caller in manager.get_hookcallers(plugin):
            for hook in caller.get_hookimpls():
                if hook.plugin is plugin:
                    hook.function = timed(hook.function)

atexit.register(lambda: pathlib.Path("spent").write_text(str(sum(spent))))
"""


def writing(folder, repeats=3):
    with ModelServer() as server:
        suite = Suite(folder, "agenttrace", Shape(340), server)
        (suite.folder / "conftest.py").write_text(TIMER)
        suite.run()
        runs = [
            (suite.run().cpu, float((suite.folder / "spent").read_text())) for _ in range(repeats)
        ]
    whole, part = map(statistics.median, zip(*runs, strict=True))
    size = max(path.stat().st_size for path in suite.folder.glob(".agenttrace/runs/*"))
    row = [f"{whole:.2f}", f"{part:.3f} ({part / whole:.1%})", f"{size / 1e6:.2f}"]
    table(["Replay of 340 tests, CPU s", "Of which for the run file", "File, MB"], [row])
