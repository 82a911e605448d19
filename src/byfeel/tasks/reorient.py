"""Turn the held object to one orientation after another, each drawn from all of SO(3)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from byfeel.core import rotations
from byfeel.core.draws import Draws
from byfeel.core.parameters import parameter
from byfeel.sim import RATE_HZ, Conditions, WideConditions, World
from byfeel.tasks.task import Commands, Task

WIDENING = 0.3
"""The level by which goals have spread from turns about the vertical to all of SO(3)."""


@dataclass(frozen=True)
class Reorient(Task):
    """A `ramp_` of 0 makes that part as hard from the start as it is at the end."""

    episode_seconds: float = 60.0
    drop_distance: float = 0.08
    tolerances: tuple[float, ...] = (0.4, 0.35, 0.3, 0.1)
    """Within this a goal is reached, rad. Episodes take them in turn, and are not told which."""
    patience: float = 6.0
    """The time allowed for a goal, s. The score allows more, but a stuck hand teaches little."""
    drop_cost: float = 40.0
    level: float = 1.0
    ramp_goals: float = parameter(1, 0, 1)
    ramp_penalties: float = parameter(1, 0, 1)
    ramp_delay: float = parameter(1, 0, 1)
    ramp_time: float = parameter(1, 0, 1)

    scored_seconds: ClassVar[float] = 3600.0
    axes: ClassVar[int] = 3
    graded: ClassVar[bool] = True
    restless: ClassVar[bool] = True

    def at(self, level: float) -> Self:
        return replace(self, level=level)

    def _ease(self, ramp: float) -> float:
        """From 1 until the goals have spread, to 0 at the top level."""
        return ramp * min(1.0, (1 - self.level) / (1 - WIDENING))

    @property
    def training(self) -> Conditions:
        """The lean model's long step adds damping, finds contacts late, and calms the object.
        These ranges make up for that, so that it tumbles as it does in the makers' model."""
        return WideConditions(
            damping=(0.63, 1.35),
            softness=(1.0, 7.0),
            margin=(0.0005, 0.002),
            push=4.0,
            tilt=0.08,
            delay=1 - self._ease(self.ramp_delay),
        )

    @property
    def scoring(self) -> Conditions:
        return WideConditions()

    @property
    def commands(self) -> Commands:
        return {"goal_quat": ([-1.0] * 4, [1.0] * 4)}

    def command(self, world: World, draws: Draws) -> Tensor:
        """(N, 4) the orientation wanted, in the palm's frame."""
        goal = normalize(draws.stream("goal").normal(1.0, world.episode, 4, world.goals))
        if narrow := self.ramp_goals * max(0.0, 1 - self.level / WIDENING):
            turn = rotations.between(world.object_quat, goal)
            yaw = torch.cat([turn[:, :1], (turn[:, 1:] * world.up).sum(1, True) * world.up], 1)
            turn = normalize(turn.lerp(normalize(yaw), narrow))
            goal = rotations.multiply(turn, world.object_quat)
        return torch.where((world.goal_tick == world.tick)[:, None], goal, world.command)

    def achieved(self, world: World) -> Tensor:
        own = torch.tensor(self.tolerances)[world.episode % len(self.tolerances)]
        tolerance = own + (self.tolerances[0] - own) * self._ease(1)
        return rotations.angle(world.object_quat, world.command) < tolerance

    def overdue(self, world: World) -> Tensor:
        allowed = self.patience * (1 + self._ease(self.ramp_time))
        return world.tick - world.goal_tick >= allowed * RATE_HZ

    def rewards(self, world: World) -> dict[str, Tensor]:
        """The paper's terms, and pay for progress, without which a CPU's budget finds no goal."""
        now, before = rotations.angle(world.object_past[:, :2, 3:], world.command[:, None]).T
        care = 1 - 0.9 * self._ease(self.ramp_penalties)
        return {
            "progress": 4 * (before - now).clamp(-0.3, 0.3),
            "tracking": 0.016 / (now + 0.1),
            "goal": 4.0 * (world.goal_tick == world.tick),
            "drop": -self.drop_cost * care * self.dropped(world),
            "object_distance": -0.05 * care * (world.object_offset / 0.03).square().sum(1),
            "object_speed": -0.1 * care * world.object_linvel.norm(dim=1),
            "joint_speed": -0.002 * care * world.joint_vel.square().mean(1),
            "action_size": -0.05 * care * (world.targets - world.joint_pos).square().mean(1),
            "action_change": -0.001 * care * world.target_vel.square().mean(1),
            "work": -0.02 * care * (world.torque * world.joint_vel).abs().mean(1),
            "torque": -0.05 * care * world.torque.square().mean(1),
        }

    def measures(self, world: World) -> dict[str, Tensor]:
        return {"goals_per_minute": (world.goal_tick == world.tick) * (60.0 * RATE_HZ)}

    def encode(self, command: Tensor, asked: Tensor) -> Tensor:
        """A goal means nothing apart from the object's orientation."""
        return torch.ones_like(asked)

    def aim(self, command: Tensor, object_quat: Tensor) -> Tensor:
        """The turn still to make, in the palm's frame. It is the same for every face of a cube."""
        turn = rotations.between(normalize(object_quat), normalize(command))
        axis = turn[:, 1:] / (turn[:, 1:].norm(dim=1, keepdim=True) + 0.02)
        parts = [axis, 3 * turn[:, :1] - 2, 3 * turn[:, 1:]]
        return torch.cat([*parts, 1.5 * rotations.to_matrix(turn).flatten(1)], 1)

    def short(self, command: Tensor, object_quat: Tensor) -> Tensor:
        turn = rotations.between(normalize(object_quat), normalize(command))
        return ((2 * turn[:, 1:].norm(dim=1, keepdim=True) - 0.08) / 0.2).clamp(0, 1)

    def privileged(self, world: World) -> Tensor:
        """How the object is stretched along the palm's axes."""
        axes = rotations.to_matrix(world.object_quat)
        stretch = (axes * (world.object_scale - 1)[:, None]) @ axes.mT
        rows, columns = torch.triu_indices(3, 3)
        return 12 * stretch[:, rows, columns]
