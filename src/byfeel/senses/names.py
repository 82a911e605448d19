"""The senses, by the names that users write."""

from collections.abc import Sequence

from byfeel.core.errors import require
from byfeel.core.parameters import build, name_of, spelling
from byfeel.senses.angles import Joints, Motors
from byfeel.senses.camera import Camera
from byfeel.senses.current import Current
from byfeel.senses.noise import Noise
from byfeel.senses.pose import Pose
from byfeel.senses.sense import Sense
from byfeel.senses.tracker import Tracker

NONE = "none"
SENSES: dict[str, type[Sense]] = {
    "joints": Joints,
    "motors": Motors,
    "current": Current,
    "pose": Pose,
    "tracker": Tracker,
    "camera": Camera,
    "noise": Noise,
    NONE: Sense,
}


def load_sense(text: str) -> Sense:
    return build("sense", text, SENSES)


def load_senses(texts: Sequence[str]) -> tuple[Sense, ...]:
    names, senses = list(map(name_of, texts)), tuple(map(load_sense, texts))
    require(len(set(names)) == len(names), "Give each sense once.")
    require(NONE not in names or len(names) == 1, f"Give {NONE} alone, or leave it out.")
    require(sum(x.sees_pose for x in senses) < 2, "Give only one sense of the object's pose.")
    return senses


def spell(sense: Sense) -> str:
    return spelling(sense, SENSES)
