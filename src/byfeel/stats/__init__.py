"""From trials to estimates."""

from byfeel.stats.intervals import Estimate, mean, root_mean, share

__all__ = ["Estimate", "mean", "root_mean", "share"]
