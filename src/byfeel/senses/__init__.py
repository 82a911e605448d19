"""What cheap hardware really reports."""

from byfeel.core.parameters import parameter
from byfeel.senses.angles import Joints, Motors
from byfeel.senses.camera import Camera
from byfeel.senses.current import Current
from byfeel.senses.names import NONE, SENSES, load_sense, load_senses, spell
from byfeel.senses.noise import Noise
from byfeel.senses.pose import Pose
from byfeel.senses.sense import Readings, Sense
from byfeel.senses.tracker import Tracker

__all__ = [
    "NONE",
    "SENSES",
    "Camera",
    "Current",
    "Joints",
    "Motors",
    "Noise",
    "Pose",
    "Readings",
    "Sense",
    "Tracker",
    "load_sense",
    "load_senses",
    "parameter",
    "spell",
]
