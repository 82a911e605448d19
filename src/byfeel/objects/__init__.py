"""The things a hand holds."""

from byfeel.core.errors import require_known
from byfeel.core.home import added
from byfeel.objects.bottle import Bottle
from byfeel.objects.cube import Cube
from byfeel.objects.globe import Globe
from byfeel.objects.solid import Piece, Solid
from byfeel.objects.stored import Stored
from byfeel.objects.toy import Toy

OBJECTS = {"cube": Cube, "globe": Globe, "bottle": Bottle, "toy": Toy}


def object_names() -> list[str]:
    return [*OBJECTS, *added("object")]


def load_object(name: str) -> Solid:
    if name in OBJECTS:
        return OBJECTS[name]()
    require_known("object", name, object_names(), "`byfeel object add` adds another.")
    return Stored(added("object")[name])


__all__ = ["OBJECTS", "Cube", "Piece", "Solid", "Stored", "load_object", "object_names"]
