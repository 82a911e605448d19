"""Endless labelled pictures. They are drawn straight into the estimator's window."""

import math
from dataclasses import dataclass

import numpy as np

from byfeel.pictures.shots import Shots, Staging, poses
from byfeel.pictures.studio import Layers, Studio
from byfeel.runtime.estimator import Description, Seen
from byfeel.runtime.windows import Windows, box_round, favourite_roll, grid, rolls
from byfeel.splats import Image
from byfeel.splats.rendering import pinhole

CELL, MASK_CELL = 4, 2
"""Pixels a side."""
WILD_SHARE = 0.12
"""Of windows that miss the object by as much as a search does."""
FAVOURITE_SHARE, FAVOURITE_ERROR = 0.6, 0.15
"""Of windows that are rolled as for a second look, and the first one's error in radians."""
LEAST_VISIBLE = 0.2
GAUSSIANS_A_PIXEL, MOST_ECHOES = 2.5, 16
"""A drawing of more Gaussians serves several pictures, each rolled and developed anew."""


@dataclass(frozen=True)
class Batch:
    pictures: np.ndarray
    """(N, side, side, 3)."""
    truth: Seen
    """With shares for logits. `doubt` is 1 where a cell's point is known, and else 0."""
    shots: Shots
    """In each window's axes."""
    half: np.ndarray


def spread_over(points: np.ndarray, count: int) -> np.ndarray:
    """(count, 3): the origin, then each time the point that is farthest from those before."""
    chosen, gaps = [np.zeros(3)], np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, np.linalg.norm(points - chosen[-1], axis=1))
        chosen.append(points[gaps.argmax()])
    return np.array(chosen)


def long_axis(points: np.ndarray) -> np.ndarray:
    """The unit vector along which they spread most. Rounding settles a cube's alike anywhere."""
    axis = np.linalg.eigh(np.cov(points.T).round(10)).eigenvectors[:, -1]
    return axis * np.sign(axis[np.abs(axis).argmax()])


def labelled(
    studio: Studio, staging: Staging, count: int, about: Description, rng: np.random.Generator
) -> Batch:
    echoes = min(math.ceil(len(studio.splat) / (GAUSSIANS_A_PIXEL * about.side**2)), MOST_ECHOES)
    shots = staging.draw(drawn := -(-count // echoes), rng)
    axis = shots.pose[:, :3, :3] @ about.axis + rng.normal(0, FAVOURITE_ERROR, (drawn, 3))
    roll = favourite_roll(axis) * (rng.random(drawn) < FAVOURITE_SHARE)
    shots = shots.moved(poses(rolls(roll)))
    windows = Windows.round(_rough_boxes(shots, np.array(about.outline), rng), np.eye(3))
    shots, half = shots.moved(poses(windows.turn)), windows.half
    layers = studio.layers(shots, pinhole(about.side / 2 / half, studio.size), rng)
    if echoes > 1:
        quarters, rows = np.divmod(np.arange(count), drawn)
        shots, half = shots[rows].moved(poses(rolls(-np.pi / 2 * quarters))), half[rows]
        layers = _rolled(layers, echoes, count)
    return Batch(studio.develop(layers, rng), _truth(layers, shots, half, about), shots, half)


def _rolled(layers: Layers, echoes: int, count: int) -> Layers:
    def roll(images: np.ndarray) -> np.ndarray:
        return np.concatenate([np.rot90(images, turns, (1, 2)) for turns in range(echoes)])[:count]

    held, solids = (
        Image(*(np.ascontiguousarray(roll(x)) for x in vars(y).values())) for y in layers[:2]
    )
    return Layers(held, solids, np.ascontiguousarray(roll(layers.front)))


def _truth(layers: Layers, shots: Shots, half: np.ndarray, about: Description) -> Seen:
    pose, half, held, count = shots.stretched, half[:, None, None], layers.held, len(half)
    mask = sum(_corners(layers.visible, MASK_CELL)) / 4
    alphas, depths = np.stack(_corners(held.alpha, CELL)), np.stack(_corners(held.depth, CELL))
    known = (alphas.min(0) > 0.3) & (np.ptp(depths, axis=0) < 0.3 * about.radius)
    depth = depths.mean(0).reshape(count, -1, 1)
    seen = np.dstack([grid(about.side // CELL) * half * depth, depth]) - pose[:, None, :3, 3]
    points = seen @ np.linalg.inv(pose[:, :3, :3]).mT / about.radius
    arms = np.array(about.keypoints) @ pose[:, :3, :3].mT
    places = arms + pose[:, None, :3, 3]
    keypoints = np.dstack([places[..., :2] / places[..., 2:] / half, arms[..., 2:] / about.radius])
    whole = alphas.mean(0).reshape(count, -1)
    present = np.mean(mask, (1, 2)) > LEAST_VISIBLE * whole.mean(1)
    known = known.reshape(count, -1) & present[:, None]
    beyond = seen[..., 2] / about.radius * known
    labels = (present, mask, whole, points * known[..., None], beyond, known, keypoints)
    return Seen(*(np.asarray(x, np.float32) for x in labels))


def _corners(image: np.ndarray, cell: int) -> list[np.ndarray]:
    """The four pixels at the middle of each cell."""
    first = cell // 2 - 1
    return [image[:, first + i :: cell, first + j :: cell] for i in (0, 1) for j in (0, 1)]


def _rough_boxes(shots: Shots, outline: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pose, count = shots.stretched, len(shots.pose)
    boxes = box_round(outline @ pose[:, :3, :3].mT + pose[:, None, :3, 3], np.eye(3))
    error = np.where(rng.random((count, 1)) < WILD_SHARE, 3.2, 1) * rng.uniform(-1, 1, (count, 3))
    centre = boxes[:, :2] + boxes[:, 2:] / 2 + 0.09 * error[:, :2] * boxes[:, 2:].max(1)[:, None]
    sides = boxes[:, 2:] * np.exp(0.14 * error[:, 2:])
    return np.c_[centre - sides / 2, sides]
