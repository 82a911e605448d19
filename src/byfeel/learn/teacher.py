"""The teacher: rsl_rl's PPO on the simulator's true state."""

from dataclasses import dataclass
from typing import Any

import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict
from torch import Tensor

from byfeel.core.draws import Draws
from byfeel.env import Env, Problem
from byfeel.learn.practice import Practice
from byfeel.learn.precision import fast_precision
from byfeel.policy.action import ActionMap
from byfeel.policy.inputs import ANGLE, OFFSET, SPEED, STRAIN, encode_command
from byfeel.policy.sided import SidedMLP


@dataclass(frozen=True)
class TeacherSettings:
    envs: int = 512
    horizon: int = 16
    hidden: tuple[int, ...] = (128, 128)
    epochs: int = 2
    batches: int = 4
    gamma: float = 0.97
    lam: float = 0.9
    entropy: float = 0.002
    first_std: float = 0.6
    kl: tuple[float, float] = (0.02, 0.005)
    """How far an update aims to move the policy, at the start of training and at its end."""
    overreach: float = 0.02
    """The penalty on actions beyond +-1, which the clipped reward cannot see."""


class FastMLP(SidedMLP):
    """rsl_rl's own mixed precision leaves rollouts in float32; this covers them too."""

    def forward(self, inputs: Tensor) -> Tensor:
        with fast_precision():
            return super().forward(inputs)


def observe(env: Env, home: Tensor) -> TensorDict:
    world, scene = env.world, env.scene
    parts = [
        encode_command(world.command, world.asked),
        (world.joint_pos - home) * ANGLE,
        world.joint_vel * SPEED,
        (world.targets - world.joint_pos) * STRAIN,
        world.object_offset * OFFSET,
        scene.object.orientation_features(world.object_quat),
        world.object_linvel * 12,
        world.object_angvel * SPEED,
        world.object_angvel_mean * SPEED,
        (world.up + torch.tensor(scene.hand.gravity)) * 10,
        world.hidden,
    ]
    return TensorDict({"state": torch.cat(parts, 1)}, [env.count])


def build_network(obs: TensorDict, outputs: int, settings: TeacherSettings, role: str) -> MLPModel:
    """`role` is "actor" or "critic"."""
    noise = {"class_name": "GaussianDistribution", "init_std": settings.first_std}
    return MLPModel(
        obs,
        {role: ["state"]},
        role,
        outputs,
        network_cfg={"class_name": FastMLP, "hidden": settings.hidden},
        distribution_cfg={**noise, "std_type": "log"} if role == "actor" else None,
    )


class TeacherTraining:
    """rsl_rl's algorithm is driven directly, since its runner pickles and prints."""

    def __init__(self, problem: Problem, settings: TeacherSettings, draws: Draws) -> None:
        self.settings, self.steps_per_iteration = settings, settings.envs * settings.horizon
        self.practice = Practice(problem, draws, settings.envs)
        self.action_map = ActionMap(self.practice.env.scene)
        obs, joints = self.observe(), len(problem.hand.joints)
        self.actor = build_network(obs, joints, settings, "actor")
        critic = build_network(obs, 1, settings, "critic")
        self._ppo = PPO(
            self.actor,
            critic,
            RolloutStorage("rl", settings.envs, settings.horizon, obs, [joints]),
            num_learning_epochs=settings.epochs,
            num_mini_batches=settings.batches,
            gamma=settings.gamma,
            lam=settings.lam,
            entropy_coef=settings.entropy,
            use_clipped_value_loss=False,
        )
        weights = [*self.actor.parameters(), *critic.parameters()]
        self._ppo.optimizer = torch.optim.Adam(weights, self._ppo.learning_rate, fused=True)

    def observe(self) -> TensorDict:
        return observe(self.practice.env, self.action_map.home)

    def iterate(self, done: float) -> dict[str, float]:
        """Collect one batch and learn from it. `done` is the share of the budget spent."""
        ppo, settings, world = self._ppo, self.settings, self.practice.world
        with torch.inference_mode():
            obs = self.observe()
            for left in reversed(range(settings.horizon)):
                action = ppo.act(obs)
                feedback = self.practice.step(
                    self.action_map(action, world.targets), renew=not left
                )
                beyond = (action.abs() - 1).clamp(min=0).square().sum(1)
                obs = self.observe()
                ppo.process_env_step(
                    obs,
                    feedback.reward - settings.overreach * beyond,
                    feedback.restarted | feedback.cut_short,
                    {"time_outs": feedback.cut_short},
                )
            ppo.compute_returns(obs)
        ppo.desired_kl = settings.kl[0] + (settings.kl[1] - settings.kl[0]) * done
        _, stats = ppo.update()
        return {**self.practice.tally(), "action_std": stats["Model/mean_policy_std"]}

    def weights(self) -> dict[str, Any]:
        return self._ppo.save()

    def state_dict(self) -> dict[str, Any]:
        return {"ppo": self._ppo.save(), "practice": self.practice.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._ppo.load(state["ppo"], None, strict=True)
        self.practice.load_state_dict(state["practice"])
