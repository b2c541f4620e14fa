"""Marks that the billing tests share."""

import pytest


def known_failure(reason: str) -> pytest.MarkDecorator:
    """The recorded model gets this wrong. The test turns red on the day it gets it right."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
