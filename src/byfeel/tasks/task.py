"""What every task provides. A task of your own needs only `rewards`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.sim import SCORING, TRAINING, Conditions, World

Commands = dict[str, tuple[Any, Any]]
"""By name, the lowest and the highest: two numbers, or two lists for a vector."""


@dataclass(frozen=True)
class Task:
    episode_seconds: float = 30.0
    """The longest training episode."""
    drop_distance: float = 0.06
    """An object this far from where it belongs has been dropped, m."""

    scored_seconds: ClassVar[float] = 60.0
    """The longest scored episode, unless the user says otherwise."""
    axes: ClassVar[int] = 1
    """How many of the first columns of `aim`, or else of `encode`, are the way to go."""
    graded: ClassVar[bool] = False
    """Whether it has a curriculum; see `at`."""
    restless: ClassVar[bool] = False
    """See `short`."""

    @property
    def training(self) -> Conditions:
        return TRAINING

    @property
    def scoring(self) -> Conditions:
        return SCORING

    @property
    def commands(self) -> Commands:
        return {}

    def command(self, world: World, draws: Draws) -> Tensor:
        """(N, C) what to ask for now. By default, anything in range, for a whole episode."""
        low, high = self.command_span()
        return torch.lerp(low, high, draws.stream("command").unit(world.episode, len(low)))

    def rewards(self, world: World) -> dict[str, Tensor]:
        """(N,) terms, which are added up each tick. About 0.5 a tick for doing well suits PPO."""
        raise NotImplementedError

    def measures(self, world: World) -> dict[str, Tensor]:
        """What learning curves show: each is averaged, and need not cover every simulation."""
        return {}

    def dropped(self, world: World) -> Tensor:
        return world.object_offset.norm(dim=1) > self.drop_distance

    def achieved(self, world: World) -> Tensor:
        """(N,) true where the command has been carried out, and another is due."""
        return torch.zeros_like(world.tick, dtype=torch.bool)

    def overdue(self, world: World) -> Tensor:
        """(N,) true where the command has taken too long, which ends the episode."""
        return torch.zeros_like(world.tick, dtype=torch.bool)

    def at(self, level: float) -> Self:
        """The task as it is trained at a level from 0 to 1, which rises with goals in a row."""
        return self

    def encode(self, command: Tensor, asked: Tensor) -> Tensor:
        """The command as networks hear it. The first column, 1 or -1, picks an output layer."""
        low, high = self.command_span()
        return torch.cat([torch.ones_like(asked), (2 * command - low - high) / (high - low)], 1)

    def aim(self, command: Tensor, object_quat: Tensor) -> Tensor:
        """What a network that knows the object's orientation hears besides."""
        return object_quat[:, :0]

    def short(self, command: Tensor, object_quat: Tensor) -> Tensor:
        """(N, 1) from 0 where the command is carried out to 1 well short of it. A `restless`
        task's policy sways its fingers in that measure, if the command takes long."""
        return torch.zeros_like(object_quat[:, :1])

    def privileged(self, world: World) -> Tensor:
        """What a teacher is told, beyond the state that every teacher gets."""
        return world.up[:, :0]

    def command_sizes(self) -> list[int]:
        return [torch.tensor(low).numel() for low, _ in self.commands.values()]

    def command_span(self) -> tuple[Tensor, Tensor]:
        """(C,) each."""
        spans = [torch.tensor(span).float().reshape(2, -1) for span in self.commands.values()]
        low, high = torch.cat([torch.zeros(2, 0), *spans], 1)
        return low, high
