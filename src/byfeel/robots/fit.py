"""Turn any mounted MJCF hand into a lean model: the same links and servos, cheap colliders.

`python -m byfeel.robots.fit NAME` refits a built-in hand and prints each link's error.
"""

import itertools
import sys
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from byfeel.robots import shapes
from byfeel.robots.hand import load_robot
from byfeel.robots.linkage import Linkage, driven_names
from byfeel.robots.mechanism import copy_mechanism, link_name
from byfeel.robots.shapes import Box, Capsules, Hull
from byfeel.robots.surface import STAND_IN, convex_pieces, solid_geoms

_SHAPE = mujoco.mjtGeom
Shape = Box | Capsules | Hull
STIFF_FRICTION = 10.0
"""A hand whose `impratio` is above this flings objects that would slip in a plain lean model."""


@dataclass(frozen=True)
class Fit:
    spec: mujoco.MjSpec
    errors: dict[str, float]
    """Per link, the RMS distance from the makers' collision surface to the lean one, m."""


@dataclass(frozen=True)
class Tolerance:
    two_capsules: float = 0.0011
    """A link that one capsule misses by more than this gets two, if they are clearly better."""
    box: float = 0.0012
    """A link that capsules miss by more than this gets a box, if that is clearly better."""
    hull: float = 0.0015
    """A link that is still missed by more than this gets a hull. So does a fixed body, unless a
    box is within `box` of it."""
    reach: float = 0.06
    """Fixed parts farther than this from `centre` are left out."""
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    """In the palm's frame."""
    split: float = np.inf
    """A fixed body that one shape misses by more than this gets up to three, if clearly better."""
    speck: float = 0.0
    """Pieces no longer than this are left out."""


def fit_lean(source: mujoco.MjSpec, tolerance: Tolerance | None = None) -> Fit:
    """`source` has its palm at the origin (see `mount`), and only hinge or slide joints."""
    tolerance = tolerance or Tolerance()
    model = source.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    lean, errors = copy_mechanism(model), {}
    lean.modelname = f"{source.modelname} (lean)"
    if model.opt.impratio > STIFF_FRICTION:
        lean.option.impratio = STIFF_FRICTION
    for index in range(1, model.nbody):
        body = lean.body(link_name(model, index))
        pieces = convex_pieces(model, solid_geoms(model) & (model.geom_bodyid == index))
        pieces = [p for p in pieces if np.ptp(p.vertices, axis=0).max() > tolerance.speck]
        fixed = model.body_weldid[index] == 0
        if fixed:
            centre = data.xmat[index].reshape(3, 3).T @ (tolerance.centre - data.xpos[index])
            pieces = [p for p in pieces if p.distance(centre[None])[0] < tolerance.reach]
        if pieces:
            surface = shapes.surface_points(pieces)
            fitted = (_fit_fixed if fixed else _fit_moving)(pieces, surface, tolerance)
            errors[body.name] = _error(fitted, surface)
            for shape in fitted:
                _add_collider(lean, body, shape)
            if not fixed and isinstance(fitted[0], Hull):
                _add_collider(lean, body, _best_capsules(surface, tolerance), STAND_IN)
    _add_self_contacts(model, lean)
    return Fit(lean, errors)


def _error(fitted: list[Shape], surface: np.ndarray) -> float:
    distance = np.min([shape.distance(surface) for shape in fitted], axis=0)
    return float(np.sqrt(np.mean(distance**2)))


def _hull(pieces: list[Hull]) -> Hull:
    return shapes.fit_hull(pieces, tolerance=0.0005, max_vertices=32)


def _fit_moving(pieces: list[Hull], surface: np.ndarray, limit: Tolerance) -> list[Shape]:
    box = shapes.fit_box(surface)
    if shapes.rms_error(box, surface) < 1e-5:
        return [box]
    capsules = _best_capsules(surface, limit)
    error = shapes.rms_error(capsules, surface)
    if error > limit.box and shapes.rms_error(box, surface) < min(0.7 * error, limit.hull):
        return [box]
    return [capsules if error <= limit.hull else _hull(pieces)]


