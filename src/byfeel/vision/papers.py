"""An exam's pictures: from byfeel's own renderer, and from MuJoCo's, which training never sees."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from byfeel.core.errors import ByfeelError
from byfeel.objects import Solid
from byfeel.pictures.shots import Staging, Usual
from byfeel.pictures.studio import AUGMENTATIONS, Studio, to_bytes
from byfeel.splats import Splat
from byfeel.splats.rendering import pinhole
from byfeel.vision.exam import Picture
from byfeel.vision.stage_set import stage_set

SIDE, FOCAL = 320, 615.0
"""The middle of a 640 x 480 camera."""
OWN, NORMAL, HOSTILE, EMPTY = "own", "normal", "hostile", "empty"
FEWEST_PIXELS = 100
_BATCH = 8
_OPENCV_LENS = pinhole(FOCAL, (SIDE - 1, SIDE - 1))

Paper = Iterator[tuple[str, Picture]]
"""Each picture, after the name of its set."""


def opengl_fault() -> str | None:
    """Why MuJoCo cannot draw on this machine, if it cannot."""
    with tempfile.TemporaryDirectory() as folder, _photographer(folder, subprocess.PIPE) as process:
        said = process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
    mend = "On Debian or Ubuntu, install libosmesa6; or set MUJOCO_GL."
    fault = f"MuJoCo's renderer needs OpenGL. {mend} It said: {said:.200}"
    return fault if process.returncode else None


def _photographer(folder: str, errors: Any, *job: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("photographer.py")), *job]
    env = ({"MUJOCO_GL": "osmesa"} if sys.platform == "linux" else {}) | dict(os.environ)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=env, cwd=folder)


def own_pictures(splat: Splat, staging: Staging, count: int, key: int) -> Paper:
    """With every augmentation, whichever were trained on."""
    studio, lens = (
        Studio(splat, staging.solids, SIDE, AUGMENTATIONS, key),
        pinhole(FOCAL, (SIDE, SIDE)),
    )
    for first in range(0, count, _BATCH):
        rng = np.random.default_rng([key, first])
        shots = staging.usual(min(_BATCH, count - first), rng).shots
        layers = studio.layers(shots, lens, rng)
        images = to_bytes(studio.develop(layers, rng))
        for row, mask in enumerate(layers.visible > 0.5):
            if picture := _picture(first + row, images[row], mask, shots.pose[row]):
                yield OWN, picture


def mujoco_pictures(held: Solid, staging: Staging, count: int, key: int) -> Paper:
    """Each scene in normal light, in hostile light, and with the object taken away."""
    usual = staging.usual(count, np.random.default_rng(key))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        _write_job(Path(folder), held, staging, usual, key)
        with _photographer(folder, log, folder) as process:
            assert process.stdout
            for number, pose in enumerate(usual.shots.pose):
                frames = np.frombuffer(process.stdout.read(10 * SIDE * SIDE), np.uint8)
                if len(frames) < 10 * SIDE * SIDE:
                    log.seek(0)
                    raise ByfeelError(f"MuJoCo's renderer failed: {log.read().strip()[-300:]}")
                normal, hostile, empty = frames[SIDE * SIDE :].reshape(3, SIDE, SIDE, 3)
                if picture := _picture(number, normal, frames[: SIDE * SIDE] > 0, pose):
                    yield NORMAL, picture
                    yield HOSTILE, picture._replace(rgb=hostile)
                    yield EMPTY, picture._replace(rgb=empty, pose=None, mask=None)


def _write_job(folder: Path, held: Solid, staging: Staging, usual: Usual, key: int) -> None:
    model = stage_set(held, staging.scene, SIDE, FOCAL)
    mujoco.mj_saveModel(model, str(folder / "set.mjb"))
    places = {"pose": usual.shots.pose, "camera": usual.camera, "qpos": usual.qpos}
    np.savez(folder / "shots.npz", side=SIDE, radius=held.radius, key=key, **places)  # type: ignore


def _picture(number: int, rgb: np.ndarray, mask: np.ndarray, pose: np.ndarray) -> Picture | None:
    rows, columns = np.nonzero(mask := mask.reshape(SIDE, SIDE))
    if len(rows) < FEWEST_PIXELS:
        return None
    box = np.array([columns.min(), rows.min(), np.ptp(columns) + 2, np.ptp(rows) + 2], float)
    return Picture(str(number), rgb, _OPENCV_LENS, box, pose, mask)
