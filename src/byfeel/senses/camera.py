"""The object's pose as byfeel's own estimator reads it from a camera."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from byfeel.core import rotations
from byfeel.core.draws import Draws
from byfeel.core.parameters import parameter
from byfeel.senses.pose import REACH, Poses
from byfeel.sim import Scene, World

SPELL = 5
"""Frames in a row look alike, so a mistake, a loss and half of the noise last this many ticks."""
HARDSHIP = (0.3, 2.0)
"""Each episode draws a factor on the errors from this."""


@dataclass(frozen=True)
class Camera(Poses):
    """A model of the estimator's errors, to train on. `byfeel see` fits the first five. Sizes are
    standard deviations per axis, and every pose is a tick old."""

    noise: float = parameter(0.001, 0, 0.1)
    """Across the picture, m."""
    depth_noise: float = parameter(0.006, 0, 0.1)
    """Along the line of sight, m."""
    turn_noise: float = parameter(0.05, 0, 1)
    """rad."""
    wrong: float = parameter(0.02, 0, 1)
    """The chance that the orientation is a random one."""
    lost: float = parameter(0.02, 0, 1)
    """The chance that the object is not seen, so that its last pose stands."""
    bias: float = parameter(0.002, 0, 0.05)
    """From not knowing just where the camera is. It is fixed for an episode, m."""
    turn_bias: float = parameter(0.01, 0, 1)
    """The same, rad."""

    def read(self, world: World, scene: Scene, draws: Draws) -> dict[str, Tensor]:
        episode, stream, spell = world.episode, draws.stream, world.tick // SPELL
        hardship = stream("camera/episode").uniform(HARDSHIP, episode)
        wrong, lost = (stream("camera/coins").unit(episode, 2, spell) / hardship).unbind(1)
        stale = (lost < self.lost) * (1 + world.tick % SPELL)
        offset, quat = world.object_past[torch.arange(len(stale)), 1 + stale].split([3, 4], 1)
        errors = stream("camera/fresh").normal(0.5**0.5, episode, 6, world.tick - stale)
        errors = hardship * (errors + stream("camera/lasting").normal(0.5**0.5, episode, 6, spell))
        seen = errors[:, :3] * torch.tensor([self.noise, self.noise, self.depth_noise])
        offset = offset + seen @ torch.from_numpy(scene.camera[:3, :3]).float()
        quat = rotations.multiply(rotations.from_rotvec(self.turn_noise * errors[:, 3:]), quat)
        anyhow = normalize(stream("camera/wrong").normal(1.0, episode, 4, spell))
        quat = torch.where((wrong < self.wrong)[:, None], anyhow, quat)
        return self.miscalibrated(self._report(offset, quat, scene), world, scene, draws)

    def miscalibrated(
        self, readings: dict[str, Tensor], world: World, scene: Scene, draws: Draws
    ) -> dict[str, Tensor]:
        fixed = draws.stream("camera/bias").normal(1.0, world.episode, 6)
        turn = rotations.from_rotvec(self.turn_bias * fixed[:, 3:])
        eye = torch.from_numpy(-scene.camera[:3, 3] @ scene.camera[:3, :3]).float()
        swing = torch.linalg.cross(self.turn_bias * fixed[:, 3:], readings["object_pos"] - eye)
        place = readings["object_pos"] + self.bias * fixed[:, :3] + swing
        return {
            "object_pos": place.clamp(-REACH, REACH),
            "object_quat": rotations.multiply(turn, readings["object_quat"]),
        }
