"""List prices for many model calls. Asking genai-prices about each one would take minutes."""

import math
from functools import cache, lru_cache

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.prices import price

_SMALL_CALL = 100_000  # Tokens. Many models charge more for each token of a longer prompt.
_PROBE = 1_000


def cost_of(model: str | None, sent: int, received: int, cached: int) -> float | None:
    """US dollars, or None for a model with no known price."""
    if _price(model, 0, 0, 0) is None:
        return None
    rates = _flat_rates(model)
    if rates is None or max(sent, received) > _SMALL_CALL:
        return _price(model, sent, received, cached)
    return sent * rates[0] + received * rates[1] + min(cached, sent) * rates[2]


@cache
def _flat_rates(model: str | None) -> tuple[float, float, float] | None:
    """For a token sent, received and cached; None if small calls are not priced by those alone."""
    sent = price(model, _PROBE, 0, 0) / _PROBE
    received = price(model, 0, _PROBE, 0) / _PROBE
    cached = price(model, _PROBE, 0, _PROBE) / _PROBE - sent
    largest = price(model, _SMALL_CALL, _SMALL_CALL, _SMALL_CALL // 2)
    is_flat = math.isclose(largest, (sent + received + cached / 2) * _SMALL_CALL)
    return (sent, received, cached) if is_flat else None


@lru_cache(maxsize=4096)
def _price(model: str | None, sent: int, received: int, cached: int) -> float | None:
    try:
        return price(model, sent, received, cached)
    except MissingEvidence:
        return None
