"""A stored pose estimator: a picture in, the object's pose out."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from byfeel.core import files
from byfeel.core.errors import require
from byfeel.runtime import alignment, bundle
from byfeel.runtime.alignment import Matches
from byfeel.runtime.bundle import SHIPPED
from byfeel.runtime.graph_file import KEY, read_graph, write_graph
from byfeel.runtime.policy import open_session
from byfeel.runtime.windows import Windows, box_round, favourite_roll, grid, project

OF_THE_CUBE = "allegro-reorient-camera"
"""The shipped policy whose estimator serves for the cube."""
VERSION, RECORDS_VERSION = 2, 1
"""Of the description, and of the errors and marks that are kept with it."""
DESCRIPTION, GRAPH, ERRORS = "estimator.json", "estimator.onnx", "errors.json"
IN_RUN = "estimator"
MAX_SIDE = 16384
AGREES = 0.15
"""A cell agrees with a pose that puts its point within this many radii of its ray."""
SEEN = 0.25
"""The least confidence."""
FOUND, SURE = 0.5, 0.7
"""A search and a second look are more easily fooled, and need the first. A search ends at the
second."""
SWAY = 0.25
"""How far several views are rolled from the favourite, in radians."""
SEARCHED = (0.75, 0.5, 0.33, 0.22, 0.15, 0.1)
"""Boxes' sides, as shares of the image's shorter one."""
MAX_VIEWS = 8
_FEWEST_CELLS = 12
_BATCH = 16


@dataclass(frozen=True)
class Description:
    """Points are in the object's own frame, which is centred on its mass, in metres."""

    object: str
    side: int
    """Of the network's picture, pixels."""
    radius: float
    """The unit of the network's lengths."""
    keypoints: list[list[float]]
    """The origin, then eight on the surface."""
    outline: list[list[float]]
    surface: list[list[float]]
    """Points spread evenly over it."""
    file_to_object: list[list[float]]
    made_by: dict[str, Any]
    axis: list[float] | None = None
    """The network is most exact when this has its `favourite_roll`. Version 1 has none."""


class Seen(NamedTuple):
    """What the network makes of N windows. It has C cells, row by row. Lengths are in radii."""

    present: Any
    """(N,) a logit."""
    mask: Any
    """(N, m, m) logits of what is visible."""
    whole: Any
    """(N, C) logits of what would be, were nothing in the way."""
    points: Any
    """(N, C, 3) on the object."""
    depths: Any
    """(N, C) of those points, beyond the origin."""
    doubt: Any
    """(N, C) the logarithm of each point's expected error, per axis."""
    keypoints: Any
    """(N, 9, 3) places in the window, and depths beyond the origin."""


@dataclass(frozen=True)
class Sighting:
    pose: np.ndarray
    """(4, 4) from the added file's frame, in metres, to the camera's."""
    centred_pose: np.ndarray
    """The same from the object's own frame, which policies use."""
    confidence: float
    """From 0 to 1: that the object is there, times the share of it that agrees, for each look."""
    keypoints: np.ndarray
    """(9, 2) pixels."""
    box: tuple[float, ...]
    """Round the whole object. Pass it with the next frame, and the crop follows the object."""
    mask: np.ndarray
    """(h, w) true where the object is visible."""


class _Fit(NamedTuple):
    pose: np.ndarray
    confidence: float
    window: Windows
    seen: Seen


