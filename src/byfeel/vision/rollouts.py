"""The states that a policy takes a hand through."""

import copy
from dataclasses import replace

import numpy as np
import torch

from byfeel.core.draws import Draws
from byfeel.objects import Solid
from byfeel.pictures.shots import HandStaging
from byfeel.runtime import Policy
from byfeel.score.driver import Driver, problem_of

SIMULATIONS, TICKS = 160, 160


@torch.inference_mode()
def staged_by(policy: Policy, held: Solid, colours: np.ndarray, draws: Draws) -> HandStaging:
    """The policy is given `held` whatever it learnt on, in the lean model."""
    policy = copy.copy(policy)
    policy.manifest = replace(policy.manifest, object=held.name)
    problem = problem_of(policy)
    problem.require_fit()
    driver = Driver(policy, "lean", SIMULATIONS, draws)
    env, live, states = driver.env, torch.ones(SIMULATIONS, dtype=torch.bool), []
    for _ in range(TICKS):
        states.append(torch.cat([env.physics.qpos, env.world.object_scale], 1)[live])
        env.world.command = env.task.command(env.world, draws)
        live &= ~driver.tick(env.world.command, live.nonzero()[:, 0]).failed
        if not live.any():
            break
    rows = torch.cat(states).numpy()
    rows = rows[np.isfinite(rows).all(1)]
    return HandStaging(problem.scene(problem.hand.models[0]), colours, rows[:, :-3], rows[:, -3:])
