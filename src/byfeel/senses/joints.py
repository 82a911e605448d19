"""A magnetic angle sensor in every joint."""

import math
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.robots import Hand
from byfeel.sim import World


@dataclass(frozen=True)
class Joints:
    bias: float = 0.01
    """Standard deviation of each sensor's offset, fixed for an episode, rad."""
    noise: float = 0.002
    """Standard deviation of each reading, rad."""

    def channels(self, hand: Hand) -> dict[str, dict[str, Any]]:
        """Each channel's size and unit, and a limit that only a wrong unit would pass."""
        return {"joint_pos": {"size": len(hand.joints), "unit": "radians", "limit": math.tau}}

    def read(self, world: World, hand: Hand, draws: Draws) -> dict[str, Tensor]:
        joints = len(hand.joints)
        bias = draws.stream("joints/bias").normal(self.bias, world.episode, joints)
        noise = draws.stream("joints/noise").normal(self.noise, world.episode, joints, world.tick)
        step = math.tau / hand.servo.encoder_steps
        return {"joint_pos": ((world.joint_pos + bias + noise) / step).round() * step}