class Estimator:
    """Cameras are OpenCV's: x right, y down, z ahead, and a pixel's centre at whole numbers."""

    def __init__(self, folder: Path) -> None:
        body = files.read_document(folder / DESCRIPTION, "estimator", VERSION, oldest=1)
        self.digest: str = body.pop(KEY)
        graph = read_graph(folder / GRAPH, self.digest)
        self.folder, self.description = folder, Description(**body)
        self._session = open_session(graph)
        self._keypoints, self._outline = np.array(body["keypoints"]), np.array(body["outline"])

    def estimate(
        self,
        rgb: ArrayLike,
        intrinsics: ArrayLike,
        box: ArrayLike | None = None,
        views: int = 1,
    ) -> np.ndarray | None:
        """`Sighting.pose`, or None if the object is not seen."""
        sighting = self.look(rgb, intrinsics, box, views=views)
        return None if sighting is None else sighting.pose

    def look(
        self,
        rgb: ArrayLike,
        intrinsics: ArrayLike,
        box: ArrayLike | None = None,
        stretch: ArrayLike = 1.0,
        views: int = 1,
    ) -> Sighting | None:
        """Find the object in an (h, w, 3) image of bytes, with no lens distortion.

        `box` is roughly its left, top, width and height. Without one, the whole image is searched,
        which takes seconds. `stretch` is its size over the trained one's, along each of its axes.
        With more `views`, each rolled another way, the pose is slower and a little more exact.
        """
        require(views in range(1, MAX_VIEWS + 1), f"`views` must be 1 to {MAX_VIEWS}, not {views}.")
        image, lens, boxes = _checked(rgb, intrinsics, box)
        stretch = np.asarray(stretch, float)
        require(
            stretch.shape in ((), (3,)) and bool((np.abs(np.log(stretch.clip(1e-9))) < 3).all()),
            f"`stretch` must be one or three factors from 0.05 to 20, not {stretch}.",
        )
        fit = None
        for some in [boxes] if box is not None else _search(*image.shape[:2]):
            found = self._find(image, lens, Windows.round(some, lens), stretch)
            fit = max(filter(None, [fit, found]), key=lambda x: x.confidence, default=None)
            if fit and fit.confidence > SURE:
                break
        twice = self.description.axis is not None
        fit = fit and self._centred(fit, image, lens, stretch, 1 if twice else views)
        if fit and twice:
            fit = self._confirmed(fit, image, lens, stretch, views)
        if fit is None or fit.confidence < (FOUND if twice or box is None else SEEN):
            return None
        points = (self._keypoints * stretch) @ fit.pose[:3, :3].T + fit.pose[:3, 3]
        from_file = np.array(self.description.file_to_object)
        from_file[:3, 3] *= stretch
        return Sighting(
            pose=fit.pose @ from_file,
            centred_pose=fit.pose,
            confidence=fit.confidence,
            keypoints=project(points, lens) - 0.5,
            box=tuple(self._box(fit.pose, lens, stretch).tolist()),
            mask=fit.window.paste(fit.seen.mask[0], lens, image.shape[:2]),
        )

    def _centred(
        self, fit: _Fit, image: np.ndarray, lens: np.ndarray, stretch: np.ndarray, views: int
    ) -> _Fit | None:
        """From a window that is on the object."""
        window = Windows.round(self._box(fit.pose, lens, stretch)[None], lens)
        moved = np.linalg.norm(window.turn[0, 2] - fit.window.turn[0, 2]) / window.half[0]
        astray = max(moved, abs(np.log(window.half[0] / fit.window.half[0]))) > 0.2
        if not astray and views == 1:
            return fit
        windows = window.rolled(2 * np.pi * np.arange(views) / views)
        return self._fit(self._see(image, lens, windows), windows, stretch)

    def _confirmed(
        self, fit: _Fit, image: np.ndarray, lens: np.ndarray, stretch: np.ndarray, views: int
    ) -> _Fit | None:
        """From a window with the favourite roll. The network expects to find there what `fit`
        says, so both looks count towards the confidence."""
        window = Windows.round(self._box(fit.pose, lens, stretch)[None], lens)
        axis = window.turn @ fit.pose[:3, :3] @ self.description.axis
        turn = window.rolled(favourite_roll(axis)).turn[0]
        snug = Windows.round(self._box(turn @ fit.pose[:3], np.eye(3), stretch)[None], np.eye(3))
        sways = SWAY * (2 * np.arange(views) + 1 - views) / views
        windows = Windows(snug.turn @ turn, snug.half).rolled(sways)
        second = self._fit(self._see(image, lens, windows), windows, stretch)
        return second and second._replace(confidence=fit.confidence * second.confidence)

    def _box(self, pose: np.ndarray, lens: np.ndarray, stretch: np.ndarray) -> np.ndarray:
        return box_round((self._outline * stretch) @ pose[:3, :3].T + pose[:3, 3], lens)

    def _see(self, image: np.ndarray, lens: np.ndarray, windows: Windows) -> Seen:
        pictures = windows.cut(image, lens, self.description.side)
        return Seen(*cast(list[np.ndarray], self._session.run(None, {"pictures": pictures})))

    def _find(
        self, image: np.ndarray, lens: np.ndarray, windows: Windows, stretch: np.ndarray
    ) -> _Fit | None:
        """In the window that is likeliest to hold the object."""
        seen = self._see(image, lens, windows)
        best = [int(seen.present.argmax())]
        return self._fit(Seen(*(x[best] for x in seen)), windows[best], stretch)

    def _fit(self, seen: Seen, windows: Windows, stretch: np.ndarray) -> _Fit | None:
        found = align(seen, windows, self.description, stretch)
        return found and _Fit(*found, windows, seen)


