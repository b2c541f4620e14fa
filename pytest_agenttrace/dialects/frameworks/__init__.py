"""What each framework's spans do differently from their convention.

A module has `SCOPES`, from instrumentation scope to `Stack`, and `adjust(span, record)`.
"""
