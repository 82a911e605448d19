"""Follow an object from frame to frame, and give its pose as a policy reads it."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from byfeel.core.errors import require
from byfeel.runtime.estimator import Estimator, Sighting, checked_lens
from byfeel.runtime.windows import box_round

PATIENCE = 10
"""The last pose stands until this many frames have had no sighting. A sighting forgives two."""
REACH = 2.5
"""An object this many radii from where it belongs has been dropped, or is another."""
_CORNERS = np.array(list(itertools.product((-1, 1), (-1, 1), (0,))))


class Track(NamedTuple):
    object_pos: np.ndarray
    object_quat: np.ndarray
    box: np.ndarray
    """Where to look next."""
    unseen: int


class Follower:
    def __init__(
        self,
        estimator: Estimator,
        intrinsics: ArrayLike,
        palm_to_camera: ArrayLike,
        object_pos: ArrayLike,
        stretch: ArrayLike = 1.0,
    ) -> None:
        """`palm_to_camera` is (4, 4), in metres. `object_pos` is where to look first, and again
        whenever the object is lost: `policy.setup.object_pos`. `stretch` is as for `look`."""
        camera, home = np.asarray(palm_to_camera, float), np.asarray(object_pos, float)
        require(
            camera.shape == (4, 4)
            and np.allclose(camera[:3, :3] @ camera[:3, :3].T, np.eye(3), atol=1e-2)
            and np.linalg.det(camera) > 0
            and np.allclose(camera[3], [0, 0, 0, 1]),
            "`palm_to_camera` must be a (4, 4) rotation and shift. Is it transposed?",
        )
        require(home.shape == (3,), "`object_pos` must be three numbers, in the palm's frame.")
        centre, radius = camera[:3] @ np.r_[home, 1], estimator.description.radius
        require(
            radius < centre[2] < 100 * radius,
            f"`palm_to_camera` puts the object {centre[2]:.3g} m ahead of the camera. Give it in "
            "metres, from the palm's frame to the camera's, with z ahead.",
        )
        self._estimator, self._lens, self._stretch = estimator, intrinsics, stretch
        self._centre, self._reach = centre, REACH * radius
        self._to_palm = np.linalg.inv(camera)
        self._home_box = box_round(centre + 0.9 * radius * _CORNERS, checked_lens(intrinsics))
        self.track = Track(home, np.array([1.0, 0, 0, 0]), self._home_box, PATIENCE)
        self.sighting: Sighting | None = None
        """In the last frame."""

    def read(self, rgb: ArrayLike) -> dict[str, np.ndarray] | None:
        """`object_pos` and `object_quat`, for `Policy.act`. None if the object has not been seen
        in the hand yet, or too seldom of late: hold the hand still then."""
        track = self.track
        seen = self.sighting = self._estimator.look(rgb, self._lens, track.box, self._stretch)
        if seen and np.linalg.norm(seen.centred_pose[:3, 3] - self._centre) < self._reach:
            unseen = max(0, min(track.unseen, PATIENCE) - 2)
            pose = self._to_palm @ seen.centred_pose
            track = Track(pose[:3, 3], _quaternion(pose[:3, :3]), np.array(seen.box), unseen)
        else:
            track = track._replace(box=self._home_box, unseen=track.unseen + 1)
        self.track = track
        reading = {"object_pos": track.object_pos, "object_quat": track.object_quat}
        return reading if track.unseen < PATIENCE else None


def _quaternion(turn: np.ndarray) -> np.ndarray:
    """wxyz: the longest row of 4 q q', which is sound at any angle."""
    trace, twist = np.trace(turn), (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    outer = np.block(
        [[1 + trace, twist], [twist[:, None], turn + turn.T + (1 - trace) * np.eye(3)]]
    )
    row = outer[outer.diagonal().argmax()]
    return row / np.linalg.norm(row)
