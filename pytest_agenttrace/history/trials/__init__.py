"""The statistics of repeating a test: when to stop, and what the trials showed."""
