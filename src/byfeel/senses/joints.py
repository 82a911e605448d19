"""A magnetic angle sensor in every joint."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.robots import Hand
from byfeel.sim import Scene, World


@dataclass(frozen=True)
class Joints:
    bias: float = 0.01
    """Standard deviation of each sensor's offset, fixed for an episode, rad."""
    noise: float = 0.002
    """Standard deviation of each reading, rad."""

    def channels(self, scene: Scene) -> dict[str, dict[str, Any]]:
        """Each channel's unit, and bounds that only a wrong unit or a wrapped angle would pass."""
        low, high = (scene.limits + np.array([-1, 1]) * math.tau / 4).round(3).T.tolist()
        return {"joint_pos": {"unit": "radians", "low": low, "high": high}}

    def read(self, world: World, hand: Hand, draws: Draws) -> dict[str, Tensor]:
        joints = len(hand.joints)
        bias = draws.stream("joints/bias").normal(self.bias, world.episode, joints)
        noise = draws.stream("joints/noise").normal(self.noise, world.episode, joints, world.tick)
        step = math.tau / hand.servo.encoder_steps
        return {"joint_pos": ((world.joint_pos + bias + noise) / step).round() * step}
