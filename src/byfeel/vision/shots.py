"""Where the object, the camera and everything else are, for a batch of pictures."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from byfeel.core.draws import Draws
from byfeel.objects import Solid, convex
from byfeel.runtime import Policy
from byfeel.score.driver import Driver, problem_of
from byfeel.sim.looks import Looks, palm_to_camera
from byfeel.splats.solids import Solids

CLUTTER = 10
DISTANCES = (3.5, 30.0)
"""In the object's radii."""
HELD_SHARE = 0.8
"""Of a robot's pictures. The rest show the object any way up, and out of the hand."""
SIMULATIONS, TICKS = 256, 120


@dataclass(frozen=True)
class Shots:
    """Poses are in the camera's frame."""

    pose: np.ndarray
    """(N, 4, 4) the object's."""
    stretch: np.ndarray
    """(N, 3) along its own axes."""
    parts: np.ndarray
    """(N, P, 4, 4) of `Staging.solids`. Those that are left out have shrunk to nothing."""
    colours: np.ndarray
    """(N, P, 3)."""

    @property
    def stretched(self) -> np.ndarray:
        return self.pose * np.c_[self.stretch, np.ones(len(self.pose))][:, None]


class Staging:
    """The object any way up, among clutter that hides some of it."""

    def __init__(self, held: Solid, colours: np.ndarray) -> None:
        """`colours` are the object's, (G, 3). Some of the clutter has them too."""
        self.radius, self._colours = float(np.linalg.norm(held.outline, axis=1).max()), colours
        rng, ball = np.random.default_rng(0), convex.directions(40)
        box = np.sign(convex.directions(200)) * 0.7
        shapes = [box, ball, ball * [1, 1, 0.5] + np.sign(ball) * [0, 0, 0.5]]
        lumps = [rng.normal(0, 0.5, (12, 3)) for _ in range(CLUTTER - 2 * len(shapes))]
        self._clutter = [convex.triangles(x - x.mean(0)) for x in 2 * shapes + lumps]
        self.solids = Solids.of(self._clutter)

    def draw(self, count: int, rng: np.random.Generator) -> Shots:
        distance = self.radius * np.exp(rng.uniform(*np.log(DISTANCES).tolist(), size=count))
        pose = _poses(Rotation.random(count, rng).as_matrix(), np.outer(distance, [0, 0, 1]))
        shape, colours = (count, CLUTTER), rng.random((count, CLUTTER, 3))
        sizes = self.radius * np.exp(rng.uniform(-1.7, -0.1, (*shape, 1, 3)))
        sizes *= (rng.random(shape) < rng.uniform(-0.1, 1.1, (count, 1)))[..., None, None]
        way = rng.normal(size=(*shape, 3)) * [1, 1, 0.7]
        way *= rng.uniform(1.1, 1.9, (*shape, 1)) / np.linalg.norm(way, axis=2, keepdims=True)
        turns = Rotation.random(count * CLUTTER, rng).as_matrix().reshape(*shape, 3, 3)
        parts = _poses(turns * sizes, pose[:, None, :3, 3] + self.radius * way)
        colours += rng.random((*shape, 1)) * (colours.mean(2, keepdims=True) - colours)
        alike = self._colours[rng.integers(len(self._colours), size=shape)]
        colours = np.where(rng.random((*shape, 1)) < 0.12, alike, colours)
        return Shots(pose, np.ones((count, 3)), parts, colours)


class HandStaging(Staging):
    """The object as a policy moves it, seen from about where the hand's camera is."""

    def __init__(self, held: Solid, colours: np.ndarray, policy: Policy, draws: Draws) -> None:
        super().__init__(held, colours)
        policy = copy.copy(policy)
        policy.manifest = replace(policy.manifest, object=held.name)
        problem = problem_of(policy)
        self.scene = problem.scene(problem.hand.models[0])
        self._looks, self._camera = Looks(self.scene), palm_to_camera(self.scene)
        self.solids = Solids.of(self._clutter + self._looks.parts)
        self.qpos, self.stretch = _rollouts(policy, draws)

    def draw(self, count: int, rng: np.random.Generator, held_share: float = HELD_SHARE) -> Shots:
        free, rows = super().draw(count, rng), rng.integers(len(self.qpos), size=count)
        hand, pose = self._looks.poses(self.qpos[rows])
        # The camera is swung about the object, rolled, and moved along its line of sight.
        swing = Rotation.from_rotvec(rng.normal(0, [0.2, 0.2, 0.3], (count, 3))).as_matrix()
        centre = self._camera[:3] @ np.r_[self.scene.object_pos, 1]
        away = np.exp(rng.uniform(-0.3, 0.4, (count, 1)))
        camera = _poses(swing, centre * away - swing @ centre) @ self._camera
        pose, hand = camera @ pose, camera[:, None] @ hand
        held = rng.random(count) < held_share
        clutter = free.parts.copy()
        clutter[held, :, :3, 3] += (pose - free.pose)[held, None, :3, 3] + [0, 0, 3 * self.radius]
        hand[~held] = 0
        own, other = self._looks.colours, rng.random((count, 1, 3)) * rng.random((count, 1, 1))
        colours = own + rng.random((count, 1, 1)) ** 3 * (other - own)
        return Shots(
            pose=np.where(held[:, None, None], pose, free.pose),
            stretch=self.stretch[rows],
            parts=np.concatenate([clutter, hand], 1),
            colours=np.concatenate([free.colours, colours], 1),
        )


@torch.inference_mode()
def _rollouts(policy: Policy, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """States of the lean model, and the object's stretch in each."""
    driver = Driver(policy, "lean", SIMULATIONS, draws)
    env, live, states = driver.env, torch.ones(SIMULATIONS, dtype=torch.bool), []
    for _ in range(TICKS):
        states.append(torch.cat([env.physics.qpos, env.world.object_scale], 1)[live])
        live &= ~driver.tick(env.task.command(env.world, draws), live.nonzero()[:, 0]).failed
        if not live.any():
            break
    rows = torch.cat(states).numpy()
    return rows[:, :-3], rows[:, -3:]


def _poses(turns: np.ndarray, places: np.ndarray) -> np.ndarray:
    poses = np.zeros((*turns.shape[:-2], 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = turns, places, 1
    return poses
