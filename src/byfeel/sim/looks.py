"""What a camera sees of a hand, and where that camera is."""

import mujoco
import numpy as np

from byfeel.objects import convex
from byfeel.robots.surface import drawn_geoms, outline
from byfeel.sim.scene import Scene
from byfeel.sim.shapes import OBJECT
from byfeel.splats import look_at

DISTANCE, LEAN = 0.36, np.radians(28)
"""From the object, m; and from straight above it towards the wrist. Both are ViserDex's."""
CORNERS = 28


def palm_to_camera(scene: Scene) -> np.ndarray:
    """(4, 4). The fingers point up the picture."""
    data, up = mujoco.MjData(scene.model), -np.array(scene.hand.gravity)
    mujoco.mj_kinematics(scene.model, data)
    along = data.geom_xpos[scene.tip_geoms].mean(0) - scene.hand.seat
    along -= up * (along @ up)
    along /= np.linalg.norm(along)
    eye = scene.object_pos + DISTANCE * (np.cos(LEAN) * up - np.sin(LEAN) * along)
    return look_at(eye, scene.object_pos, along)[0]


class Looks:
    """Each drawn piece of the hand as its convex hull."""

    def __init__(self, scene: Scene) -> None:
        model = self._model = scene.model
        self._geoms = np.setdiff1d(drawn_geoms(model), scene.shapes.geoms)
        self.parts = [
            convex.triangles(convex.simplified(outline(model, geom), CORNERS))
            for geom in self._geoms.tolist()
        ]
        paint = model.geom_matid[self._geoms]
        rgba = [
            model.geom_rgba[g] if m < 0 else model.mat_rgba[m]
            for g, m in zip(self._geoms, paint, strict=True)
        ]
        self.colours = np.array(rgba)[:, :3]
        self._data, self._object = mujoco.MjData(model), model.body(OBJECT).id

    def poses(self, qpos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts' (N, P, 4, 4) and the object's (N, 4, 4), in the palm's frame."""
        data, poses = self._data, np.tile(np.eye(4), (len(qpos), len(self._geoms) + 1, 1, 1))
        for row, pose in zip(qpos, poses, strict=True):
            data.qpos[:] = row
            mujoco.mj_kinematics(self._model, data)
            pose[:-1, :3, :3] = data.geom_xmat[self._geoms].reshape(-1, 3, 3)
            pose[:-1, :3, 3] = data.geom_xpos[self._geoms]
            pose[-1, :3, :3] = data.xmat[self._object].reshape(3, 3)
            pose[-1, :3, 3] = data.xpos[self._object]
        return poses[:, :-1], poses[:, -1]
