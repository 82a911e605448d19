"""A user's own MuJoCo loop. It knows `byfeel.load` and the makers' scene, and no more of byfeel.

It differs from byfeel's scoring wherever it can: the wrist is held only by its soft servo, the
floor stays, delay is a queue, and play can be a real loose joint behind each servo.

`python tests/own_loop.py POLICY EPISODES SECONDS PLAY` prints the scores for docs/results.md.
"""

import collections
import importlib.util
import sys
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import byfeel


def build(policy, size, rng, play, loose):
    folder = Path(importlib.util.find_spec("orca_sim").origin).parent
    spec = mujoco.MjSpec.from_file(str(folder / "scene_right.xml"))
    cube = spec.worldbody.add_body(name="cube")
    cube.add_freejoint(name="cube")
    cube.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[size / 2] * 3, density=400)
    for name, gap in zip(policy.joints, play, strict=True) if loose else ():
        joint = spec.joint(name)
        joint.parent.add_joint(
            name=f"{name}/play",
            pos=joint.pos,
            axis=joint.axis,
            range=[-gap, gap],
            margin=0,
            armature=1e-4,
            damping=0.002,
            frictionloss=0,
            solref_limit=[0.004, 1],
        )
    model = spec.compile()
    model.geom_friction[:, 0] = rng.uniform(0.4, 0.85)
    return model


def episode(policy, size, side, seconds, rng, loose=False):
    """Returns RPM over the whole time, and whether the cube was kept."""
    setup, play = policy.setup, np.radians(rng.uniform(1.6, 3.3, len(policy.joints)))
    model = build(policy, size, rng, play, loose)
    data = mujoco.MjData(model)
    for name, angle in setup.start_pose.items():
        data.joint(name).qpos = data.actuator(f"{name}_actuator").ctrl = angle
    mujoco.mj_kinematics(model, data)
    palm = data.body(setup.palm)
    to_world = Rotation.from_quat(palm.xquat, scalar_first=True)
    up, place = -to_world.apply(setup.gravity), palm.xpos + to_world.apply(setup.object_pos)
    model.opt.gravity = -9.81 * up
    cube = data.joint("cube").qpos
    cube[:] = [*place, *palm.xquat]

    drives = [model.actuator(f"{name}_actuator").id for name in policy.joints]
    suffixes = ("", "/play") if loose else ("",)
    slots = [[model.joint(name + end).qposadr[0] for name in policy.joints] for end in suffixes]
    bias, step = rng.normal(0, 0.01, len(drives)), 2 * np.pi / 4096
    sent = data.ctrl[drives]
    on_the_way = collections.deque([sent] * round(rng.uniform(0.025, 0.042) / model.opt.timestep))
    rate, turned = side * policy.commands["spin_rate"][1], 0.0
    policy.reset()
    for _ in range(round(seconds * policy.rate_hz)):
        reading = np.round((data.qpos[slots].sum(0) + bias) / step) * step
        targets = policy.act(joint_pos=reading, spin_rate=rate)
        sent = targets if loose else sent.clip(targets - play, targets + play)
        before = Rotation.from_quat(cube[3:], scalar_first=True)
        for _ in range(round(1 / policy.rate_hz / model.opt.timestep)):
            on_the_way.append(sent)
            data.ctrl[drives] = on_the_way.popleft()
            mujoco.mj_step(model, data)
        if np.linalg.norm(cube[:3] - place) > 0.06 or data.warning.number.any():
            return turned / (2 * np.pi) * 60 / seconds, False
        after = Rotation.from_quat(cube[3:], scalar_first=True)
        turned += side * (after * before.inv()).as_rotvec() @ up
    return turned / (2 * np.pi) * 60 / seconds, True


def run(name, episodes, seconds, loose, seed=0):
    policy, rng = byfeel.load(name), np.random.default_rng(seed)
    cases = [((0.055, 0.065)[n // 2 % 2], (1, -1)[n % 2]) for n in range(episodes)]
    return np.array([episode(policy, *case, seconds, rng, loose) for case in cases]).T


if __name__ == "__main__":
    from byfeel import stats

    rpm, kept = run(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), sys.argv[4] == "joint")
    print(stats.mean(rpm).text(unit=" RPM"), end=", drop-free ")
    print(stats.share(int(kept.sum()), len(kept)).text(scale=100, unit="%"))
