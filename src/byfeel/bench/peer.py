# pyright: reportMissingImports=false
"""Step MuJoCo Playground's LEAP cube rotation, with no learning, and print steps per second.

This runs in a process of its own, so that JAX's threads and memory never meet ours.
"""

import os
import sys
import time

import jax
from etils import epath
from mujoco_playground import registry
from mujoco_playground._src import mjx_env

ENVIRONMENTS = 128


def steps_per_second(count: int, seconds: float, rounds: int) -> list[float]:
    env = registry.load("LeapCubeRotateZAxis", config_overrides={"impl": "jax"})
    step = jax.jit(jax.vmap(env.step))
    state = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), count))
    actions = jax.random.uniform(
        jax.random.key(1), (16, count, env.action_size), minval=-0.5, maxval=0.5
    )
    for warm_up in range(3):
        state = jax.block_until_ready(step(state, actions[warm_up]))
    rates = []
    for _ in range(rounds):
        start, ticks = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds / rounds:
            state = jax.block_until_ready(step(state, actions[ticks % len(actions)]))
            ticks += 1
        rates.append(ticks * count / elapsed)
    return rates


if __name__ == "__main__":
    if root := os.environ.get("MENAGERIE_ROOT"):
        mjx_env.MENAGERIE_PATH = epath.Path(root)
    print(*steps_per_second(ENVIRONMENTS, float(sys.argv[1]), int(sys.argv[2])))
