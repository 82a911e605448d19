"""The commands about pictures."""

from pathlib import Path
from typing import Annotated

from tyro.conf import arg

import byfeel
from byfeel.cli.output import Device, print_result, progress_display
from byfeel.core.sight import SightRecipe

_DEFAULT = SightRecipe()


def render(
    splat: Annotated[str, arg(metavar="SPLAT")],
    /,
    out: Annotated[Path, arg(metavar="IMAGE")],
    views: int | None = None,
    augment: bool = False,
    pixels: int | None = None,
    up: Annotated[str | None, arg(metavar="AXIS")] = None,
    seed: int = 0,
    device: Device = "cpu",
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
    drawn = byfeel.render_sheet(splat, out, views, augment, pixels, up, seed, device)
    print_result(vars(drawn), json, f"Wrote {drawn.out}.", drawn.lines())


def see(
    held: Annotated[str, arg(metavar="OBJECT")],
    /,
    recipe: SightRecipe = _DEFAULT,
    out: Path | None = None,
    device: Device = "cpu",
    json: bool = False,
) -> None:
    """Learn to see an object's pose with one camera. The same command resumes a stopped run.

    Args:
        held: cube, globe, bottle, toy, or one that you added.
        out: The run's folder. By default, one under runs/ that is named after the options.
        json: Print one JSON object instead of text.
    """
    with progress_display() as watch:
        sight = byfeel.see(held, recipe, out, watch, device=device)
    title = "Within 10 mm and 10 degrees, on simulated pictures, with 95% intervals:"
    places = {"Estimator": sight.folder / "estimator", "Report": sight.folder / "report.html"}
    lines = sight.lines() | {name: str(path) for name, path in places.items()}
    print_result(sight.summary(), json, title, lines)


def exam(
    estimator: Annotated[str, arg(metavar="ESTIMATOR")],
    photos: Annotated[Path, arg(metavar="PHOTOS")],
    /,
    number: int | None = None,
    visible: float = 0.7,
    views: int = 1,
    json: bool = False,
) -> None:
    """Score a pose estimator on photographs whose poses are known.

    Args:
        estimator: What `byfeel see` wrote.
        photos: The folder of one scene in the BOP benchmark's format.
        number: The object's obj_id, if there are several.
        visible: Leave out photographs that show less than this share of it.
        views: Pool this many windows, each rolled another way: slower, and a little more exact.
        json: Print one JSON object instead of text.
    """
    with progress_display() as watch:
        marks = byfeel.examine(estimator, photos, number, visible, watch, views)
    title = f"On {marks.pictures} photographs, given the box, with 95% intervals:"
    print_result(marks.summary(), json, title, marks.lines())
