"""Verdicts on a run's answer, with and without a model."""
