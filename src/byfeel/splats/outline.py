"""The object in a scan: its Gaussians without strays, and a closed surface round them."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.stats import qmc

from byfeel.core.errors import require
from byfeel.splats.rendering import look_at, pinhole, render
from byfeel.splats.splat import Splat

if TYPE_CHECKING:
    import trimesh

FEWEST = 50
VIEWS, PIXELS, CELLS = 96, 192, 64
_FAR = 50
"""The cameras' distance, in radii."""


def without_strays(splat: Splat) -> Splat:
    """The largest body of Gaussians that touch, and the faint ones about it."""
    require(len(splat) >= FEWEST, f"Only {len(splat)} Gaussians are left: too few for an object.")
    centre, radius = splat.bulk()
    splat = splat[np.abs(splat.means - centre).max(1) < 3 * radius]
    pitch = max(radius / 24, 2 * float(np.median(splat.scales.max(1))))
    cells = tuple(((splat.means - centre + 3 * radius) // pitch).astype(int).T)
    mass = np.zeros(np.max(cells, 1) + 1)
    np.add.at(mass, cells, splat.opacities)
    bodies: Any = ndimage.label(mass >= 0.5, np.ones((3, 3, 3)))[0]  # type: ignore
    weights = np.bincount(bodies.ravel(), mass.ravel())[1:]
    require(len(weights) > 0, "The splat is too faint to be a solid object.")
    near: Any = ndimage.binary_dilation(bodies == 1 + weights.argmax(), np.ones((3, 3, 3), bool))
    return splat[near[cells] & (splat.scales.max(1) < radius / 2)]


def surface_of(splat: Splat) -> "trimesh.Trimesh":
    """What lies within its silhouette from every side, with the nearest Gaussians' colours.

    Depths would also carve out hollows, but a scan has no underside, and would be emptied from it.
    """
    import trimesh

    low, high = splat.means.min(0), splat.means.max(0)
    centre, radius = (low + high) / 2, 0.55 * float(np.linalg.norm(high - low))
    require(radius > 0, "All of the splat's Gaussians are in one place.")
    unit, pitch = splat.moved(centre, 1 / radius), float((high - low).max()) / radius / CELLS
    counts = np.ceil((high - low) / radius / pitch).astype(int) + 10
    points = (np.indices(counts.tolist()).reshape(3, -1).T - (counts - 1) / 2) * pitch
    height, turn = qmc.Halton(2, scramble=False).random(VIEWS).T * [[0.99], [2 * np.pi]]
    eyes = np.c_[np.sqrt(1 - height**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], height]
    cameras, focal = look_at(_FAR * eyes, np.zeros(3), [0, 0, 1]), _FAR * PIXELS / 2
    size = (PIXELS, PIXELS)
    alphas = render(unit, cameras, pinhole(focal, size), size, antialiased=True).alpha
    # Within a few pixels of the outline, the distance to it varies smoothly from cell to cell.
    inside, kept = np.full(len(points), np.inf), np.arange(len(points))
    for camera, alpha in zip(cameras, alphas, strict=True):
        solid, far = ndimage.binary_fill_holes(alpha > 0.5), ndimage.distance_transform_edt
        distance = np.where(solid, far(solid) - 0.5, 0.5 - far(~solid))  # type: ignore
        seen = points[kept] @ camera[:3, :3].T + camera[:3, 3]
        pixels = focal * seen[:, 1::-1] / seen[:, 2:] + (PIXELS - 1) / 2
        here = ndimage.map_coordinates(distance, pixels.T, order=1, cval=-PIXELS)
        inside[kept] = np.minimum(inside[kept], here)
        kept = kept[inside[kept] > -pitch * PIXELS]
    require(bool((inside > 0).any()), "The splat is too faint or too thin to be a solid object.")
    corners, faces = _net(np.pad(inside.reshape(counts), 1, constant_values=-1))
    vertices = (corners - (counts + 1) / 2) * pitch * radius + centre
    solid = splat[splat.opacities >= np.median(splat.opacities)]
    colours = solid.colours[KDTree(solid.means).query(vertices, 4)[1] % len(solid)]
    colours = (255 * colours.mean(1).clip(0, 1)).round().astype(np.uint8)
    return trimesh.Trimesh(vertices, faces, vertex_colors=colours, process=False)


def _net(field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The surface where a field turns negative: a vertex in each cell that it crosses, and two
    triangles across each edge of the grid that it cuts."""
    quads, crossings = [], []
    for axis in range(3):
        step, one, other = np.roll(np.eye(3, dtype=int), -axis, 0)
        start = np.argwhere(np.diff(field > 0, axis=axis))
        before, after = field[*start.T], field[*(start + step).T]
        ring = start[:, None] - [0 * one, one, one + other, other]
        ring = np.where((before > 0)[:, None, None], ring, ring[:, ::-1])
        quads.append(np.ravel_multi_index(tuple(np.moveaxis(ring, 2, 0)), field.shape))
        crossings.append(start + (before / (before - after))[:, None] * step)
    cell = np.unique(np.concatenate(quads).ravel(), return_inverse=True)[1]
    sums = [np.bincount(cell, x.repeat(4)) for x in np.concatenate(crossings).T]
    faces = cell.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return np.stack(sums, 1) / np.bincount(cell)[:, None], faces
