"""Example agents, and the tests that a team would write for them."""
