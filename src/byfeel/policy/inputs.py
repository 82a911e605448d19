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


def encode_command(command: Tensor) -> Tensor:
    """(N, C) to (N, 1 + C), led by the side, +1 or -1, that picks a `SidedLinear`'s half."""
    return torch.cat([torch.where(command[:, :1] > 0, 1.0, -1.0), command * SPEED], 1)
