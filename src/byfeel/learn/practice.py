"""Endless training episodes: the lean model, widely randomised, restarting by itself."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.env import TRAINING, Env, Problem, settled_grasps
from byfeel.sim import RATE_HZ

GRASPS = 2048


@dataclass(frozen=True)
class Feedback:
    """(N,) each. The simulations in `restarted` have already begun their next episode."""

    reward: Tensor
    restarted: Tensor
    cut_short: Tensor
    """Time ran out or the command changed, through no fault of the policy."""


class Practice:
    def __init__(self, problem: Problem, draws: Draws, count: int) -> None:
        scene = problem.scene("lean")
        starts = settled_grasps(scene, GRASPS, draws)
        self.env = Env(scene, problem.task, problem.senses, TRAINING, starts, draws, count)
        self.world = self.env.world
        self.world.command = problem.task.command(self.world, draws)
        self._sums: dict[str, float] = defaultdict(float)

    def step(self, targets: Tensor, renew: bool) -> Feedback:
        """A failed episode restarts at once. Others run out of time only on a tick with `renew`,
        since a restart costs about the same for one simulation as for many."""
        env, world, task = self.env, self.world, self.env.task
        outcome = env.step(targets)
        terms = task.rewards(world)
        table = torch.stack(list(terms.values()))
        rpm = task.top_rpm(world)
        counts = {
            **{f"reward_{name}": x for name, x in zip(terms, table.sum(1).tolist(), strict=True)},
            "steps": env.count,
            "top_steps": len(rpm),
            "rpm": rpm.sum().item(),
            "drops": int(outcome.dropped.sum()),
            "diverged": int(outcome.diverged.sum()),
        }
        for name, count in counts.items():
            self._sums[name] += count
        if not (renew or outcome.failed.any()):
            return Feedback(table.sum(0), outcome.failed, torch.zeros_like(outcome.failed))

        # Episodes differ in length, so that they do not all end on the same tick.
        length = task.episode_seconds * RATE_HZ * (1 - world.episode % 16 / 32)
        restarted = outcome.failed | (world.tick >= length)
        env.restart(restarted.nonzero()[:, 0])
        command, world.command = world.command, task.command(world, env.draws)
        cut_short = (restarted | (command != world.command).any(1)) & ~outcome.failed
        return Feedback(table.sum(0), restarted, cut_short)

    def tally(self) -> dict[str, float]:
        """What has happened since the last tally."""
        sums, self._sums = self._sums, defaultdict(float)
        return {
            "rpm": sums["rpm"] / max(sums["top_steps"], 1),
            "drops_per_minute": sums["drops"] / sums["steps"] * RATE_HZ * 60,
            "diverged": int(sums["diverged"]),
            **{name: x / sums["steps"] for name, x in sums.items() if name.startswith("reward_")},
        }

    def state_dict(self) -> dict[str, Any]:
        return self.env.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.env.load_state_dict(state)
