"""Turn the held object about the upward axis, at a commanded rate, without dropping it."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.sim import RATE_HZ, World
from byfeel.tasks.task import Commands, Task

RPM = 60 / math.tau
"""Per rad/s."""
BEATS_PER_TURN = 4


@dataclass(frozen=True)
class Spin(Task):
    max_rate: float = 3.0
    """The top command, either way round, rad/s."""
    top_share: float = 0.5
    """The share of training commands that ask for the top rate."""
    command_seconds: float = 10.0
    """How long a training command lasts."""

    finesse: ClassVar[tuple[str, ...]] = ("drift", "wobble", "effort", "motion")
    """The rewards that only tidy a gait up."""

    @property
    def commands(self) -> Commands:
        return {"spin_rate": (-self.max_rate, self.max_rate)}

    def command(self, world: World, draws: Draws) -> Tensor:
        """(N, 1) rad/s, anticlockwise seen from above."""
        turn = world.tick // round(self.command_seconds * RATE_HZ)
        side, top, share = draws.stream("command").unit(world.episode, 3, turn).unbind(1)
        # A tenth of the slower commands ask for standing still.
        slower = ((share - 0.1) / 0.9).clamp(min=0)
        speed = self.max_rate * torch.where(top < self.top_share, 1.0, slower)
        return torch.where(side < 0.5, speed, -speed)[:, None]

    @staticmethod
    def spin(world: World) -> Tensor:
        """(N,) rad/s about the upward axis."""
        return (world.object_angvel * world.up).sum(1)

    @staticmethod
    def beat(asked: Tensor) -> Tensor:
        """(N, 2) a sine and a cosine."""
        return torch.cat([(asked * BEATS_PER_TURN).sin(), (asked * BEATS_PER_TURN).cos()], 1)

    def encode(self, command: Tensor, asked: Tensor) -> Tensor:
        """The side, the rate, and a beat that keeps time with the turn `asked` for so far. Without
        the beat, a slow gait tends to settle into a still grasp."""
        side = torch.where(command > 0, 1.0, -1.0)
        beat = 2.5 * self.beat(asked)
        return torch.cat([side, command * 0.5, beat, beat * side], 1)

    def measures(self, world: World) -> dict[str, Tensor]:
        """RPM the commanded way, of those simulations that are asked for the top rate."""
        wanted = world.command[:, 0]
        return {"rpm": (self.spin(world) * wanted.sign() * RPM)[wanted.abs() == self.max_rate]}

    def rewards(self, world: World) -> dict[str, Tensor]:
        wanted = world.command[:, 0]
        side, spin = torch.where(wanted > 0, 1.0, -1.0), self.spin(world)
        # A gait turns the object in bursts, so only its smoothed rate is held to the command.
        pace = (world.object_angvel_mean * world.up).sum(1) * side
        wobble = world.object_angvel - spin[:, None] * world.up
        # Slow turning is paid more per radian, or it would not be worth its effort.
        pay = 0.2 * (self.max_rate / wanted.abs().clamp(min=self.max_rate / 4)) ** 0.7
        return {
            "spin": pay * (spin * side).clamp(-6.0, 6.0),
            "too_fast": -2 * pay * (pace - wanted.abs()).clamp(min=0),
            "drift": -0.1 * (world.object_offset / 0.03).square().sum(1),
            "wobble": -0.01 * wobble.norm(dim=1),
            "effort": -0.3 * (world.targets - world.joint_pos).square().mean(1),
            "motion": -0.002 * world.target_vel.square().mean(1),
            "drop": -20.0 * self.dropped(world),
        }
