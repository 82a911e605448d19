"""Add a hand: store its makers' model, fit the lean one, mount it and draw it."""

import statistics
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from byfeel.core import home
from byfeel.core.errors import require
from byfeel.core.files import user_path
from byfeel.core.progress import Progress, Watcher, unwatched
from byfeel.core.recipe import AUTO
from byfeel.core.tables import Table
from byfeel.objects import load_object
from byfeel.onboarding.fingers import Fingers
from byfeel.onboarding.layout import Layout, find_layout
from byfeel.onboarding.makers import write_makers
from byfeel.onboarding.mounting import STEADY, Mounting, check_home, find_mounting
from byfeel.onboarding.notes import Notes
from byfeel.onboarding.overrides import DEFAULT_SERVO, Overrides, read_overrides
from byfeel.onboarding.picture import draw_hand
from byfeel.onboarding.result import PICTURE, AddedRobot
from byfeel.onboarding.source import Source, loading, noting_warnings, read_source
from byfeel.robots import Hand, description, load_robot
from byfeel.robots.fit import Tolerance, fit_lean
from byfeel.robots.hand import builtin_robots, read_robot
from byfeel.robots.surface import solid_geoms
from byfeel.sim import Scene

POOR_FIT = 0.003
"""RMS, m."""
MANY_DROPS = 0.9
URDF_SPEED = (1.0, 30.0)
"""Velocity limits that are taken at their word, rad/s."""
_HEADER = """\
# Written by `byfeel robot add`. Angles are in radians; vectors are in the palm's frame, in metres.
# `normal`, `gravity`, `seat`, [servo] and the angles in [home] can be edited here. To change
# anything else, add the hand again with --overrides.
"""


def add_robot(
    file: str | Path, name: str, overrides: str | Path | None = None, watch: Watcher = unwatched
) -> AddedRobot:
    """Add the hand in an MJCF or URDF `file` under `name`. `overrides` is a TOML file."""
    given = Overrides() if overrides is None else read_overrides(user_path(overrides))
    notes = Notes()
    with home.adding("robot", name, [*builtin_robots(), AUTO]) as folder:
        watch(Progress("Reading the model", 0))
        with noting_warnings(notes):
            source = read_source(user_path(file))
            palm, held = write_makers(source, folder, given, notes)
        figures = _servo_figures(source, held, given, notes)
        servo = description.read_servo(Table(figures, description.SERVO_KEYS))
        unset = (0.0, 0.0, 0.0)
        makers = {"file": description.MAKERS_FILE}
        hand = Hand(name, folder, makers, palm, held, {}, unset, unset, unset, servo)

        watch(Progress("Fitting the lean model", 0))
        with loading(source.file):
            layout, errors = _write_lean(hand, given)
        model = hand.spec("lean").compile()
        fingers = Fingers(model, np.ones(model.ngeom, dtype=bool))
        hand = replace(hand, normal=tuple(layout.normal.tolist()))
        mounting = find_mounting(hand, fingers, layout, given, watch)

        watch(Progress("Drawing", 0))
        _write_description(mounting.hand, figures)
        hand, cube = read_robot(folder), load_object("cube")
        settled = {m: (Scene(hand, cube, m), trial.settled) for m, trial in mounting.trials.items()}
        draw_hand(folder / PICTURE, settled, layout.along)
        _review(mounting, fingers, errors, given, notes)
        hinges = [model.joint(index).name for index in np.flatnonzero(fingers.linkage.moved)]
    coupled = [hinge for hinge in hinges if hinge not in hand.home]
    return AddedRobot(load_robot(name), fingers.names, coupled, errors, mounting.trials, notes)


def _servo_figures(
    source: Source, held: dict[str, float], given: Overrides, notes: Notes
) -> dict[str, Any]:
    joints = {joint.name for joint in source.spec.joints} - held.keys()
    speeds = [speed for joint, speed in source.speeds.items() if joint in joints]
    speeds = [speed for speed in speeds if URDF_SPEED[0] <= speed <= URDF_SPEED[1]]
    known = ({"max_speed": statistics.median(speeds)} if speeds else {}) | given.servo
    notes.guessed += [f"servo.{key}" for key in DEFAULT_SERVO if key not in known]
    return DEFAULT_SERVO | known


def _write_lean(hand: Hand, given: Overrides) -> tuple[Layout, dict[str, float]]:
    """Only the fixed parts near the seat are kept, so the seat is guessed first."""
    spec = hand.spec("makers")
    model = spec.compile()
    fingers = Fingers(model, solid_geoms(model))
    check_home(fingers, given.home)
    layout = find_layout(fingers, given.normal)
    require(
        bool(given.gravity is None or given.gravity @ layout.normal < -0.5),
        f"`gravity` must point into the palm, whose `normal` is {layout.normal.round(2).tolist()}.",
    )
    seat = layout.centre if given.seat is None else given.seat
    fit = fit_lean(spec, Tolerance(reach=0.07, centre=tuple(seat), split=0.002, speck=0.003))
    (hand.folder / description.LEAN_FILE).write_text(fit.spec.to_xml(), encoding="utf-8")
    return layout, fit.errors


def _write_description(hand: Hand, servo: dict[str, Any]) -> None:
    values = {
        "version": description.VERSION,
        "palm": hand.palm,
        "normal": np.round(hand.normal, 4).tolist(),
        "gravity": np.round(hand.gravity, 4).tolist(),
        "seat": hand.seat,
        "makers": hand.makers,
        "servo": servo,
        "held": hand.held,
        "home": hand.home,
        "checksums": description.seal(hand.folder, hand.palm, hand.held),
    }
    (hand.folder / "robot.toml").write_text(_HEADER + tomli_w.dumps(values), encoding="utf-8")


def _review(
    mounting: Mounting, fingers: Fingers, errors: dict[str, float], given: Overrides, notes: Notes
) -> None:
    """Note what was guessed, and what may keep the hand from learning."""
    hand, trials = mounting.hand, mounting.trials
    open_keys = {key: getattr(given, key) is None for key in ("palm", "normal", "gravity", "seat")}
    open_keys |= {"held": hand.held != given.held, "home": hand.home != given.home}
    notes.guessed[:0] = [key for key, guessed in open_keys.items() if guessed]
    notes.warn(
        f"The lean shape is over {POOR_FIT * 1000:g} mm off",
        [link for link, error in errors.items() if error > POOR_FIT],
    )
    touching = fingers.model.body_weldid[trials["lean"].touched[: fingers.model.nbody]]
    chains = zip(fingers.names, fingers.chains, strict=True)
    notes.warn(
        "These fingers never reached the cube; try another `seat` or [home]",
        [name for name, chain in chains if not np.isin(chain, touching).any()],
    )
    notes.warn(
        "The cube does not always stay at rest; try another `seat` or `gravity`. Model",
        [model for model, trial in trials.items() if trial.rests < STEADY],
    )
    notes.warn(
        "Random moves drop nearly every cube, so learning may be slow. Model",
        [model for model, trial in trials.items() if trial.dropped > MANY_DROPS],
    )
