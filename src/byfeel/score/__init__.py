"""Score an exported bundle in simulation."""

from byfeel.score.spin import Score, evaluate

__all__ = ["Score", "evaluate"]
