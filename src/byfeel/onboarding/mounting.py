"""Choose the seat, the home pose and the tilt at which a hand best turns a cube."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from byfeel.core.errors import require, require_known, require_within
from byfeel.core.progress import Progress, Watcher
from byfeel.objects import load_object
from byfeel.onboarding.cradle import find_cradle
from byfeel.onboarding.fingers import Fingers
from byfeel.onboarding.layout import Layout, on_palm
from byfeel.onboarding.overrides import Overrides
from byfeel.onboarding.trials import Trial, try_out
from byfeel.robots import MODELS, Hand
from byfeel.sim import Scene

ALONG, ACROSS = (0.01, -0.002, 0.022), (0.0, -0.008, 0.008)
"""Seats to try, from the first guess, m."""
PITCH, ROLL = (30, 23, 14), (0, -6, 6)
"""Tilts to try, fingers down and sideways, degrees."""
MOST_LIFT = 0.03
"""How far above the palm a cube may be seated to clear the fingers' roots, m."""
STEADY, USABLE = 0.9, 0.5
"""Shares of cubes at rest: enough to look no further, and too few to accept."""


@dataclass(frozen=True)
class Mounting:
    hand: Hand
    trials: dict[str, Trial]
    """By model."""

    @property
    def rests(self) -> float:
        return min(trial.rests for trial in self.trials.values())


def check_home(fingers: Fingers, home: dict[str, float]) -> None:
    for joint, angle in home.items():
        require_known("joint in [home]:", joint, fingers.joints)
        limits = fingers.limits[fingers.joints.index(joint)].tolist()
        require_within(f"`{joint}` in [home]", angle, *limits)


def find_mounting(
    hand: Hand, fingers: Fingers, layout: Layout, given: Overrides, watch: Watcher
) -> Mounting:
    """Seats are tried first, then tilts for the best two, then the best in the makers' model."""
    cube = load_object("cube")

    def seated(seat: np.ndarray, most_lift: float) -> Hand:
        side = max(cube.sizes)
        angles, seat = find_cradle(fingers, seat, layout.normal, side, given.home, most_lift)
        home = dict(zip(fingers.joints, angles.round(3).tolist(), strict=True)) | given.home
        return replace(hand, home=home, seat=tuple(seat.round(4).tolist()), gravity=tilts[0])

    def ranked(hands: list[Hand], count: int, seed: int, stage: str) -> list[Hand]:
        merits = []
        for candidate in hands if len(hands) > 1 else ():
            watch(Progress(stage, len(merits) / len(hands)))
            # A slope keeps small objects against the fingers, which a cube's trial cannot show.
            slope = 0.1 + np.linalg.norm(np.cross(candidate.gravity, layout.normal))
            merits.append(slope * try_out(Scene(candidate, cube, "lean"), count, seed).merit)
        return [hands[index] for index in np.argsort(-np.array(merits or [0]), kind="stable")]

    tilts = _tilts(layout, given)
    if given.seat is not None:
        hands = [seated(given.seat, 0)]
    else:
        places = [
            layout.centre + along * layout.along + across * layout.across
            for along, across in itertools.product(ALONG, ACROSS)
        ]
        hands = [seated(on_palm(fingers.palm, at, layout.normal), MOST_LIFT) for at in places]
    hands = ranked(hands, 48, 0, "Trying seats")[:2]
    hands = [replace(hand, gravity=tilt) for hand in hands for tilt in tilts]
    checked: list[Mounting] = []
    for candidate in ranked(hands, 64, 1, "Trying tilts")[:4]:
        watch(Progress("Checking in both models", len(checked) / 4))
        scenes = {model: Scene(candidate, cube, model) for model in MODELS}
        trials = {m: try_out(s, 64 if m == "lean" else 12, seed=2) for m, s in scenes.items()}
        checked.append(Mounting(candidate, trials))
        if checked[-1].rests >= STEADY:
            break
    best = max(checked, key=lambda mounting: mounting.rests)
    require(
        best.rests >= USABLE,
        f"A {max(cube.sizes) * 1000:.0f} mm cube does not stay in this hand: at best it rests "
        f"{best.rests:.0%} of the time, with `palm` {hand.palm}, `normal` "
        f"{np.round(hand.normal, 2).tolist()} and `seat` {list(best.hand.seat)}. Check these, "
        "`gravity` and [home]; a file given as --overrides sets them.",
    )
    return best


def _tilts(layout: Layout, given: Overrides) -> list[tuple[float, ...]]:
    """Directions of gravity, the likeliest first."""
    if given.gravity is not None:
        return [tuple(given.gravity.tolist())]
    angles = [(pitch, 0) for pitch in PITCH] + [(PITCH[0], roll) for roll in ROLL[1:]]
    tilts = []
    for pitch, roll in np.tan(np.radians(angles if layout.parallel else [(0, 0)])):
        down = pitch * layout.along + roll * layout.across - layout.normal
        tilts.append(tuple((down / np.linalg.norm(down)).tolist()))
    return tilts
