"""The commands about pictures."""

from pathlib import Path
from typing import Annotated

from tyro.conf import arg

import byfeel
from byfeel.cli.output import print_result


def render(
    splat: Annotated[str, arg(metavar="SPLAT")],
    /,
    out: Annotated[Path, arg(metavar="IMAGE")],
    views: int | None = None,
    augment: bool = False,
    pixels: int | None = None,
    up: Annotated[str | None, arg(metavar="AXIS")] = None,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Draw a Gaussian splat, or a sheet of views of it.

    Args:
        splat: A PLY, SPZ, SOG or .splat file, or an object's name.
        out: A .png or .jpg file.
        views: How many, from all round it. By default 1, or 16 with --augment.
        augment: Change the colours and the light in each, as training does.
        pixels: The side of each view.
        up: Such as z or --up=-y. By default z for an object, and -y for a file.
        seed: Chooses the augmentations.
        json: Print one JSON object instead of text.
    """
    drawn = byfeel.render_sheet(splat, out, views, augment, pixels, up, seed)
    print_result(vars(drawn), json, f"Wrote {drawn.out}.", drawn.lines())
