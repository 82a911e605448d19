"""How many trials it takes to find a gain, with Fisher's two-sided test at 5%."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from byfeel.core.errors import require, require_within
from byfeel.stats.intervals import Z
from byfeel.stats.proportions import log_choose

EXACT_UP_TO = 2000
"""Beyond this many trials an arm, the needed number is Fleiss's approximation."""


@dataclass(frozen=True)
class Plan:
    baseline: float
    gain: float
    trials: int
    power: float
    """The chance of finding the gain with `trials` in each arm."""
    wanted_power: float
    trials_needed: int
    """In each arm."""

    def lines(self) -> dict[str, str]:
        return {
            f"Chance of finding it with {self.trials} trials an arm": f"{self.power:.1%}",
            f"Trials an arm for {self.wanted_power:.0%}": f"{self.trials_needed:,}",
        }


def power(baseline: float, gain: float, trials: int = 30, wanted: float = 0.8) -> Plan:
    """`baseline` and `gain` are shares, such as 0.3 and 0.1."""
    require(
        0 <= baseline <= 1 and 0 <= baseline + gain <= 1 + 1e-12,
        "The baseline, and the baseline plus the gain, must be shares from 0 to 1, such as 0.3.",
    )
    require(abs(gain) >= 1e-4, "The gain must be at least 0.0001, up or down.")
    require_within("trials", trials, 1, 100_000)
    require_within("power", wanted, 0.5, 0.999)
    other = min(baseline + gain, 1.0)
    needed = roughly_needed(baseline, other, wanted)
    if needed <= EXACT_UP_TO:
        # Power climbs like a saw, so the first size that reaches it is searched from below.
        needed = max(1, int(0.9 * needed) - 10)
        while fisher_power(baseline, other, needed) < wanted:
            needed += 1
    return Plan(baseline, gain, trials, fisher_power(baseline, other, trials), wanted, needed)


def roughly_needed(first: float, second: float, wanted: float = 0.8) -> int:
    """Trials an arm, by Fleiss's formula with its continuity correction."""
    gap, middle = abs(second - first), (first + second) / 2
    spread = math.sqrt(first * (1 - first) + second * (1 - second))
    plain = ((Z * math.sqrt(2 * middle * (1 - middle)) + special.ndtri(wanted) * spread) / gap) ** 2
    return math.ceil(plain / 4 * (1 + math.sqrt(1 + 4 / (plain * gap))) ** 2)


def fisher_power(first: float, second: float, trials: int) -> float:
    """Exact, but for outcomes more than six standard deviations out."""
    reach = math.ceil(3 * math.sqrt(trials)) + 1
    log_ways = log_choose(trials, np.arange(trials + 1))

    def likely(rate: float) -> tuple[np.ndarray, np.ndarray]:
        middle = round(rate * trials)
        k = np.arange(max(0, middle - reach), min(trials, middle + reach) + 1)
        logs = log_ways[k] + special.xlogy(k, rate) + special.xlogy(trials - k, 1 - rate)
        return k, np.exp(logs)

    (ones, one_chance), (others, other_chance) = likely(first), likely(second)
    # For each total, the largest count that the poorer arm can have and still be told apart.
    totals = np.arange(ones[0] + others[0], ones[-1] + others[-1] + 1)[:, None]
    poorer = totals // 2 + np.arange(-reach, 1)
    possible = (poorer >= 0) & (totals - poorer <= trials)
    logs = log_ways[poorer.clip(0)] + log_ways[(totals - poorer).clip(max=trials)]
    tail = np.exp(np.where(possible, logs - log_choose(2 * trials, totals), -np.inf)).cumsum(1)
    limit = poorer[:, 0] - 1 + (2 * tail <= 0.05).sum(1)
    found = np.minimum.outer(ones, others) <= limit[np.add.outer(ones, others) - totals[0]]
    return min(1.0, float(one_chance @ found @ other_chance))
