"""A MuJoCo model only for drawing: the hand's own meshes, the object's, clutter and a table."""

from typing import Any

import mujoco
import numpy as np
from PIL import Image

from byfeel.objects import Solid
from byfeel.sim import Scene

CLUTTER, LAMPS, FINISHES = 8, 2, 12
_SHAPE = mujoco.mjtGeom
_PRIMITIVES = (_SHAPE.mjGEOM_BOX, _SHAPE.mjGEOM_ELLIPSOID, _SHAPE.mjGEOM_CYLINDER)


def stage_set(held: Solid, scene: Scene | None, side: int, focal: float) -> mujoco.MjModel:
    """`photographer.py` finds its parts by name, and moves them."""
    spec = scene.hand.spec(scene.fidelity) if scene else mujoco.MjSpec()
    for light in list(spec.lights):
        spec.delete(light)
    spec.compiler.discardvisual, spec.compiler.fusestatic = False, False
    spec.stat.extent, spec.stat.center = 1.0, np.zeros(3)
    spec.visual.global_.offwidth = spec.visual.global_.offheight = side
    spec.visual.quality.shadowsize, spec.visual.map.shadowclip = 1024, 0.3
    rng = np.random.default_rng(0)
    for number in range(FINISHES):
        cells = 2 ** rng.integers(1, 7)
        pixels = rng.random(3) * 0.8 + rng.random((cells, cells, 1 + number % 2 * 2)) * rng.random()
        image = Image.fromarray((200 * pixels).clip(0, 255).astype(np.uint8))
        blend = Image.Resampling.NEAREST if number % 3 else Image.Resampling.BICUBIC
        _add_material(spec, f"set/finish{number}", np.asarray(image.resize((128, 128), blend)))

    def add(name: str, **geom: Any) -> mujoco.MjsBody:
        body = spec.worldbody.add_body(name=f"set/{name}", mocap=True)
        body.add_geom(name=body.name, contype=0, conaffinity=0, group=0, **geom)
        return body

    add("table", type=_SHAPE.mjGEOM_PLANE, size=[0.7, 0.7, 0.1])
    for number in range(CLUTTER):
        add(f"clutter{number}", type=_PRIMITIVES[number % 3], size=[0.01] * 3)
    _add_looks(spec, held)
    add(
        "object",
        type=_SHAPE.mjGEOM_MESH,
        meshname="set/object",
        material="set/object",
        rgba=[1] * 4,
    )
    rig = spec.worldbody.add_body(name="set/camera", mocap=True)
    rig.add_camera(
        name=rig.name, quat=[0, 1, 0, 0], fovy=np.degrees(2 * np.arctan(side / 2 / focal))
    )
    for number in range(LAMPS):
        rig.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, castshadow=number == 0)
    return spec.compile()


def _add_looks(spec: mujoco.MjSpec, held: Solid) -> None:
    mesh = held.appearance()
    visual: Any = mesh.visual
    if visual.kind == "texture":
        pixels = np.asarray(visual.material.baseColorTexture.convert("RGB"))
        uv = visual.uv[mesh.faces] * [1, -1] + [0, 1]
    else:
        pixels, uv = _atlas(visual.vertex_colors[mesh.faces, :3])
    _add_material(spec, "set/object", pixels)
    spec.add_mesh(
        name="set/object",
        uservert=np.ravel(mesh.vertices),
        scale=np.ones(3),
        userface=np.ravel(mesh.faces),
        usertexcoord=uv.ravel(),
        userfacetexcoord=np.arange(mesh.faces.size),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )


def _atlas(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """MuJoCo has no vertex colours, so each face's (3, 3) get 2 x 2 texels of a picture."""
    across = int(np.ceil(np.sqrt(len(colours))))
    tiles = np.zeros((across**2, 4, 3))
    tiles[: len(colours)] = np.concatenate([colours, colours[:, 1:].mean(1, keepdims=True)], 1)
    pixels = tiles.reshape(across, across, 2, 2, 3).swapaxes(1, 2).reshape(2 * across, -1, 3)
    corners = 2 * np.stack(np.divmod(np.arange(len(colours)), across)[::-1], 1)
    uv = corners[:, None] + np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]])
    return pixels.astype(np.uint8), uv / (2 * across)


def _add_material(spec: mujoco.MjSpec, name: str, pixels: np.ndarray) -> None:
    height, width, _ = pixels.shape
    flat = mujoco.mjtTexture.mjTEXTURE_2D
    texture = spec.add_texture(name=name, type=flat, width=width, height=height, nchannel=3)
    texture.data = pixels.tobytes()
    material = spec.add_material(name=name, specular=0.3, shininess=0.4)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB.value] = name
