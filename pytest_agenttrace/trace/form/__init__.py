"""A trace as JSON: whole for run files, and as behaviour alone for baselines.

The tree is a flat list of steps, each with its depth, so that no run is too deep to store.
A fact that the trace lacks is left out.
"""

from pytest_agenttrace.trace.form.reading import from_json
from pytest_agenttrace.trace.form.writing import to_baseline_json, to_json

__all__ = ["from_json", "to_baseline_json", "to_json"]
