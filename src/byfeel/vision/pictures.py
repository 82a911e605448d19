"""Endless labelled pictures. They are drawn straight into the estimator's window."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from byfeel.core.errors import require_known
from byfeel.objects import Solid
from byfeel.runtime.estimator import Description, Seen
from byfeel.runtime.windows import Windows, box_round, grid
from byfeel.splats import Image, Splat, render
from byfeel.splats.augment import GROUPS, Augmenter
from byfeel.splats.rendering import pinhole
from byfeel.vision.film import Effects, Film
from byfeel.vision.shots import Shots, Staging

IMAGE = "image"
AUGMENTATIONS = (*GROUPS, IMAGE)
CELL, MASK_CELL = 4, 2
"""Pixels a side."""
EMPTY_SHARE = 0.06
"""Of pictures with no object."""
WILD_SHARE = 0.12
"""Of windows that miss it by as much as a search does."""
LEAST_VISIBLE = 0.2


@dataclass(frozen=True)
class Batch:
    pictures: np.ndarray
    """(N, side, side, 3)."""
    truth: Seen
    """With shares for logits. `doubt` is 1 where a cell's point is known, and else 0."""
    pose: np.ndarray
    """(N, 4, 4) in each window's axes."""
    half: np.ndarray
    stretch: np.ndarray


def keypoints_of(held: Solid) -> np.ndarray:
    """(9, 3): its centre, then each time the corner that is farthest from those before."""
    chosen = np.zeros((1, 3))
    for _ in range(8):
        gaps = np.linalg.norm(held.outline[:, None] - chosen, axis=2).min(1)
        chosen = np.vstack([chosen, held.outline[gaps.argmax()]])
    return chosen


class Studio:
    def __init__(
        self, splat: Splat, staging: Staging, size: tuple[int, int], augment: Collection[str]
    ) -> None:
        for name in augment:
            require_known("augmentation", name, AUGMENTATIONS)
        self.splat, self.staging, self.size, self._spoilt = splat, staging, size, IMAGE in augment
        self._augmenter = Augmenter(splat, [x for x in augment if x != IMAGE])
        self._film = Film(size, np.random.default_rng(0))

    def take(
        self, shots: Shots, lens: np.ndarray, absent: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Image, np.ndarray]:
        """(N, h, w, 3) pictures, the object alone, and where it is hidden."""
        count, pose = len(absent), shots.stretched
        pose[absent, 2, 3] = -1e3
        held = render(self.splat, pose, lens, self.size, colours=self._augmenter(pose, rng))
        light = np.c_[rng.normal([0, 0, -0.3], 0.35, (count, 3)), rng.uniform(0.2, 0.9, count)]
        solids = self.staging.solids.render(shots.parts, shots.colours, light, lens, self.size)
        front = solids.hides(held)
        effects = Effects.draw(count, rng) if self._spoilt else Effects.none(count)
        return self._film.develop(held, solids, front, effects, rng), held, front

    def batch(self, count: int, about: Description, rng: np.random.Generator) -> Batch:
        shots, side = self.staging.draw(count, rng), about.side
        windows = Windows.round(_rough_boxes(shots, np.array(about.outline), rng), np.eye(3))
        turn = np.tile(np.eye(4), (count, 1, 1))
        turn[:, :3, :3] = windows.turn
        shots = Shots(turn @ shots.pose, shots.stretch, turn[:, None] @ shots.parts, shots.colours)
        lens, absent = pinhole(side / 2 / windows.half, self.size), rng.random(count) < EMPTY_SHARE
        pictures, held, front = self.take(shots, lens, absent, rng)

        pose, half = shots.stretched, windows.half[:, None, None]
        mask = sum(_corners(held.alpha * ~front, MASK_CELL)) / 4
        alphas, depths = np.stack(_corners(held.alpha, CELL)), np.stack(_corners(held.depth, CELL))
        known = (alphas.min(0) > 0.3) & (np.ptp(depths, axis=0) < 0.25 * about.radius)
        depth = depths.mean(0).reshape(count, -1, 1)
        seen = np.dstack([grid(side // CELL) * half * depth, depth]) - pose[:, None, :3, 3]
        points = seen @ np.linalg.inv(pose[:, :3, :3]).swapaxes(1, 2) / about.radius
        arms = np.array(about.keypoints) @ pose[:, :3, :3].swapaxes(1, 2)
        places = arms + pose[:, None, :3, 3]
        keypoints = np.dstack(
            [places[..., :2] / places[..., 2:] / half, arms[..., 2:] / about.radius]
        )
        whole = alphas.mean(0).reshape(count, -1)
        present = np.mean(mask, (1, 2)) > LEAST_VISIBLE * whole.mean(1)
        known = known.reshape(count, -1) & present[:, None]
        labels = (present, mask, whole, points * known[..., None], known, keypoints)
        truth = Seen(*(np.asarray(x, np.float32) for x in labels))
        return Batch(pictures, truth, shots.pose, windows.half, shots.stretch)


def _corners(image: np.ndarray, cell: int) -> list[np.ndarray]:
    """The four pixels at the middle of each cell."""
    first = cell // 2 - 1
    return [image[:, first + i :: cell, first + j :: cell] for i in (0, 1) for j in (0, 1)]


def _rough_boxes(shots: Shots, outline: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pose, count = shots.stretched, len(shots.pose)
    boxes = box_round(outline @ pose[:, :3, :3].swapaxes(1, 2) + pose[:, None, :3, 3], np.eye(3))
    error = np.where(rng.random((count, 1)) < WILD_SHARE, 2.6, 1) * rng.uniform(-1, 1, (count, 3))
    centre = boxes[:, :2] + boxes[:, 2:] / 2 + 0.12 * error[:, :2] * boxes[:, 2:].max(1)[:, None]
    sides = boxes[:, 2:] * np.exp(0.18 * error[:, 2:])
    return np.c_[centre - sides / 2, sides]
