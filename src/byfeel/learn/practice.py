"""Endless training episodes: the lean model, widely randomised, restarting by itself."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.env import Env, Problem, settled_grasps
from byfeel.learn.curriculum import Curriculum
from byfeel.policy.teacher import true_state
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
    def __init__(self, problem: Problem, draws: Draws, count: int, level: float = 1.0) -> None:
        """`level` is where the task's curriculum starts, if it has one."""
        scene, task = problem.scene("lean"), problem.task.at(level)
        starts = settled_grasps(scene, GRASPS, draws, task.training)
        self.env = Env(scene, task, problem.senses, task.training, starts, draws, count)
        self.world, self.curriculum = self.env.world, Curriculum(level)
        self.world.command = task.command(self.world, draws)
        self.factors: dict[str, float] = {}
        """On some of the rewards."""
        self._sums: dict[str, float] = defaultdict(float)
        self._measures: dict[str, list[Tensor]] = defaultdict(list)

    def true_state(self) -> TensorDict:
        env = self.env
        return TensorDict({"state": true_state(env.world, env.scene, env.task)}, [env.count])

    def step(self, targets: Tensor, renew: bool) -> Feedback:
        """A failed episode restarts at once. Others run out of time only on a tick with `renew`,
        since a restart costs about the same for one simulation as for many."""
        env, world, task = self.env, self.world, self.env.task
        outcome = env.step(targets)
        terms = task.rewards(world)
        terms |= {name: terms[name] * x for name, x in self.factors.items() if name in terms}
        table = torch.stack(list(terms.values()))
        for name, values in task.measures(world).items():
            self._measures[name].append(values)
        counts = {
            **{f"reward_{name}": x for name, x in zip(terms, table.sum(1).tolist(), strict=True)},
            "steps": env.count,
            "goals": int(outcome.achieved.sum()),
            "drops": int(outcome.dropped.sum()),
            "diverged": int(outcome.diverged.sum()),
        }
        for name, count in counts.items():
            self._sums[name] += count
        restarted = outcome.failed
        if renew or restarted.any():
            # Episodes differ in length, so that they do not all end on the same tick.
            length = task.episode_seconds * RATE_HZ * (1 - world.episode % 16 / 32)
            overdue = task.overdue(world) & ~restarted
            self._sums["overdue"] += int(overdue.sum())
            restarted = restarted | overdue | (world.tick >= length)
            env.restart(restarted.nonzero()[:, 0])
        elif not counts["goals"]:
            return Feedback(table.sum(0), restarted, torch.zeros_like(restarted))
        command, world.command = world.command, task.command(world, env.draws)
        changed = (command != world.command).any(1) & ~outcome.achieved
        return Feedback(table.sum(0), restarted, (restarted | changed) & ~outcome.failed)

    def tally(self, done: float = 0.0) -> dict[str, float]:
        """What has happened since the last tally, which also moves the curriculum.

        `done` is the share of the budget spent.
        """
        sums, self._sums = self._sums, defaultdict(float)
        measures, self._measures = self._measures, defaultdict(list)
        row = {
            name: torch.cat(x).float().mean().nan_to_num().item() for name, x in measures.items()
        }
        if self.env.task.graded:
            course = self.curriculum
            course.update(sums["steps"], sums["goals"], sums["drops"] + sums["overdue"], done)
            self._set_level()
            row |= {"goals_in_a_row": course.goals_in_a_row, "level": course.level}
        return {
            **row,
            "drops_per_minute": sums["drops"] / sums["steps"] * RATE_HZ * 60,
            "diverged": int(sums["diverged"]),
            **{name: x / sums["steps"] for name, x in sums.items() if name.startswith("reward_")},
        }

    def _set_level(self) -> None:
        self.env.task = self.env.task.at(self.curriculum.level)
        self.env.conditions = self.env.task.training

    def state_dict(self) -> dict[str, Any]:
        return {**self.env.state_dict(), "curriculum": asdict(self.curriculum)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if self.env.task.graded:
            self.curriculum = Curriculum(**state["curriculum"])
            self._set_level()
        self.env.load_state_dict(state)
