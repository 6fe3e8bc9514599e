"""95% intervals from a bootstrap over groups, such as viewers, whose rows are not independent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 2000


class Interval(NamedTuple):
    """An estimate and its 95% interval. What the data cannot give is None, which JSON can hold."""

    value: float | None
    low: float | None
    high: float | None

    def text(self, digits: int = 2) -> str:
        """Like `0.75 [0.72, 0.78]`."""
        if self.value is None:
            return "-"
        if self.low is None or self.high is None:
            return f"{self.value:.{digits}f}"
        return f"{self.value:.{digits}f} [{self.low:.{digits}f}, {self.high:.{digits}f}]"


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike, groups: ArrayLike, seed: int = 0) -> Interval:
    """The ratio of two sums over the same rows. It is paired: a resampled group brings both of its sums.

    `groups` labels each row. One group gives no interval, and a denominator of zero no value.
    """
    labels, rows = np.unique(np.asarray(groups), return_inverse=True)
    above, below = (np.bincount(rows, np.asarray(terms, dtype=float)) for terms in (numerators, denominators))
    if not below.sum():
        return Interval(None, None, None)
    value = float(above.sum() / below.sum())
    if len(labels) < 2:
        return Interval(value, None, None)
    counts = np.random.default_rng(seed).multinomial(len(labels), np.full(len(labels), 1 / len(labels)), _RESAMPLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = (counts @ above) / (counts @ below)
    # A resample with nothing below the line is unbounded, and may leave the interval open; 0 / 0 says nothing.
    ends = np.nanquantile(ratios, [0.025, 0.975], method="nearest")
    low, high = (float(end) if np.isfinite(end) else None for end in ends)
    return Interval(value, low, high)


def mean_interval(values: ArrayLike, groups: ArrayLike, seed: int = 0) -> Interval:
    """The mean over rows. For a paired difference, give the rows' differences."""
    return ratio_interval(values, np.ones(np.shape(values)), groups, seed)
