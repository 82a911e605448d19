"""Two arms' success rates, compared within each day. One day gives the textbook methods."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from byfeel.stats.intervals import Estimate, share


@dataclass(frozen=True)
class Counts:
    """(2, days) each, the baseline first. Both arms ran on every day."""

    successes: np.ndarray
    trials: np.ndarray

    def rates(self) -> tuple[Estimate, Estimate]:
        """Both arms' rates over the same mix of days (Mantel-Haenszel weights).

        Each has Wilson's interval at its effective number of trials.
        """
        weights = self.trials.prod(0) / self.trials.sum(0)
        weights /= weights.sum()
        rates = ((self.successes / self.trials) @ weights).clip(0, 1)
        sizes = 1 / ((1 / self.trials) @ weights**2)
        first, second = (share(float(p * n), float(n)) for p, n in zip(rates, sizes, strict=True))
        return first, second

    def gain(self) -> Estimate:
        """Newcombe's hybrid score interval (1998, method 10)."""
        base, other = self.rates()
        gain = other.mean - base.mean
        return Estimate(
            gain,
            gain - math.hypot(other.mean - other.low, base.high - base.mean),
            gain + math.hypot(other.high - other.mean, base.mean - base.low),
        )

    def fisher_p(self) -> float:
        """Two-sided and exact, given each day's totals."""
        chances, lowest = np.ones(1), 0
        for (base, other), total in zip(self.trials.T, self.successes.sum(0), strict=True):
            counts = np.arange(max(0, total - base), min(other, total) + 1)
            day = special.softmax(log_choose(other, counts) + log_choose(base, total - counts))
            day, skipped = _without_zeros(day)
            chances, more = _without_zeros(np.convolve(chances, day))
            lowest += counts[0] + skipped + more
        seen = self.successes[1].sum() - lowest
        if not 0 <= seen < len(chances):
            return 0.0
        return min(1.0, float(chances[chances <= chances[seen] * (1 + 1e-7)].sum()))


def log_choose(n: np.ndarray | int, k: np.ndarray) -> np.ndarray:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def _without_zeros(chances: np.ndarray) -> tuple[np.ndarray, int]:
    """Tails too small to matter would make the work grow with the square of the trials."""
    kept = np.flatnonzero(chances > 1e-100)
    return chances[kept[0] : kept[-1] + 1], int(kept[0])


def drift_p(successes: np.ndarray, trials: np.ndarray) -> float:
    """Pearson's test that one arm had the same rate on every day."""
    rate = successes.sum() / trials.sum()
    if len(trials) < 2 or rate in (0, 1):
        return 1.0
    misfit = ((successes - rate * trials) ** 2 / (trials * rate * (1 - rate))).sum()
    return float(special.chdtrc(len(trials) - 1, misfit))
