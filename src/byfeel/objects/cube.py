"""A solid cube of any size."""

from dataclasses import dataclass

import mujoco
import torch
from torch import Tensor

from byfeel.core import rotations

# Fourth powers of the cube's axes along these directions fix its orientation, up to symmetry.
_PROBES = torch.nn.functional.normalize(
    torch.tensor(
        [
            *([1.0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [2, 0, 1], [1, 0, 2]),
            *([1, 2, 0], [-1, 2, 0], [0, 2, 1], [0, 2, -1], [2, 1, 1], [-1, 1, 2]),
        ]
    )
)


@dataclass(frozen=True)
class Cube:
    name: str = "cube"
    sizes: tuple[float, ...] = (0.055, 0.065)
    """The sides that it is scored at, m."""
    density: float = 400.0
    """kg/m3."""

    def add_geom(self, body: mujoco.MjsBody) -> mujoco.MjsGeom:
        half = max(self.sizes) / 2
        return body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[half] * 3, density=self.density)

    def orientation_features(self, quat: Tensor) -> Tensor:
        """(N, 4) to (N, 12) of order 1, equal under each of the cube's 24 symmetries."""
        along = torch.einsum("pk,nka->nap", _PROBES, rotations.to_matrix(quat))
        return (along.square().square().sum(1) - 0.6) * 6
