"""The cassette file. docs/replay.md describes it, and every later release must read it."""

FORMAT = 1
