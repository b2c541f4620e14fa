"""How far a true share may lie from the one that was seen."""

from math import sqrt
from statistics import NormalDist


def share_interval(hits: float, total: int, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's interval, for a `total` that was fixed before the results were seen."""
    if not total:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = hits + z * z / 2
    spread = z * sqrt(hits * (total - hits) / total + z * z / 4)
    return max((centre - spread) / (total + z * z), 0), min((centre + spread) / (total + z * z), 1)
