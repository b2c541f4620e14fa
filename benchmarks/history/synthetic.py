"""Run files of an imaginary agent with 11 tools. No model is involved: chance plays its part."""

import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from benchmarks.speed.workload.agent import NAMES, PARAMETERS, PROMPT
from pytest_agenttrace.history.run import Run, RunInfo, Setup, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import write_run

TOOLS = [[name, f"Runs {name} on the billing system.", PARAMETERS] for name in NAMES]
WATCHED = NAMES[0]


@dataclass(frozen=True)
class Agent:
    """Chances and factors. `skips`, `quotes` and `fails` concern the tool `WATCHED`."""

    skips: float = 0.05
    quotes: float = 0.01
    fails: float = 0.02
    strays: float = 0.1
    tokens: float = 1.0
    latency: float = 1.0
    model: str = "gpt-4o-mini"


def write_history(folder, runs, tests, seed, agent_on=lambda night: Agent()):
    """Nights differ from one another, one in 30 is very slow, and tests come and go."""
    chance = random.Random(seed)
    lives = [_life(chance, runs) for _ in range(tests)]
    for night in range(runs):
        agent = agent_on(night)
        agent = replace(
            agent,
            latency=agent.latency * chance.lognormvariate(0, 0.15) * _outage(chance),
            fails=agent.fails * chance.lognormvariate(0, 0.3),
            tokens=agent.tokens * chance.lognormvariate(0, 0.01),
        )
        present = [number for number, life in enumerate(lives) if night in life]
        write_run(folder, _run(night, present, agent, chance))


def id_of(night):
    return f"{night * 2654435761 % 2**32:08x}{night:08x}"


def _life(chance, runs):
    turn = chance.randrange(runs)
    return chance.choices([range(runs), range(turn), range(turn, runs)], [90, 5, 5])[0]


def _outage(chance):
    return 5 if chance.random() < 1 / 30 else 1


def _run(night, numbers, agent, chance):
    started = f"{datetime(2024, 1, 1, 3) + timedelta(days=night):%Y-%m-%dT%H:%M:%S.%f}Z"
    info = RunInfo(id_of(night), started, "live", 0, 60.0, f"c{night // 7:06x}" * 5, "main")
    run = Run(info, [], prompts={"5f2c9a41d7e3": PROMPT})
    for position, number in enumerate(numbers):
        name, form = f"test_case_{number}", _form(number, agent, chance)
        passed = any(step.get("name") == NAMES[number % 11] for step in form["steps"])
        outcome = "passed" if passed else "failed"
        test = StoredTest(f"test_it.py::{name}", outcome, 0.2, mode="live", traces=[position])
        setups = [Setup(agent.model, "5f2c9a41d7e3")]
        run.tests.append(test)
        run.traces.append(StoredTrace("test_it.py", name, "live", form, setups=setups))
    return run


def _form(number, agent, chance):
    question, answer = f"Check record {number}.", f"Record {number} needs no action today."
    steps = []
    for turn, call in enumerate([*_calls(number, agent, chance), None], 1):
        sent = int((900 + 40 * (number % 50) + 80 * turn) * agent.tokens)
        steps.append(
            {
                "depth": 0,
                "kind": "round",
                "round": turn,
                "model": agent.model,
                **({"user": question} if turn == 1 else {}),
                "says": "" if call else answer,
                "usage": [sent, chance.randrange(20, 60), 0],
                "replayed": False,
                "duration": agent.latency * chance.lognormvariate(0, 0.5),
            }
        )
        if call:
            steps.append({"depth": 1, "kind": "call", "round": turn, "duration": 0.002, **call})
    ending = {"input": question, "output": answer, "outcome": "answer", "handoffs": []}
    return {**ending, "tools": TOOLS, "missing": {}, "steps": steps}


def _calls(number, agent, chance):
    plan = [NAMES[(number + step * 4) % 11] for step in range(3)]
    if chance.random() < agent.strays:
        plan.append(chance.choice(NAMES[1:]))
    for name in plan:
        watched = name == WATCHED
        if watched and chance.random() < agent.skips:
            continue
        quoted = watched and chance.random() < agent.quotes
        args = {"id": str(number) if quoted else number, "since": "2026-03-01"}
        while watched and chance.random() < min(agent.fails, 0.9):
            yield {"name": name, "args": args, "result": None, "error": "TimeoutError: ledger"}
        result = {"id": number, "status": "paid", "amount": chance.randrange(10_000)}
        yield {"name": name, "args": args, "result": result, "error": None}
