"""How far a true gain may lie from the one that was seen, with 95% confidence."""

from math import hypot, sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def gain_interval(before: float, after: float, count: int) -> tuple[float, float]:
    """Newcombe's interval for a difference of shares. A score varies no more than a pass does."""
    (low, high), (new_low, new_high) = _wilson(before, count), _wilson(after, count)
    gain = after - before
    return gain - hypot(after - new_low, high - before), gain + hypot(
        new_high - after, before - low
    )


def _wilson(share: float, count: int) -> tuple[float, float]:
    centre = share * count + _Z**2 / 2
    spread = _Z * sqrt(count * share * (1 - share) + _Z**2 / 4)
    return (centre - spread) / (count + _Z**2), (centre + spread) / (count + _Z**2)
