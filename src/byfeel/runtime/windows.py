"""The view that an estimator's network gets: a virtual camera, turned to face the object.

It shares the real camera's centre, so its picture is an exact warp of the real one, and looks the
same whatever the real intrinsics are and wherever in the frame the object is.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

ROOM = 1.22
"""The window's side over the box's longer one."""
_SIDES = np.array([[0.5, 0.5], [0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])


@dataclass(frozen=True)
class Windows:
    """N of them. Within each, places run from -1 to 1."""

    turn: np.ndarray
    """(N, 3, 3) from the real camera's axes to the window's."""
    half: np.ndarray
    """(N,) the tangent of half its angle."""

    @classmethod
    def round(cls, boxes: np.ndarray, intrinsics: np.ndarray) -> Self:
        """(N, 4) left, top, width and height, in pixels."""
        pixels = boxes[:, None, :2] + _SIDES * boxes[:, None, 2:]
        rays = np.dstack([pixels, np.ones(pixels.shape[:2])]) @ np.linalg.inv(intrinsics).T
        x, y, z = (rays[:, 0] / np.linalg.norm(rays[:, 0], axis=1, keepdims=True)).T
        k = 1 / (1 + z)
        rows = [[1 - k * x * x, -k * x * y, -x], [-k * x * y, 1 - k * y * y, -y], [x, y, z]]
        turn = np.moveaxis(np.array(rows), 2, 0)
        seen = rays @ turn.swapaxes(1, 2)
        return cls(turn, ROOM * np.abs(seen[..., :2] / seen[..., 2:]).max((1, 2)))

    def __getitem__(self, rows: slice | list[int]) -> Self:
        return type(self)(self.turn[rows], self.half[rows])

    def rolled(self, angles: np.ndarray) -> Self:
        """Copies of the first, each turned about its axis."""
        return type(self)(rolls(angles) @ self.turn[0], self.half[:1].repeat(len(angles)))

    def to_pixels(self, places: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
        """(P, 2) places to (N, P, 2) in the real image."""
        stretch = np.stack([self.half, self.half, np.ones_like(self.half)], 1)[:, None]
        warp = (intrinsics @ (self.turn.swapaxes(1, 2) * stretch)).astype(places.dtype)
        # NumPy is several times faster with the long axis last.
        seen = warp[..., :2] @ places.T + warp[..., 2:]
        return (seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)).swapaxes(1, 2)

    def cut(self, rgb: np.ndarray, intrinsics: np.ndarray, side: int) -> np.ndarray:
        """(N, side, side, 3) from 0 to 1, out of (h, w, 3) bytes. Beyond them is black."""
        shrink = 2 * float(self.half.max()) * intrinsics[0, 0] / side
        fine = 1 if shrink < 1.4 else 2
        pixels = self.to_pixels(grid(side * fine), intrinsics)
        samples = _nearest(rgb, pixels) if fine > 1 else _bilinear(rgb, pixels)
        rows = samples.reshape(len(self.half), side, fine, -1).sum(2, np.float32)
        mean = np.tile(np.eye(3, dtype=np.float32), (fine, 1)) / (255 * fine**2)
        return (rows.reshape(-1, 3 * fine) @ mean).reshape(-1, side, side, 3)

    def paste(
        self, logits: np.ndarray, intrinsics: np.ndarray, shape: tuple[int, ...]
    ) -> np.ndarray:
        """The first window's (m, m) mask, as one of the whole (h, w) image."""
        corners = self.to_pixels(2.0 * grid(2), intrinsics)[0]
        (left, top), (right, bottom) = (
            x.clip(0, shape[::-1]).astype(int) for x in (corners.min(0), corners.max(0) + 1)
        )
        scale = np.array([[1 / self.half[0], 0, 1], [0, 1 / self.half[0], 1], [0, 0, 1]])
        warp = (scale @ self.turn[0] @ np.linalg.inv(intrinsics)).astype(np.float32)
        x, y = (np.arange(*span, dtype=np.float32) + 0.5 for span in ((left, right), (top, bottom)))
        u, v, w = (a * x + (b * y + c)[:, None] for a, b, c in warp)
        # Twice as fine, so that the nearest value will do.
        for _ in range(2):
            edged = np.pad(logits, ((1, 1), (0, 0)), "edge")
            logits = np.stack([edged[:-2], edged[2:]], 1) / 4 + 0.75 * logits[:, None]
            logits = logits.reshape(-1, logits.shape[2]).T
        side, mask = len(logits), np.zeros(shape, bool)
        column, row = ((z / w * (side / 2) + 1).clip(0, side + 1).astype(np.int32) for z in (u, v))
        mask[top:bottom, left:right] = np.pad(logits > 0, 1).take(row * (side + 2) + column)
        return mask


@cache
def grid(side: int) -> np.ndarray:
    """(side x side, 2) the places of the cells' centres, row by row."""
    steps = (np.arange(side, dtype=np.float32) + 0.5) * (2 / side) - 1
    return np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)


def rolls(angles: np.ndarray) -> np.ndarray:
    """(N, 3, 3) about the line of sight."""
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(angles)
    turns[:, 1, 0], turns[:, 0, 1] = np.sin(angles), -np.sin(angles)
    return turns


def favourite_roll(axis: np.ndarray) -> np.ndarray:
    """The angle that lays an object's (..., 3) long axis along a window's diagonal."""
    return np.pi / 4 - np.arctan2(axis[..., 1], axis[..., 0])


def box_round(points: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """(..., P, 3) in the camera's frame to (..., 4) left, top, width and height."""
    pixels = project(points, intrinsics)
    low = pixels.min(-2)
    return np.concatenate([low, pixels.max(-2) - low], -1)


def project(points: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    seen = points @ intrinsics.T
    return seen[..., :2] / seen[..., 2:].clip(1e-6)


def _nearest(rgb: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    x, y = pixels[..., 0], pixels[..., 1]
    within = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    at = y.clip(0, height - 1).astype(np.int32) * width + x.clip(0, width - 1).astype(np.int32)
    samples = rgb.reshape(-1, 3).take(at, 0)
    samples[~within] = 0
    return samples.astype(np.float32)


def _bilinear(rgb: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    corner = np.floor(pixels - 0.5)
    across, down = (x[..., None] for x in np.moveaxis(pixels - 0.5 - corner, -1, 0))
    a, b, c, d = (_nearest(rgb, corner + np.array([i, j], "f4")) for j in (0, 1) for i in (0, 1))
    top, bottom = a + across * (b - a), c + across * (d - c)
    return top + down * (bottom - top)
