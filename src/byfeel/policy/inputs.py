"""Scales that bring physical quantities to order 1, the same for teacher and student."""

import torch
from torch import Tensor

ANGLE = 3.0
"""Per rad from the home pose."""
SPEED = 0.5
"""Per rad/s."""
STRAIN = 6.0
"""Per rad between a joint and its target: a blind hand's sense of touch."""
OFFSET = 100.0
"""Per metre."""
BEATS_PER_TURN = 4


def encode_command(command: Tensor, asked: Tensor) -> Tensor:
    """(N, C) and the (N, 1) turn `asked` for so far, to (N, `command_size(C)`).

    The side, +1 or -1, comes first: it picks a `SidedLinear`'s half. Last comes a beat that keeps
    time with the command. Without it, a slow gait tends to settle into a still grasp.
    """
    side = torch.where(command[:, :1] > 0, 1.0, -1.0)
    beat = 2.5 * torch.cat([(asked * BEATS_PER_TURN).sin(), (asked * BEATS_PER_TURN).cos()], 1)
    return torch.cat([side, command * SPEED, beat, beat * side], 1)


def command_size(commands: int) -> int:
    return commands + 5
