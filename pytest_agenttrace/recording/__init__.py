"""Collects spans, model calls and watched tools while an agent runs."""
