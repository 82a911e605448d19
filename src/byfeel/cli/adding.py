"""The commands that add a robot or an object."""

from pathlib import Path
from typing import Annotated

from tyro.conf import arg

import byfeel
from byfeel.cli.output import print_result, progress_display

File = Annotated[Path, arg(metavar="FILE")]
Box = tuple[float, float, float, float, float, float]


def robot(file: File, /, name: str, overrides: Path | None = None, json: bool = False) -> None:
    """Add a hand from its MJCF or URDF model.

    Args:
        file: The model. It and its meshes are copied, and left unchanged.
        name: What --robot will call it.
        overrides: A TOML file with whatever should not be guessed, as in the robot.toml written.
        json: Print one JSON object instead of text.
    """
    with progress_display() as watch:
        added = byfeel.add_robot(file, name, overrides, watch)
    print_result(added.summary(), json, f"Added the robot {name}.", added.lines())


def object_(
    file: File,
    /,
    name: str,
    size: Annotated[float | None, arg(metavar="METRES")] = None,
    mass: Annotated[float | None, arg(metavar="KG")] = None,
    crop: Annotated[Box | None, arg(metavar="X0 Y0 Z0 X1 Y1 Z1")] = None,
    json: bool = False,
) -> None:
    """Add an object from a mesh or a Gaussian splat.

    Args:
        file: An OBJ, GLB, glTF, STL or PLY mesh, or a PLY, SPZ, SOG or .splat scan.
        name: What --object will call it.
        size: Its longest side along the file's axes. By default the file's, if its unit is clear.
        mass: By default, that of a solid of 400 kg per cubic metre.
        crop: Two corners of the box that a splat's object is in, in the file's units.
        json: Print one JSON object instead of text.
    """
    with progress_display() as watch:
        added = byfeel.add_object(file, name, size, mass, watch, crop)
    print_result(added.summary(), json, f"Added the object {name}.", added.lines())
