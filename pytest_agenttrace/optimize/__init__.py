"""The search for a better prompt, given a callback that runs tests on a candidate."""
