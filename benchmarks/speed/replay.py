"""A replayed suite, under each tool."""

import json
import shutil
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from benchmarks.speed.measure import best_of, run_pytest, table
from benchmarks.speed.workload.agent import scripted_reply
from tests.support.model_server import ModelServer

PEERS = ["vcrpy", "vcrpy+openinference", "cassetter"]
SLOW_PEERS = ["agentverify", "vcrpy-yaml"]


@dataclass(frozen=True)
class Shape:
    tests: int
    calls: int = 4
    stream: bool = False
    client_per_test: bool = False
    # The SDK's own type checks take minutes on a very long conversation.
    unchecked: bool = False

    def __str__(self):
        manner = ", streamed" * self.stream + ", a client per test" * self.client_per_test
        manner += ", no SDK type checks" * self.unchecked
        return f"{self.tests:,} × {self.calls:,} calls{manner}"


class Suite:
    def __init__(self, parent, tool, shape, server):
        self.folder = parent / f"{tool}-{'-'.join(map(str, asdict(shape).values()))}"
        self.folder.mkdir()
        shutil.copy(Path(__file__).with_name("workload") / "suite.py", self.folder / "test_it.py")
        (self.folder / "pytest.ini").write_text("[pytest]\n")
        self.args = ["-p", "agenttrace", "-o", f"agenttrace_max_model_calls={shape.calls}"]
        self.args *= tool == "agenttrace"
        self.env = {
            "BENCH_TOOL": tool,
            "BENCH_SHAPE": json.dumps(asdict(shape)),
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": "unused",
        }
        server.respond = lambda body: _respond(server, shape, body)

    def run(self, *args):
        return run_pytest(self.folder, *self.args, *args, env=self.env)

    def megabytes_stored(self):
        return sum(file.stat().st_size for file in self.folder.glob("cassettes/**/*.*")) / 1e6


def _respond(server, shape, body):
    server.requests[-1:] = [None]  # Counted, but too large to keep.
    return scripted_reply(len(body["messages"]) // 2 - 1, shape.calls)


def _compare(folder, repeats, shape, peers):
    with ModelServer() as server:
        suites = {
            tool: Suite(folder, tool, shape, server) for tool in ["floor", "agenttrace", *peers]
        }
        recording = {tool: suite.run() for tool, suite in suites.items()}
        sent = len(server.requests)
        costs = best_of(repeats, {tool: suite.run for tool, suite in suites.items()})
        assert len(server.requests) == sent, "a replay reached the model"
    rows = [
        [
            tool,
            f"{cost.cpu:.2f}",
            f"{cost.cpu - costs['floor'].cpu:+.2f}",
            f"{cost.megabytes:.0f}",
            f"{recording[tool].cpu:.2f}",
            f"{suites[tool].megabytes_stored():.2f}",
        ]
        for tool, cost in costs.items()
    ]
    table([shape, "Replay, s", "Over the floor", "Memory, MB", "Record, s", "Stored, MB"], rows)


def replay(folder, repeats):
    for manner in ({}, {"client_per_test": True}, {"stream": True}):
        _compare(folder, repeats, Shape(340, **manner), PEERS)


def long(folder, repeats):
    # cassetter 0.17 cannot load the file that it writes for this test.
    _compare(folder, repeats, Shape(1, 200), [peer for peer in PEERS if peer != "cassetter"])


def others(folder, repeats):
    """The peers that are too slow to run on every shape."""
    _compare(folder, 1, Shape(340), SLOW_PEERS)


def scale(folder, repeats):
    for shape in (Shape(3400), Shape(1, 200, unchecked=True), Shape(1, 2000, unchecked=True)):
        _compare(folder, 1, shape, [])


def workers(folder, repeats):
    """Wall time of a cold run, against a model that takes two seconds a call."""
    shape, rows = Shape(96), []
    for count in ("0", "16"):
        (parent := folder / f"workers-{count}").mkdir()
        with ModelServer() as server:
            suite = Suite(parent, "agenttrace", shape, server)
            server.respond = partial(_slowly, server.respond)
            rows.append([count, f"{suite.run('-p', 'xdist', '-n', count).wall:.1f}"])
    table([f"`-n`, {shape}", "Wall time, s"], rows)


def _slowly(respond, body):
    time.sleep(2)
    return respond(body)
