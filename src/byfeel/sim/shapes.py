"""An object's colliders in a model, and how each simulation gets its own scale of them."""

from collections.abc import Callable

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

from byfeel.objects import Solid

OBJECT = "object"
SIZE_MARGIN = 0.003
"""Training sizes reach this far beyond the scored ones, m."""
STRETCH = (0.8, 1.2)
"""The most by which any one axis is scaled."""
_KINDS = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "ellipsoid": mujoco.mjtGeom.mjGEOM_ELLIPSOID,
    "hull": mujoco.mjtGeom.mjGEOM_MESH,
}


def stock_scales(held: Solid) -> np.ndarray:
    """(K, 3). MuJoCo cannot scale a mesh per simulation, so a model stocks its hulls at these."""
    sizes = np.linspace(min(held.sizes) - SIZE_MARGIN, max(held.sizes) + SIZE_MARGIN, 6)
    even = np.r_[sorted(held.sizes, reverse=True), sizes][:, None] / max(held.sizes)
    uneven = qmc.scale(qmc.Halton(3, scramble=False).random(33)[1:], *np.tile(STRETCH, (3, 1)).T)
    return np.vstack([even.repeat(3, 1), uneven])


def add_object(spec: mujoco.MjSpec, held: Solid, model: str, pos: np.ndarray) -> mujoco.MjsBody:
    body = spec.worldbody.add_body(name=OBJECT, pos=pos)
    body.add_freejoint(name=OBJECT)
    body.explicitinertial, body.mass = True, held.mass
    body.inertia, axes = np.linalg.eigh(held.inertia)
    body.ipos = np.zeros(3)
    body.iquat = Rotation.from_matrix(axes * np.linalg.det(axes)).as_quat(scalar_first=True)
    for number, piece in enumerate(held.pieces(model)):
        # The object's friction and softness then hold for every contact it makes.
        geom = body.add_geom(name=f"{OBJECT}/{number}", type=_KINDS[piece.kind], priority=1)
        # The hand's file may have other defaults.
        geom.contype, geom.conaffinity, geom.pos, geom.quat = 1, 1, np.zeros(3), [1, 0, 0, 0]
        if piece.kind != "hull":
            geom.size = piece.numbers
            continue
        for row, scale in enumerate(stock_scales(held)):
            mesh = spec.add_mesh(
                name=f"{geom.name}/{row}", uservert=(piece.numbers * scale).ravel()
            )
            mesh.needhull, mesh.scale = True, np.ones(3)
        geom.meshname = f"{geom.name}/0"
        # The tree of a body's bounds would stay that of the first scale.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value
    return body


class Shapes:
    def __init__(self, model: mujoco.MjModel, held: Solid) -> None:
        self._model, self._body = model, model.body(OBJECT).id
        self.geoms = np.flatnonzero(model.geom_bodyid == self._body)
        self._hulls = self.geoms[model.geom_type[self.geoms] == mujoco.mjtGeom.mjGEOM_MESH]
        self._stock = stock_scales(held)
        self._reach = np.zeros((model.nmesh, 3))
        for first in model.geom_dataid[self._hulls]:
            for mesh in range(first, first + len(self._stock)):
                points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
                self._reach[mesh] = np.abs(points).max(0)

    def nearest(self, scale: np.ndarray) -> np.ndarray:
        """The (N, 3) scales that simulations would really get."""
        return self._stock[self._row(scale)] if len(self._hulls) else scale

    def apply(
        self,
        field: Callable[[str], np.ndarray],
        rows: np.ndarray,
        scale: np.ndarray,
        mass: np.ndarray,
    ) -> None:
        """Give simulations `rows` an (N, 3) scale and an (N, 1) factor on the mass."""
        model, body = self._model, self._body
        field("geom_size")[np.ix_(rows, self.geoms)] = model.geom_size[self.geoms] * scale[:, None]
        if len(self._hulls):
            grid = np.ix_(rows, self._hulls)
            meshes = model.geom_dataid[self._hulls] + self._row(scale)[:, None]
            reach = self._reach[meshes]
            field("geom_dataid")[grid], field("geom_sameframe")[grid] = meshes, 0
            field("geom_pos")[grid] = model.mesh_pos[meshes]
            field("geom_quat")[grid] = model.mesh_quat[meshes]
            field("geom_size")[grid] = reach
            field("geom_rbound")[grid] = np.linalg.norm(reach, axis=2)
            field("geom_aabb")[grid] = np.concatenate([0 * reach, reach], 2)
        # The principal axes are kept, which is exact when they are the scaled ones.
        axes = Rotation.from_quat(model.body_iquat[body], scalar_first=True).as_matrix()
        spread = model.body_inertia[body].sum() / 2 - model.body_inertia[body]
        spread = spread * (scale**2 @ axes**2) * mass
        field("body_inertia")[rows, body] = spread.sum(1, keepdims=True) - spread
        field("body_mass")[rows, body] = model.body_mass[body] * mass[:, 0]

    def _row(self, scale: np.ndarray) -> np.ndarray:
        return np.square(scale[:, None] - self._stock).sum(2).argmin(1)
