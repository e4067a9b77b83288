"""Whether negatives look random, for samplers whose streams differ and so cannot be compared."""

from typing import Any

import numpy as np


def is_uniform(values: Any) -> bool:
    """The Kolmogorov-Smirnov test on 0..1, at a level that right answers fail once in 10^10 times."""
    count = len(values)
    return bool(abs(np.sort(values) - (np.arange(count) + 0.5) / count).max() < 3.5 / np.sqrt(count))


def check_spread(places: Any, weights: Any, *, distinct: bool) -> None:
    """Refuses a layer's negatives unless each column is as varied, and falls where, the weights say.

    The first column holds the positives. A random point in a negative's share of the weight that was left to draw from
    is uniform on 0..1, and independent of the column before.
    """
    assert (places[:, 1:] != places[:, :1]).all(), "a negative is the positive"
    assert not distinct or np.diff(np.sort(places)).all(), "a negative repeats within a row"
    assert weights[places[:, 1:]].all(), "a negative has no weight"
    shares, random = weights / weights.sum(), np.random.default_rng(0)
    expected = -np.expm1(len(places) * np.log1p(-shares)).sum() if len(weights) >= 64 else 0
    lengths, starts, previous = shares[places], (np.cumsum(shares) - shares)[places], 0
    for j in range(1, places.shape[1]):
        assert len(np.unique(places[:, j])) > 0.6 * expected, "the negatives repeat from row to row"
        taken = slice(j if distinct else 1)
        before = (lengths[:, taken] * (places[:, taken] < places[:, j, None])).sum(axis=1)
        points = (starts[:, j] - before + lengths[:, j] * random.random(len(places))) / (1 - lengths[:, taken].sum(1))
        assert is_uniform(points), "the negatives are not spread as the weights say"
        assert is_uniform((points - previous) % 1), "a negative follows from the one before"
        previous = points
