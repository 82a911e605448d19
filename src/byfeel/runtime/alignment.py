"""From what a network sees to a pose. Image points are tangents: x / z and y / z."""

from typing import NamedTuple

import numpy as np

STEPS = 5
TRIALS = 40
DEPTH_DOUBT = 2.0
"""A point's depth is taken to be this many times as doubtful as its place."""
_PICKS = np.random.default_rng(0).random((TRIALS, 4))

Pose = tuple[np.ndarray, np.ndarray]
"""Rotations and shifts."""


class Matches(NamedTuple):
    """K points of the object, and where they are seen. Lengths are in metres."""

    model: np.ndarray
    """(..., K, 3)."""
    tangents: np.ndarray
    """(..., K, 2)."""
    depths: np.ndarray
    """(..., K) beyond the object's origin."""


def procrustes(model: np.ndarray, seen: np.ndarray) -> Pose:
    """The rotation, never a reflection, and the shift that take `model` nearest to `seen`."""
    ours, theirs = model.mean(-2, keepdims=True), seen.mean(-2, keepdims=True)
    left, _, right = np.linalg.svd((seen - theirs).mT @ (model - ours))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    turn = left @ right
    return turn, (theirs - ours @ turn.mT)[..., 0, :]


def from_matches(matches: Matches) -> Pose:
    """The origin's own depth is the one at which the points are as far apart as the model's."""
    model, tangents, depths = matches
    rays = np.concatenate([tangents, np.ones_like(depths)[..., None]], -1)
    spread, across = model.var(-2).sum(-1), tangents.var(-2).sum(-1)
    distance = np.sqrt(np.maximum(spread - depths.var(-1), 0.1 * spread) / across.clip(1e-12))
    return procrustes(model, rays * (distance[..., None] + depths)[..., None])


def best_start(keypoints: Matches, cells: Matches, doubt: np.ndarray, within: float) -> Pose:
    """Of the keypoints' pose, and those of a few sure cells at a time, the one that most cells
    agree with. Where two poses look alike, keypoints can fall between them."""
    odds = np.cumsum(doubt**-2.0)
    picks = np.searchsorted(odds, _PICKS * odds[-1])
    tried = from_matches(keypoints), from_matches(Matches(*(x[picks] for x in cells)))
    turns, shifts = (np.concatenate([one[None], more]) for one, more in zip(*tried, strict=True))
    square = np.square(_misses(turns, shifts, cells)).sum(1)
    best = (1 / (within**2 + square) @ (1 / doubt)).argmax()
    return turns[best], shifts[best]


def refine(pose: Pose, cells: Matches, doubt: np.ndarray) -> tuple[Pose, np.ndarray]:
    """Move a pose so that points lie on their rays, each to about its (P,) `doubt`, m.

    Gauss-Newton, with Cauchy's weights so that wrong points count for little. Also returns the
    (P,) distances that are left.
    """
    (turn, shift), (u, v), slopes = pose, cells.tangents.T, np.zeros((3, 6, len(doubt)))
    slopes[0, 3] = slopes[1, 4] = 1
    slopes[:2, 5] = -u, -v
    for step in range(STEPS):
        (x, y, z), misses = turn @ cells.model.T, _misses(turn, shift, cells)
        slopes[0, :3], slopes[1, :3] = (-u * y, z + u * x, -y), (-z - v * y, v * x, x)
        slopes[2, :2] = y / DEPTH_DOUBT, -x / DEPTH_DOUBT
        weighted = slopes / ((2 * doubt * max(1, 3 - step)) ** 2 + np.square(misses).sum(0))
        normal = (weighted @ slopes.mT).sum(0) * (1 + 1e-4 * np.eye(6)) + 1e-9 * np.eye(6)
        move = -np.linalg.solve(normal, (weighted @ misses[..., None]).sum(0))[:, 0]
        turn, shift = _rotation(move[:3]) @ turn, shift + move[3:]
    return (turn, shift), np.linalg.norm(_misses(turn, shift, cells), axis=0)


def _misses(turn: np.ndarray, shift: np.ndarray, cells: Matches) -> np.ndarray:
    """(..., 3, P) across and down from each ray, and in depth."""
    misses, shift = turn @ cells.model.T, shift[..., None]
    beyond = misses[..., 2:, :]
    misses[..., :2, :] += shift[..., :2, :] - cells.tangents.T.copy() * (beyond + shift[..., 2:, :])
    beyond[:] = (beyond - cells.depths) / DEPTH_DOUBT
    return misses


def _rotation(vector: np.ndarray) -> np.ndarray:
    """Cayley's: a true rotation, and near enough the vector's for a small one."""
    x, y, z = vector / 2
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (cross + cross @ cross) / (1 + x * x + y * y + z * z)
