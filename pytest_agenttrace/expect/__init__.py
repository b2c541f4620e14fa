"""Patterns, assertions and the view of a trace that tests hold."""
