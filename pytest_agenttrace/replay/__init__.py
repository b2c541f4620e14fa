"""Answers model requests from cassettes, and records new ones."""
