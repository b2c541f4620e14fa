import json

import pytest

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.trials.plan import Plan
from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.history.trials.tally import Tally
from tests.support.traces import did, trace_of

FORMAT_1 = """{
  "verdict": "inconclusive", "passed": 4, "ran": 5, "most": 5, "pass_rate": 0.5,
  "interval": [0.342592, 0.989794], "k": 3, "pass_at_k": 1.0, "pass_all_k": 0.4,
  "trajectories": [
    {"calls": ["get(id=1)", "list()"], "passed": 4, "failed": 0},
    {"calls": ["get(id=\\"1\\") ×3"], "passed": 0, "failed": 1}
  ]
}"""


def test_stored_trials_are_read_and_order_within_a_round_makes_no_new_trajectory():
    tally = Tally(Plan(5, 0.5))
    tally.add([trace_of(*[did("get", id="1")] * 3)], passed=False)
    calls = [did("get", id=1), did("list")]
    for order in (1, -1, 1, -1):
        tally.add([trace_of(calls[::order])], passed=True)
    assert tally.summary() == Trials.among({"trials": json.loads(FORMAT_1)})


def test_damaged_trials_are_an_error():
    with pytest.raises(FileError, match="damaged"):
        Trials.among({"trials": {"verdict": "pass"}})
