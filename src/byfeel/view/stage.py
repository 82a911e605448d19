"""The makers' meshes, the object and the policy's guess, as a viser scene with z up."""

import contextlib
import io
from collections.abc import Iterator

import mujoco
import numpy as np
import viser
from scipy.spatial.transform import Rotation

from byfeel.score.driver import Driver
from byfeel.sim import OBJECT

FACE_COLOURS = (
    *((230, 159, 0), (86, 180, 233), (0, 158, 115)),
    *((240, 228, 66), (0, 114, 178), (213, 94, 0)),
)
GUESS_COLOUR = (220, 30, 140)


@contextlib.contextmanager
def local_server(port: int = 0) -> Iterator[viser.ViserServer]:
    """On loopback, without the share button, and without viser's banners on standard output."""
    with contextlib.redirect_stdout(io.StringIO()):
        server = viser.ViserServer("127.0.0.1", port, label="byfeel", verbose=False)
    server.gui.configure_theme(show_share_button=False, show_logo=False)
    server.gui.main_panel.dock_right()
    try:
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


class Stage:
    """Shows the first of a driver's simulations."""

    def __init__(self, server: viser.ViserServer, driver: Driver) -> None:
        self._driver, scene, nodes = driver, driver.env.scene, server.scene
        self._model, self._data = scene.model, mujoco.MjData(scene.model)
        self.upright = Rotation.align_vectors([[0, 0, -1]], [scene.hand.gravity])[0]
        """From the palm's frame to the viewer's."""
        nodes.add_frame("/hand", show_axes=False, wxyz=self.upright.as_quat(scalar_first=True))
        # Shadows are too slow for a browser without a GPU.
        nodes.configure_default_lights(cast_shadow=False)
        mujoco.mj_kinematics(self._model, self._data)
        self._bodies = {
            body: nodes.add_frame(
                f"/hand/{body}",
                show_axes=False,
                position=self._data.xpos[body].copy(),
                wxyz=self._data.xquat[body].copy(),
            )
            for body in range(1, self._model.nbody)
        }
        visual = (self._model.geom_contype == 0) & (self._model.geom_conaffinity == 0)
        for geom in np.flatnonzero(visual & (self._model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)):
            self._add_mesh(nodes, int(geom))

        cube = f"/hand/{self._model.body(OBJECT).id}"
        self.faces = [
            nodes.add_box(
                f"{cube}/{face}",
                color=colour,
                dimensions=np.where(np.arange(3) == face % 3, 0.01, 1.0),
                opacity=0.65,
            )
            for face, colour in enumerate(FACE_COLOURS)
        ]
        self.guess = nodes.add_icosphere("/hand/guess", radius=0.007, color=GUESS_COLOUR)
        centre = self.upright.apply(scene.object_pos)
        server.initial_camera.look_at = centre - [0, 0, 0.02]
        server.initial_camera.position = centre + np.array([0.07, 0.065, 0.095])
        self.resize()

    def resize(self) -> None:
        """Fit the drawn object to the present episode's."""
        env = self._driver.env
        side = env.starts.size[env.world.episode[0] % len(env.starts.size)].item()
        for face, box in enumerate(self.faces):
            box.scale = side
            box.position = np.eye(3)[face % 3] * side * (0.495 if face < 3 else -0.495)

    def update(self) -> None:
        self._data.qpos[:] = self._driver.env.physics.qpos[0].numpy()
        mujoco.mj_kinematics(self._model, self._data)
        for body, frame in self._bodies.items():
            frame.position, frame.wxyz = self._data.xpos[body].copy(), self._data.xquat[body].copy()
        self.guess.position = self._driver.guess[0].numpy()

    def _add_mesh(self, nodes: viser.SceneApi, index: int) -> None:
        model, geom = self._model, self._model.geom(index)
        mesh = model.mesh(geom.dataid[0])
        rgba = geom.rgba if geom.matid[0] < 0 else model.mat_rgba[geom.matid[0]]
        nodes.add_mesh_simple(
            f"/hand/{geom.bodyid[0]}/{index}",
            vertices=model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]],
            faces=model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]],
            color=tuple((rgba[:3] * 220).astype(int).tolist()),
            flat_shading=True,
            cast_shadow=False,
            receive_shadow=False,
            position=geom.pos,
            wxyz=geom.quat,
        )
