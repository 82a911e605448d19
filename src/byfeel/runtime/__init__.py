"""What runs beside the robot. It needs NumPy and ONNX Runtime, and nothing else."""

from byfeel.runtime.bundle import Manifest, Setup
from byfeel.runtime.policy import Policy, load

__all__ = ["Manifest", "Policy", "Setup", "load"]
