"""Trace-level regression tests for tool-calling AI agents."""