def _fit_fixed(pieces: list[Hull], surface: np.ndarray, limit: Tolerance) -> list[Shape]:
    def one(group: list[Hull], points: np.ndarray) -> Shape:
        box = shapes.fit_box(points)
        return box if shapes.rms_error(box, points) < limit.box else _hull(group)

    best = [one(pieces, surface)]
    for count in range(2, min(len(pieces), 3) + 1):
        if _error(best, surface) > limit.split:
            groups = shapes.group_pieces(pieces, count)
            several = [one(group, shapes.surface_points(group)) for group in groups]
            best = several if _error(several, surface) < 0.7 * _error(best, surface) else best
    return best


def _add_collider(lean: mujoco.MjSpec, body: mujoco.MjsBody, shape: Shape, mark: str = "") -> None:
    """The geoms collide only through explicit pairs."""

    def add(**fields: Any) -> None:
        name = f"{body.name}/{len(body.geoms)}{mark}"
        body.add_geom(name=name, contype=0, conaffinity=0, **fields)

    match shape:
        case Box(centre, turn, half):
            quat = turn.as_quat(scalar_first=True).round(4)
            add(type=_SHAPE.mjGEOM_BOX, pos=centre.round(5), quat=quat, size=half.round(5))
        case Capsules(ends, radii):
            for pair, radius in zip(ends.round(5), radii.round(5), strict=True):
                if np.array_equal(*pair):
                    add(type=_SHAPE.mjGEOM_SPHERE, pos=pair[0], size=[radius, 0, 0])
                elif radius > 0:
                    add(type=_SHAPE.mjGEOM_CAPSULE, fromto=pair.ravel(), size=[radius, 0, 0])
        case Hull(vertices):
            name = f"{body.name}/{len(body.geoms)}" if body.geoms else body.name
            lean.add_mesh(name=name, uservert=vertices.round(5).ravel())
            add(type=_SHAPE.mjGEOM_MESH, meshname=name)


def _best_capsules(surface: np.ndarray, limit: Tolerance) -> Capsules:
    one = shapes.fit_capsules(surface, 1)
    if shapes.rms_error(one, surface) <= limit.two_capsules:
        return one
    two = shapes.fit_capsules(surface, 2)
    return two if shapes.rms_error(two, surface) < 0.7 * shapes.rms_error(one, surface) else one


def meeting_shares(model: mujoco.MjModel, poses: int) -> np.ndarray:
    """(bodies, bodies), upper triangle: the share of random poses in which two bodies touch."""
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    spans = np.where(model.jnt_limited[:, None], model.jnt_range, model.qpos0[:, None])
    meetings = np.zeros((model.nbody, model.nbody))
    linkage = Linkage(model, driven_names(model))
    for qpos in linkage.couple(rng.uniform(spans[:, 0], spans[:, 1], (poses, model.nq))):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        touching = np.sort(model.geom_bodyid[data.contact.geom], axis=1)
        meetings[touching[:, 0], touching[:, 1]] += 1
    return meetings / poses


def _add_self_contacts(source: mujoco.MjModel, lean: mujoco.MjSpec) -> None:
    """Pair the links that often meet in the makers' model.

    A fixed list spares the broad phase, and leaves out links that overlap only as fitted.
    """
    shares = meeting_shares(source, 4000)
    for first, second in np.argwhere(shares > 0.01).tolist():
        links = [lean.body(link_name(source, body)).geoms for body in (first, second)]
        links = [[x for x in geoms if x.name.endswith(STAND_IN)] or geoms for geoms in links]
        for one, other in itertools.product(*links):
            lean.add_pair(geomname1=one.name, geomname2=other.name, condim=1)
    model = lean.compile()
    spurious = meeting_shares(model, 1000) > shares + 0.15
    for pair in list(lean.pairs):
        bodies = sorted(model.geom(name).bodyid[0] for name in (pair.geomname1, pair.geomname2))
        if spurious[*bodies]:
            lean.delete(pair)
    paired = {name for pair in lean.pairs for name in (pair.geomname1, pair.geomname2)}
    for geom in list(lean.geoms):
        if geom.name.endswith(STAND_IN) and geom.name not in paired:
            lean.delete(geom)


if __name__ == "__main__":
    hand = load_robot(sys.argv[1])
    fit = fit_lean(hand.spec("makers"))
    (hand.folder / "lean.xml").write_text(fit.spec.to_xml(), encoding="utf-8")
    for link, rms in fit.errors.items():
        print(f"{link:24} {len(fit.spec.body(link).geoms)} geom(s)  {rms * 1000:.2f} mm")
