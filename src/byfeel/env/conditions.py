"""What varies from one episode to the next. Delay and play come from the robot's description."""

from dataclasses import dataclass

import torch
from torch import Tensor

from byfeel.core.draws import Draws, Range
from byfeel.sim import Scene, Variation, World


@dataclass(frozen=True)
class Conditions:
    """Ranges of uniform draws. All but `friction` are factors on the model's own values."""

    friction: Range = (0.4, 0.85)
    density: Range = (1.0, 1.0)
    softness: Range = (1.0, 1.0)
    stiffness: Range = (1.0, 1.0)
    damping: Range = (1.0, 1.0)
    torque_limit: Range = (1.0, 1.0)
    tilt: float = 0.0
    """How far the hand may be mounted off its stated angle, per axis, rad."""
    push: float = 0.0
    """Standard deviation of a one-tick shove to the object, per axis, N."""
    push_chance: float = 0.02
    """Per tick."""

    def draw(self, scene: Scene, size: Tensor, episodes: Tensor, draws: Draws) -> Variation:
        def uniform(name: str, count: int = 1) -> Tensor:
            return draws.stream(name).uniform(getattr(self, name), episodes, count)

        joints = len(scene.hand.joints)
        lean = draws.stream("tilt").uniform((-self.tilt, self.tilt), episodes, 3)
        return Variation(
            size=size,
            density=uniform("density"),
            friction=uniform("friction"),
            softness=uniform("softness"),
            down=torch.nn.functional.normalize(torch.tensor(scene.hand.gravity) + lean),
            stiffness=uniform("stiffness", joints),
            damping=uniform("damping", joints),
            torque_limit=uniform("torque_limit", joints),
        )

    def shove(self, world: World, draws: Draws) -> Tensor:
        """(N, 3) this tick's force on the object."""
        now = draws.stream("push/when").unit(world.episode, 1, world.tick) < self.push_chance
        return now * draws.stream("push").normal(self.push, world.episode, 3, world.tick)


SCORING = Conditions()
TRAINING = Conditions(
    friction=(0.35, 0.95),
    density=(0.7, 1.4),
    softness=(0.5, 1.2),
    stiffness=(0.8, 1.2),
    damping=(0.7, 1.1),
    torque_limit=(0.4, 1.0),
    tilt=0.12,
    push=0.4,
)