def align(
    seen: Seen, windows: Windows, description: Description, stretch: np.ndarray
) -> tuple[np.ndarray, float] | None:
    """The (4, 4) pose in the camera's axes, and the confidence, from windows on one object."""
    cells, radius, present = seen.whole > 0, description.radius, seen.present.mean()
    if not present > 0 or cells.sum() < _FEWEST_CELLS * len(cells):
        return None
    said, doubt = seen.keypoints[0].astype(float), radius * np.exp(seen.doubt[cells], dtype=float)
    model = np.array(description.keypoints) * stretch
    keypoints = Matches(model, said[:, :2] * windows.half[0], said[:, 2] * radius)
    places = grid(round(cells.shape[1] ** 0.5)).astype(float)
    tangents = windows.to_pixels(places, windows.turn[0])[cells]
    dense = Matches(seen.points[cells] * (radius * stretch), tangents, seen.depths[cells] * radius)
    start = alignment.best_start(keypoints, dense, doubt, AGREES * radius)
    (turn, shift), misses = alignment.refine(start, dense, doubt)
    if not shift[2] > radius:
        return None
    pose = np.eye(4)
    pose[:3] = windows.turn[0].T @ np.c_[turn, shift]
    agreeing = np.maximum(misses, doubt) < AGREES * radius
    return pose, float(agreeing.mean() / (1 + np.exp(-present)))


def _search(height: int, width: int) -> list[np.ndarray]:
    """Batches of overlapping boxes, the largest first."""
    batches = []
    for side in np.array(SEARCHED) * min(height, width):
        spans = [
            np.linspace(0, x - side, 1 + int(np.ceil((x - side) / side / 0.55)))
            for x in (width, height)
        ]
        corners = np.stack(np.meshgrid(*spans), -1).reshape(-1, 2)
        boxes = np.c_[corners, np.full((len(corners), 2), side)]
        batches += np.array_split(boxes, -(-len(boxes) // _BATCH))
    return batches


def _checked(
    rgb: ArrayLike, intrinsics: ArrayLike, box: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image, the lens and (1, 4) boxes."""
    image = np.asarray(rgb)
    require(
        image.dtype == np.uint8 and image.ndim == 3 and image.shape[2] == 3,
        f"`rgb` must be (h, w, 3) bytes in the order red, green, blue, not {image.shape} of "
        f"{image.dtype}.",
    )
    require(
        min(image.shape[:2]) >= 16 and max(image.shape) <= min(MAX_SIDE, 8 * min(image.shape[:2])),
        f"`rgb` must be 16 to {MAX_SIDE:,} pixels a side, and at most 8 times as long as wide.",
    )
    boxes = np.asarray([0, 0, 2, 2] if box is None else box, float)
    require(
        boxes.shape == (4,) and bool(np.isfinite(boxes).all() and boxes[2:].min() > 1),
        f"`box` must be left, top, width and height in pixels, not {box}.",
    )
    return np.ascontiguousarray(image), checked_lens(intrinsics), boxes[None]


def checked_lens(intrinsics: ArrayLike) -> np.ndarray:
    """With the first pixel's corner at 0, where OpenCV has its centre."""
    lens = np.array(intrinsics, float)
    require(
        lens.shape == (3, 3)
        and bool(np.isfinite(lens).all() and min(lens[0, 0], lens[1, 1]) > 10)
        and np.array_equal(lens.ravel()[[3, 6, 7, 8]], [0, 0, 0, 1]),
        "`intrinsics` must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels.",
    )
    lens[:2, 2] += 0.5
    return lens


def write_estimator(folder: Path, description: Description, graph: bytes) -> None:
    body = write_graph(folder / GRAPH, graph) | asdict(description)
    files.write_document(folder / DESCRIPTION, "estimator", VERSION, body)


def load_estimator(source: str | Path) -> Estimator:
    """Open what `byfeel see` wrote, or the estimator of a policy that has the sense `camera`."""
    path, shipped = files.user_path(source), [x.parent.name for x in SHIPPED.glob(f"*/{IN_RUN}")]
    folders = [path, path / IN_RUN, path / bundle.IN_RUN / IN_RUN]
    folders += [SHIPPED / source / IN_RUN] * (str(source) in shipped)
    found = [x for x in folders if (x / DESCRIPTION).exists()]
    require(
        bool(found),
        f"{path} holds no estimator. Give the folder of a finished `byfeel see`, or one of: "
        f"{', '.join(shipped)}.",
    )
    return Estimator(found[0])
