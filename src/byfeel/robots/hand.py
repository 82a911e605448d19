"""A hand: a folder with `robot.toml` and the fitted `lean.xml`."""

import hashlib
import importlib.util
import tomllib
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from byfeel.core.errors import ByfeelError, require_known
from byfeel.robots.mount import mount

MODELS = ("makers", "lean")
BUILTIN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class Servo:
    """What was measured on the real servos. Gains and torque limits come from the model."""

    delay: tuple[float, float]
    """From sending a target to the servo acting on it, s."""
    play: tuple[float, float]
    """Free travel to either side of the target, rad."""
    max_speed: float
    """rad/s."""
    encoder_steps: int
    """Per turn."""


@dataclass(frozen=True)
class Hand:
    name: str
    folder: Path
    makers_package: str
    makers_file: str
    palm: str
    """The body whose frame everything is given in."""
    held: dict[str, float]
    """Joints that the policy does not move, and their angles."""
    home: dict[str, float]
    """The driven joints, in the policy's order, and the open grasp that they start in."""
    gravity: tuple[float, float, float]
    """A unit vector."""
    seat: tuple[float, float, float]
    """The point on the hand that an object's underside rests on, m."""
    servo: Servo

    @property
    def joints(self) -> tuple[str, ...]:
        return tuple(self.home)

    def checksums(self) -> dict[str, str]:
        paths = sorted(self.folder.iterdir())
        return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}

    def spec(self, model: str) -> mujoco.MjSpec:
        """The hand alone, its palm's frame at the origin and its held joints welded."""
        require_known("model", model, MODELS)
        if model == "lean":
            return mujoco.MjSpec.from_file(str(self.folder / "lean.xml"))
        # Found without importing it, since that would load Gymnasium.
        package = importlib.util.find_spec(self.makers_package)
        if package is None or package.origin is None:
            raise ByfeelError(
                f"The makers' model of {self.name} comes from the package "
                f"{self.makers_package}. Install it, or use the lean model."
            )
        spec = mujoco.MjSpec.from_file(str(Path(package.origin).parent / self.makers_file))
        return mount(spec, self.palm, self.held)


def load_robot(name: str) -> Hand:
    require_known("robot", name, [path.parent.name for path in BUILTIN.glob("*/robot.toml")])
    folder = BUILTIN / name
    table = tomllib.loads((folder / "robot.toml").read_text(encoding="utf-8"))
    servo, gravity = table["servo"], np.array(table["gravity"])
    return Hand(
        name=name,
        folder=folder,
        makers_package=table["makers"]["package"],
        makers_file=table["makers"]["file"],
        palm=table["palm"],
        held=table["held"],
        home=table["home"],
        gravity=tuple((gravity / np.linalg.norm(gravity)).tolist()),
        seat=tuple(table["seat"]),
        servo=Servo(
            delay=tuple(servo["delay"]),
            play=tuple(np.radians(servo["play_degrees"]).tolist()),
            max_speed=servo["max_speed"],
            encoder_steps=servo["encoder_steps"],
        ),
    )
