"""Behaviour that has shifted over live runs."""

from pytest_agenttrace.history.drift.search import Drift, find_drift
from pytest_agenttrace.history.drift.shift import Shift

__all__ = ["Drift", "Shift", "find_drift"]
