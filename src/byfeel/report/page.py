"""Fill the report's template."""

import base64
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from byfeel.core.files import write_atomically
from byfeel.report import plots
from byfeel.runtime import Policy
from byfeel.score import Score
from byfeel.score.driver import problem_of
from byfeel.view.replay import SECONDS_EACH_WAY, replay_page


def write_report(
    path: Path, policy: Policy, scores: Mapping[str, Score], curves: Sequence[Mapping[str, Any]]
) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("byfeel.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["svg_uri"] = lambda svg: (
        f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    )
    templates.filters["degrees"] = math.degrees
    page = templates.get_template("report.html.jinja").render(
        manifest=policy.manifest,
        object=problem_of(policy).object,
        makers=scores["makers"],
        lines={model: score.lines() for model, score in scores.items()},
        curves=plots.learning_curves(curves),
        tracking=plots.tracking(scores),
        diverged=sum(row["diverged"] for row in curves),
        replay=replay_page(policy, scores["makers"].seed),
        replay_seconds=SECONDS_EACH_WAY,
        **_mounting(policy),
    )
    write_atomically(path, page)


def _mounting(policy: Policy) -> dict[str, float]:
    """The mounting as a person would set it: from palm-up, a slope along and across the fingers."""
    scene = problem_of(policy).scene("lean")
    model, normal, down = scene.model, scene.palm_normal, np.array(policy.setup.gravity)
    knuckles = model.body_pos[model.body_parentid == model.body(policy.setup.palm).id].mean(0)
    knuckles -= normal * (knuckles @ normal)
    along = np.sign(knuckles) * (np.abs(knuckles) == np.abs(knuckles).max())
    return {"pitch": math.asin(down @ along), "roll": math.asin(down @ np.cross(along, normal))}
