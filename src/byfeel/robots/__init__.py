"""Robot descriptions, their two models, and the fit that turns one into the other."""

from byfeel.robots.hand import MODELS, Hand, Servo, load_robot

__all__ = ["MODELS", "Hand", "Servo", "load_robot"]
