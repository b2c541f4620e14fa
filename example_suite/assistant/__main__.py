"""python -m example_suite.assistant ["QUESTION"]: one run's tree and its grounding check.

With no question, a recorded one is replayed. Your own question goes to the live model.
"""

import os
import sys
from pathlib import Path

import pytest

question = " ".join(sys.argv[1:])
os.environ["ASSISTANT_QUESTION"] = question
mode = "live" if question else "replay"
smoke_test = Path(__file__).with_name("test_smoke.py")
sys.exit(pytest.main([str(smoke_test), "-qs", "--tb=short", f"--agenttrace-mode={mode}"]))
