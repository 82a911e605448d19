"""Pictures of rigid parts, such as a hand's links, without OpenGL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from byfeel.splats.compiled import F, U, kernel, share
from byfeel.splats.maths import NEAR
from byfeel.splats.rendering import Image, lenses_of


@dataclass(frozen=True)
class Solids:
    triangles: np.ndarray
    """(F, 3, 3) each in its part's frame, anticlockwise from outside."""
    parts: np.ndarray
    """(F,)."""

    @classmethod
    def of(cls, parts: Sequence[np.ndarray]) -> Self:
        """From each part's triangles."""
        owners = np.arange(len(parts)).repeat([len(part) for part in parts])
        return cls(np.concatenate(parts).astype(np.float32), owners)

    def render(
        self,
        part_to_camera: np.ndarray,
        colours: np.ndarray,
        light: np.ndarray,
        intrinsics: ArrayLike,
        size: tuple[int, int],
    ) -> Image:
        """(N, P, 4, 4) poses, which may stretch, and (N, P, 3) colours.

        `light` is (N, 4): a face's brightness is its last value, plus the rest along its normal
        in the camera's frame, where that is positive. A triangle that reaches behind the camera is
        left out.
        """
        count, parts = len(part_to_camera), self.parts[-1] + 1
        out, lenses = Image.empty(count, size), lenses_of(intrinsics, count, size)
        shapes = ((parts, 4, 4), (parts, 3), (4,))
        inputs = tuple(
            np.broadcast_to(x, (count, *shape)).astype(np.float32, order="C")
            for x, shape in zip((part_to_camera, colours, light), shapes, strict=True)
        )
        arrays = (out.rgb, out.alpha, out.depth)
        share(_draw, count, self.triangles, self.parts, inputs, lenses, arrays)
        return out


@kernel
def _draw(
    first: int,
    stop: int,
    triangles: np.ndarray,
    parts: np.ndarray,
    inputs: tuple[np.ndarray, np.ndarray, np.ndarray],
    lenses: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    (poses, colours, lights), (rgb, alpha, depth) = inputs, out
    nearness, owner = np.empty(alpha.shape[1:], np.float32), np.empty(alpha.shape[1:], np.int32)
    corners, shades = np.empty((3, 3), np.float32), np.zeros((len(parts) + 1, 3), np.float32)
    for n in range(first, stop):
        nearness[:], owner[:], light = 0, len(parts), lights[n]
        for face in range(len(parts)):
            part = parts[face]
            for corner in range(3):
                for axis in range(3):
                    value = poses[n, part, axis, 3]
                    for k in range(3):
                        value += poses[n, part, axis, k] * triangles[face, corner, k]
                    corners[corner, axis] = value
            ax, ay, az = corners[0, 0], corners[0, 1], corners[0, 2]
            bx, by, bz = corners[1, 0] - ax, corners[1, 1] - ay, corners[1, 2] - az
            cx, cy, cz = corners[2, 0] - ax, corners[2, 1] - ay, corners[2, 2] - az
            x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
            height = x * ax + y * ay + z * az
            if height < 0 and min(az, az + bz, az + cz) > NEAR:
                lit = (light[0] * x + light[1] * y + light[2] * z) / np.sqrt(x * x + y * y + z * z)
                for channel in range(3):
                    shades[face, channel] = colours[n, part, channel] * (light[3] + max(lit, F(0)))
                plane = (x / height, y / height, z / height)
                _fill(corners, plane, lenses[n], face, nearness, owner)
        for row in range(U(len(owner))):
            for column in range(U(owner.shape[1])):
                covered = nearness[row, column] > 0
                alpha[n, row, column] = covered
                depth[n, row, column] = F(1) / nearness[row, column] if covered else F(0)
                for channel in range(3):
                    rgb[n, row, column, channel] = shades[U(owner[row, column]), channel]


@kernel
def _fill(
    corners: np.ndarray,
    plane: tuple[float, float, float],
    lens: np.ndarray,
    face: int,
    nearness: np.ndarray,
    owner: np.ndarray,
) -> None:
    """A point p of the triangle has p . `plane` = 1, so one over depth is linear in the image."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2] - F(0.5), lens[3] - F(0.5)
    for k in range(3):
        corners[k, 0] = fx * corners[k, 0] / corners[k, 2] + cx
        corners[k, 1] = fy * corners[k, 1] / corners[k, 2] + cy
    top, bottom = corners[0, 1], corners[0, 1]
    for k in range(1, 3):
        top, bottom = min(top, corners[k, 1]), max(bottom, corners[k, 1])
    slope = plane[0] / fx
    for row in range(int(np.ceil(max(top, F(0)))), int(np.ceil(min(bottom, lens[5])))):
        left, right = F(np.inf), F(-np.inf)
        for k in range(3):
            # Two triangles must find the same point on an edge that they share.
            a, b = (k, (k + 1) % 3) if corners[k, 1] < corners[(k + 1) % 3, 1] else ((k + 1) % 3, k)
            if corners[a, 1] <= row < corners[b, 1]:
                along = (F(row) - corners[a, 1]) / (corners[b, 1] - corners[a, 1])
                x = corners[a, 0] + along * (corners[b, 0] - corners[a, 0])
                left, right = min(left, x), max(right, x)
        left, right = np.ceil(max(left, F(0))), np.ceil(min(right, lens[4]))
        start = plane[1] * (F(row) - cy) / fy + plane[2] - slope * cx
        for column in range(U(left if left < right else 0), U(right if left < right else 0)):
            here = start + slope * F(np.int32(column))
            if here > nearness[U(row), column]:
                nearness[U(row), column], owner[U(row), column] = here, face
