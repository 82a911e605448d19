"""Where episodes begin: an object let go over the open hand, and left to settle."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from byfeel.core import rotations
from byfeel.core.draws import Draws
from byfeel.core.errors import require
from byfeel.env.conditions import SCORING
from byfeel.sim import RATE_HZ, Physics, Scene

SETTLE_SECONDS = 0.5
SIZE_MARGIN = 0.003
"""Training sizes reach this far beyond the scored ones, m."""


@dataclass(frozen=True)
class Starts:
    """Episode number e begins at row e modulo the number of rows."""

    qpos: Tensor
    size: Tensor
    """(N, 1) m."""


def placed_starts(scene: Scene, count: int, draws: Draws) -> Starts:
    """As a user would start: the stated pose and place, any heading, and no second try.

    Sizes take turns, two episodes each, so that each meets commands of either sign.
    """
    rows = torch.arange(count)
    sizes = torch.tensor(scene.object.sizes)
    size = sizes[(rows + 1) // 2 % len(sizes), None]
    return Starts(_settle(scene, size, draws, spread=0.0).qpos.clone(), size)


def settled_grasps(scene: Scene, count: int, draws: Draws) -> Starts:
    """For training: varied poses, places and sizes, keeping those that hold the object."""
    span = (min(scene.object.sizes) - SIZE_MARGIN, max(scene.object.sizes) + SIZE_MARGIN)
    size = draws.stream("size").uniform(span, torch.arange(count))
    physics = _settle(scene, size, draws, spread=1.0)
    moved = physics.object_pose[:, :3] - torch.from_numpy(scene.object_pos)
    held = moved.norm(dim=1) < 0.03
    require(
        bool(held.any()),
        f"The {scene.object.name} never stays in the {scene.hand.name} hand. "
        "Check the robot's `home`, `seat` and `gravity`.",
    )
    return Starts(physics.qpos[held], size[held])


def _settle(scene: Scene, size: Tensor, draws: Draws, spread: float) -> Physics:
    rows, joints = torch.arange(len(size)), len(scene.hand.joints)
    physics = Physics(scene, len(rows))
    pose = torch.tensor(list(scene.hand.home.values()))
    pose = pose + spread * draws.stream("start/pose").uniform((-0.2, 0.2), rows, joints)
    pose = pose.clamp(*torch.from_numpy(scene.limits).float().T)
    place = torch.from_numpy(scene.object_pos).float()
    place = place + spread * draws.stream("start/place").uniform((-0.008, 0.008), rows, 3)
    heading = draws.stream("start/heading").uniform((0, math.tau), rows)
    lean = spread * draws.stream("start/lean").normal(0.15, rows, 3)
    quat = rotations.multiply(
        rotations.from_rotvec(lean),
        rotations.from_rotvec(heading * torch.from_numpy(scene.palm_normal).float()),
    )
    qpos = physics.pack(pose, torch.cat([place, quat], 1))
    physics.restart(rows, qpos, SCORING.draw(scene, size, rows, draws))
    hold = pose[:, None].expand(-1, scene.substeps, -1)
    for _ in range(round(SETTLE_SECONDS * RATE_HZ)):
        # A start that diverged shows as a failed episode, or fails the test for a held object.
        physics.qpos[physics.step(hold)] = math.nan
    return physics
