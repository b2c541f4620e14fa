"""Collects what happens during one test: spans, model calls and watched tools."""
