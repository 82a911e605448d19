"""From evidence to one word."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from byfeel.stats.intervals import Estimate

ALPHA = 0.05


class Verdict(StrEnum):
    HELPS = "helps"
    HARMS = "harms"
    NEGLIGIBLE = "negligible"
    UNDECIDED = "undecided"


def judge(gain: Estimate, p: float, margin: float) -> Verdict:
    """`margin` is the smallest gain worth having, fixed before the trials."""
    if -margin < gain.low and gain.high < margin:
        return Verdict.NEGLIGIBLE
    if p > ALPHA or gain.low <= 0 <= gain.high:
        return Verdict.UNDECIDED
    return Verdict.HELPS if gain.mean > 0 else Verdict.HARMS


def holm(p: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them stays at their level."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()
