"""A slow sway for a policy that is getting nowhere.

Training explores with noise, which shakes the hand out of any still grasp. Without the noise, a
network can settle into one for good.
"""

import math

import torch
from torch import Tensor

SIZE = 0.4
"""In actions, whose range is -1 to 1."""
SECONDS = (1.5, 3.5)
"""The sway grows between these times after a command."""
HERTZ = (0.5, 1.0)
_GOLDEN = (5**0.5 - 1) / 2


def dither(action: Tensor, waited: Tensor, short: Tensor) -> Tensor:
    """(N, J) actions, swayed once a command is `waited` seconds old, in the measure that the task
    is `short` of it. Each joint has a frequency and a phase of its own."""
    joint = torch.arange(action.shape[1], dtype=action.dtype)
    hertz = HERTZ[0] + (HERTZ[1] - HERTZ[0]) * (joint * _GOLDEN % 1)
    grown = ((waited - SECONDS[0]) / (SECONDS[1] - SECONDS[0])).clamp(0, 1)
    return action + SIZE * short * grown * (math.tau * (hertz * waited + joint**2 * _GOLDEN)).sin()
