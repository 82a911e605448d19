"""Fix any MJCF hand in space, so that its palm's frame is the world's."""

from collections.abc import Mapping

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation


def mount(spec: mujoco.MjSpec, palm: str, held: Mapping[str, float]) -> mujoco.MjSpec:
    """Edit `spec`: weld the `held` joints at their angles, and drop the floor and keyframes."""
    model = spec.compile()
    data = mujoco.MjData(model)
    for name, angle in held.items():
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)

    root = model.body(palm).rootid[0]
    welded = {int(model.joint(name).bodyid[0]) for name in held}
    bodies = list(spec.bodies)
    for index in sorted(welded | {root}):
        parent = model.body(palm).id if index == root else model.body_parentid[index]
        to_parent = data.xmat[parent].reshape(3, 3).T
        pos = to_parent @ (data.xpos[index] - data.xpos[parent])
        turn = Rotation.from_matrix(to_parent @ data.xmat[index].reshape(3, 3))
        _set_pose(bodies[index], pos, turn)

    # MuJoCo lets a body collide with its parent once that parent is fixed to the world.
    excluded = {frozenset((pair.bodyname1, pair.bodyname2)) for pair in spec.excludes}
    for child in spec.body(palm).bodies:
        if child.name and frozenset((palm, child.name)) not in excluded:
            spec.add_exclude(bodyname1=palm, bodyname2=child.name)

    drives = [actuator for actuator in spec.actuators if actuator.target in held]
    joints = [spec.joint(name) for name in held]
    for element in [*spec.keys, *spec.worldbody.geoms, *drives, *joints]:
        spec.delete(element)
    return spec


def _set_pose(body: mujoco.MjsBody, pos: np.ndarray, turn: Rotation) -> None:
    """Set a body's pose relative to its parent body, whatever frame it is written in."""
    body.set_frame(body.parent.add_frame())
    body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    body.pos, body.quat = pos, turn.as_quat(scalar_first=True)
