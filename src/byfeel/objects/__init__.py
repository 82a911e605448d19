"""The things a hand holds."""

from byfeel.core.errors import require_known
from byfeel.objects.cube import Cube

OBJECTS = {"cube": Cube()}


def load_object(name: str) -> Cube:
    require_known("object", name, OBJECTS)
    return OBJECTS[name]


__all__ = ["OBJECTS", "Cube", "load_object"]
