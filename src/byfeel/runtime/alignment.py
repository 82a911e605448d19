"""From what a network sees to a pose. Image points are tangents: x / z and y / z."""

import numpy as np

STEPS = 6


def procrustes(model: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotation, never a reflection, and the shift that take (K, 3) `model` nearest `seen`."""
    left, _, right = np.linalg.svd((seen - seen.mean(0)).T @ (model - model.mean(0)))
    turn = left * [1, 1, np.linalg.det(left @ right)] @ right
    return turn, seen.mean(0) - turn @ model.mean(0)


def from_keypoints(
    model: np.ndarray, tangents: np.ndarray, depths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From (K, 2) `tangents`, and (K,) `depths` beyond the object's origin.

    The origin's own depth is the one at which the keypoints are as far apart as the model's.
    """
    rays = np.c_[tangents, np.ones(len(tangents))]
    spread, across = np.var(model, axis=0).sum(), np.var(tangents, axis=0).sum()
    distance = np.sqrt(max(spread - np.var(depths), 0.1 * spread) / max(across, 1e-12))
    return procrustes(model, rays * (distance + depths)[:, None])


def refine(
    turn: np.ndarray, shift: np.ndarray, model: np.ndarray, tangents: np.ndarray, doubt: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move a pose so that (P, 3) `model` points lie on their rays, each to about its `doubt`, m.

    Gauss-Newton, with Cauchy's weights so that wrong points count for little. Also returns the
    (P,) distances that are left.
    """
    slopes = np.zeros((len(model), 2, 6))
    slopes[:, 0, 3] = slopes[:, 1, 4] = 1
    for step in range(STEPS + 1):
        arms = model @ turn.T
        points = arms + shift
        misses = points[:, :2] - tangents * points[:, 2:]
        square = (misses * misses).sum(1)
        if step == STEPS:
            return turn, shift, np.sqrt(square)
        (x, y, z), (u, v) = arms.T, tangents.T
        slopes[:, 0, :3] = np.stack([-u * y, z + u * x, -y], 1)
        slopes[:, 1, :3] = np.stack([-z - v * y, v * x, x], 1)
        slopes[:, :, 5] = -tangents
        loose = (2 * doubt * max(1, 3 - step)) ** 2
        flat, weights = slopes.reshape(-1, 6), (1 / (loose + square)).repeat(2)
        normal = flat.T * weights @ flat
        normal[np.diag_indices(6)] *= 1 + 1e-4
        move = -np.linalg.solve(normal + 1e-9 * np.eye(6), flat.T @ (weights * misses.ravel()))
        turn, shift = _rotation(move[:3]) @ turn, shift + move[3:]
    raise AssertionError


def _rotation(vector: np.ndarray) -> np.ndarray:
    """Cayley's: a true rotation, and near enough the vector's for a small one."""
    x, y, z = vector / 2
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (cross + cross @ cross) / (1 + x * x + y * y + z * z)
