"""What cheap hardware really reports."""

from byfeel.core.errors import require_known
from byfeel.senses.joints import Joints

SENSES = {"joints": Joints}


def load_sense(name: str) -> Joints:
    require_known("sense", name, SENSES)
    return SENSES[name]()


__all__ = ["SENSES", "Joints", "load_sense"]
