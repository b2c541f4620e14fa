"""Real frameworks against a loopback model. Each folder has a tox environment of its own.

`cases.py` holds the assertions that all of them share, and a folder's `stack.py` runs them on one.
"""
