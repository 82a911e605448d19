"""Batched physics: a hand, its servos and one object, many times over."""

from byfeel.sim.physics import Physics, Variation
from byfeel.sim.scene import OBJECT, RATE_HZ, Scene
from byfeel.sim.servos import Servos
from byfeel.sim.world import World, advance_asked

__all__ = ["OBJECT", "RATE_HZ", "Physics", "Scene", "Servos", "Variation", "World", "advance_asked"]
