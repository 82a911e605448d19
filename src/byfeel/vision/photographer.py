"""Draw a `stage_set` with MuJoCo's OpenGL renderer, and write the pictures to standard output.

It has a process of its own, since software OpenGL and torch each bring an LLVM, and the two clash.
"""

import colorsys
import sys
from pathlib import Path

import mujoco
import numpy as np

_AWAY = np.array([0, 0, -10.0])


class Shoot:
    """Places are in the camera's frame."""

    def __init__(self, model: mujoco.MjModel, radius: float) -> None:
        self.model, self.data, self._radius = model, mujoco.MjData(model), radius
        self.to_world = np.eye(4)
        names = [model.geom(index).name for index in range(model.ngeom)]
        self._clutter = [name for name in names if name.startswith("set/clutter")]
        self._finishes = [x for x in range(model.nmat) if "set/finish" in model.mat(x).name]

    def put(self, name: str, place: np.ndarray, turn: np.ndarray) -> None:
        slot, world = self.model.body(name).mocapid[0], self.to_world
        self.data.mocap_pos[slot] = world[:3, :3] @ place + world[:3, 3]
        mujoco.mju_mat2Quat(self.data.mocap_quat[slot], (world[:3, :3] @ turn).ravel())

    def dress(self, centre: np.ndarray, rng: np.random.Generator) -> None:
        """With a hand, clutter lies beyond the object. Without, some may hide it."""
        model, radius = self.model, self._radius
        self.put("set/camera", np.zeros(3), np.eye(3))
        facing = _turn(np.array([0, 1, 0, 0]) + rng.normal(0, [0.1, 0, 1, 0.1]))
        self.put("set/table", centre + np.array([0, 0, 0.1 + 3 * radius]), facing)
        model.geom("set/table").matid = rng.choice(self._finishes)
        for name in self._clutter:
            way = rng.normal(size=3)
            way *= rng.uniform(1.4, 2.6) * radius / np.linalg.norm(way)
            way[2] = 0.1 + radius if model.nq else way[2]
            self.put(name, centre + way, _turn(rng.normal(size=4)))
            geom = model.geom(name)
            geom.size, geom.rgba = radius * rng.uniform(0.15, 0.6, 3), [*rng.random(3), 1]
            geom.matid = rng.choice(self._finishes) if rng.random() < 0.4 else -1

    def light(self, hostile: bool, rng: np.random.Generator) -> None:
        def colour(low: float, high: float) -> np.ndarray:
            vivid = rng.uniform(0.6, 1.0) if hostile else rng.uniform(0, 0.15)
            return np.array(colorsys.hsv_to_rgb(rng.random(), vivid, 1)) * rng.uniform(low, high)

        model, headlight = self.model, self.model.vis.headlight
        headlight.diffuse = headlight.specular = np.zeros(3)
        headlight.ambient = colour(0.05, 0.25) if hostile else colour(0.25, 0.45)
        for lamp in range(model.nlight):
            way = np.r_[rng.normal(0, 0.8, 2), 1]
            way /= np.linalg.norm(way)
            model.light_dir[lamp], model.light_pos[lamp] = way, [0, 0, 0.4] - 0.6 * way
            shine = colour(0.2, 0.9) if hostile else colour(0.25, 0.55)
            model.light_diffuse[lamp] = model.light_specular[lamp] = shine

    def take(self, renderer: mujoco.Renderer) -> np.ndarray:
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        renderer.update_scene(self.data, "set/camera")
        return renderer.render()


def _turn(quat: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat / np.linalg.norm(quat))
    return matrix.reshape(3, 3)


def main(folder: Path) -> None:
    model, job = (
        mujoco.MjModel.from_binary_path(str(folder / "set.mjb")),
        np.load(folder / "shots.npz"),
    )
    shoot, side = Shoot(model, float(job["radius"])), int(job["side"])
    held = [model.geom("set/object").id, mujoco.mjtObj.mjOBJ_GEOM.value]
    with mujoco.Renderer(model, side, side) as renderer:
        shots = zip(job["pose"], job["camera"], job["qpos"], strict=True)
        for number, (pose, camera, qpos) in enumerate(shots):
            rng = np.random.default_rng([int(job["key"]), number])
            shoot.to_world, shoot.data.qpos = np.linalg.inv(camera), qpos[: model.nq]
            shoot.dress(pose[:3, 3], rng)
            shoot.put("set/object", pose[:3, 3], pose[:3, :3])
            renderer.enable_segmentation_rendering()
            frames = [(shoot.take(renderer) == held).all(2)]
            renderer.disable_segmentation_rendering()
            for hostile in (False, True):
                shoot.light(hostile, rng)
                frames.append(shoot.take(renderer))
            shoot.put("set/object", _AWAY, np.eye(3))
            shoot.light(False, rng)
            frames.append(shoot.take(renderer))
            sys.stdout.buffer.write(b"".join(frame.tobytes() for frame in frames))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    else:
        # Only to see whether it can draw at all.
        mujoco.Renderer(mujoco.MjSpec().compile(), 8, 8).close()
