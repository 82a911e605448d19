"""All that lies between readings and joint targets, as one module whose state goes in and out."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from byfeel.policy.action import ActionMap
from byfeel.policy.inputs import ANGLE, OFFSET, SPEED, STRAIN, command_size, encode_command
from byfeel.policy.sided import SidedLinear
from byfeel.policy.transformer import Size, Transformer
from byfeel.sim import RATE_HZ, Scene, World, advance_asked

FRAME_LIMIT = 8.0
"""Scaled inputs are clipped here, so that one wild reading cannot swamp the history."""


class Memory(NamedTuple):
    """The parts of the flat state, which is all zeros before an episode's first tick."""

    frames: Tensor
    joint_pos: Tensor
    targets: Tensor
    action: Tensor
    asked: Tensor
    started: Tensor


class Student(nn.Module):
    """`forward` is `perceive`, `think` and `move` in turn. Training calls them one by one."""

    object_home: Tensor

    def __init__(self, scene: Scene, commands: int, history: int, size: Size) -> None:
        super().__init__()
        joints = len(scene.hand.joints)
        self.action_map, self.history = ActionMap(scene), history
        self.register_buffer("object_home", torch.from_numpy(scene.object_pos).float())
        self._frame = 3 * joints
        self._state_parts = [history * self._frame, joints, joints, joints, 1, 1]
        self._view_parts = [history * self._frame, 2 * joints, command_size(commands)]
        self.guess_parts = [3, joints, joints]
        self.state_size, self.view_size = sum(self._state_parts), sum(self._view_parts)
        self.network = Transformer(history, self._frame, 2 * joints, command_size(commands), size)
        self.act = SidedLinear(size.width, joints)
        self.reconstruct = nn.Linear(size.width, sum(self.guess_parts))

    def forward(
        self, readings: Mapping[str, Tensor], command: Tensor, state: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        view, memory = self.perceive(readings, command, state)
        action, guess = self.think(view)
        targets, state = self.move(action, memory)
        offset, angle, speed = guess.split(self.guess_parts, 1)
        outputs = {
            "targets": targets,
            "guess_object_pos": offset / OFFSET + self.object_home,
            "guess_joint_pos": angle / ANGLE + self.action_map.home,
            "guess_joint_vel": speed / SPEED,
        }
        return outputs, state

    def perceive(
        self, readings: Mapping[str, Tensor], command: Tensor, state: Tensor
    ) -> tuple[Tensor, Memory]:
        """Add this tick's frame to the history. Returns the network's (N, view_size) input."""
        old, home = Memory(*state.split(self._state_parts, 1)), self.action_map.home
        joint_pos, started = readings["joint_pos"], old.started > 0
        # An episode begins as if the hand had been resting where it is.
        speed = (joint_pos - torch.where(started, old.joint_pos, joint_pos)) * RATE_HZ
        targets = torch.where(started, old.targets, joint_pos)
        parts = [(joint_pos - home) * ANGLE, speed * SPEED, (targets - joint_pos) * STRAIN]
        frame = torch.cat(parts, 1).clamp(-FRAME_LIMIT, FRAME_LIMIT)
        shifted = torch.cat([frame, old.frames], 1)[:, : -self._frame]
        frames = torch.where(started, shifted, frame.repeat(1, self.history))
        recent = [old.action, (targets - home) * ANGLE, encode_command(command, old.asked)]
        asked, started = advance_asked(old.asked, command), torch.ones_like(old.started)
        memory = Memory(frames, joint_pos, targets, old.action, asked, started)
        return torch.cat([frames, *recent], 1), memory

    def think(self, view: Tensor) -> tuple[Tensor, Tensor]:
        """The (N, J) action, and a guess at `truth`."""
        frames, action, command = view.split(self._view_parts, 1)
        acting, guessing = self.network(frames.unflatten(1, (self.history, -1)), action, command)
        return self.act(acting, command[:, :1]), self.reconstruct(guessing).float()

    def move(self, action: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """The (N, J) targets and the next state."""
        targets = self.action_map(action, memory.targets)
        return targets, torch.cat(memory._replace(targets=targets, action=action.clamp(-1, 1)), 1)

    def truth(self, world: World) -> Tensor:
        """What the guess is trained towards: the object's place and the clean joint state."""
        angle = (world.joint_pos - self.action_map.home) * ANGLE
        return torch.cat([world.object_offset * OFFSET, angle, world.joint_vel * SPEED], 1)
