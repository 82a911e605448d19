"""The report of `byfeel see`."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from byfeel.pictures.drawing import with_keypoints
from byfeel.report.figures import BLUE, finish, svg
from byfeel.report.html import write_html
from byfeel.runtime.estimator import Description, Estimator, Sighting
from byfeel.runtime.windows import project
from byfeel.vision.exam import Picture
from byfeel.vision.papers import EMPTY
from byfeel.vision.sight import TITLES, Sight

SHOWN = 8


class Gallery:
    """The first pictures of each set, as JPEG in base 64."""

    def __init__(self) -> None:
        self.sets = defaultdict[str, list[str]](list)

    def add(self, name: str, picture: Picture, seen: Sighting | None, about: Description) -> None:
        if len(self.sets[name]) >= SHOWN:
            return
        true, file = None, io.BytesIO()
        if (pose := picture.pose) is not None:
            points = np.array(about.keypoints) @ pose[:3, :3].T + pose[:3, 3]
            true = project(points, picture.intrinsics)
        with_keypoints(picture.rgb, true, seen and seen.keypoints).save(file, "JPEG", quality=85)
        self.sets[name].append(base64.b64encode(file.getvalue()).decode())


def write_sight_report(
    path: Path,
    sight: Sight,
    estimator: Estimator,
    curve: Sequence[Mapping[str, Any]],
    gallery: Gallery,
) -> None:
    figure = Figure(figsize=(5.5, 2.9), layout="constrained")
    axes = figure.subplots()
    axes.plot([x["steps"] for x in curve], [x["point_error_mm"] for x in curve], ".-", color=BLUE)
    axes.set_ylim(bottom=0)
    finish(axes, "Error of a cell's point on the object, mm", "Pictures trained on", legend=False)
    titles = TITLES | {EMPTY: "MuJoCo's renderer, with the object taken away"}
    write_html(
        path,
        "sight",
        sight=sight,
        about=estimator.description,
        columns={title: exam.lines() for title, exam in sight.shown.items()},
        gallery={title: gallery.sets[x] for x, title in titles.items() if x in gallery.sets},
        curve=svg(figure),
    )
