"""From the exams of a study's estimators to its verdicts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from byfeel.core import files
from byfeel.core.errors import printable
from byfeel.report.forest import forest
from byfeel.report.html import write_html
from byfeel.runs.sight import MARKS
from byfeel.runtime.estimator import VERSION, load_estimator
from byfeel.stats import Estimate
from byfeel.stats.replicates import Gain, rule
from byfeel.studies import words
from byfeel.studies.results import Comparison, Failure, spread
from byfeel.studies.sight import PHOTOS, SightJob, SightPlan
from byfeel.vision.exam import Row, mark
from byfeel.vision.sight import TITLES

LABELS = {name: f"{title}: within 10 mm and 10 degrees" for name, title in TITLES.items()} | {
    PHOTOS: "Photographs: within 10 degrees"
}
Marks = dict[str, list[dict[str, list[Row]]]]
"""By arm, then seed, then set of pictures."""


@dataclass(frozen=True)
class SightResults:
    title: str
    metric: str
    margin: float
    seeds: list[int]
    look: int
    folder: str
    arms: dict[str, dict[str, Estimate]]
    """By arm and set of pictures. Intervals are over seeds."""
    comparisons: list[Comparison]
    failures: list[Failure]

    def summary(self) -> dict[str, Any]:
        return spread(asdict(self))

    def method(self) -> str:
        return (
            f"{len(self.seeds)} training seeds, each with pictures that its arms share. Judged by "
            f"this share, with a margin of {100 * self.margin:g} points. {LABELS[self.metric]}. "
            f"Intervals are 95%, over seeds; verdicts allow for all {len(self.comparisons)} "
            f"comparisons, and this is look {self.look}. Only photographs are not simulated."
        )

    def arm_rows(self) -> list[words.Row]:
        sets = [x for x in LABELS if any(x in figures for figures in self.arms.values())]
        return [
            {"Arm": name}
            | {LABELS[x]: own[x].text(0, 100, "%") if x in own else words.NO_RESULT for x in sets}
            for name, own in self.arms.items()
        ]

    def comparison_rows(self) -> list[words.Row]:
        return words.compared(self.comparisons, lambda gain: gain.text(1, 100, " points"))

    def text(self) -> str:
        lines = [self.title, self.method(), ""]
        for row in self.arm_rows():
            lines += [row.pop("Arm"), *(f"  {label}  {text}" for label, text in row.items())]
        lines += ["", *words.verdict_lines(self.comparison_rows())]
        return "\n".join(map(printable, lines + words.closing_lines(self.failures, self.folder)))


def marks_of(plan: SightPlan, root: Path) -> Marks:
    """An arm is left out until every seed has finished."""

    def read(job: SightJob) -> dict[str, list[Row]]:
        rows = files.read_document(root / job.folder / MARKS, "marks", VERSION)["rows"]
        if plan.photos:
            estimator = load_estimator(root / job.folder)
            rows[PHOTOS] = [mark(estimator, x)[0] for x in plan.photos.pictures(estimator)]
        return rows

    whole = {name: jobs for name, jobs in plan.arms.items() if all(x.trained(root) for x in jobs)}
    return {name: list(map(read, jobs)) for name, jobs in whole.items()}


def conclude(
    plan: SightPlan, marks: Marks, errors: Mapping[Any, str], look: int, root: Path
) -> SightResults:
    def passed(arm: str, name: str) -> np.ndarray | None:
        """(seeds, pictures). A seed may have lost a few in which the object was wholly hidden."""
        if arm not in marks or not all(name in seed for seed in marks[arm]):
            return None
        key, count = (
            "within_10_degrees" if name == PHOTOS else "success",
            min(len(x[name]) for x in marks[arm]),
        )
        return np.array([[row[key] for row in seed[name][:count]] for seed in marks[arm]], float)

    def gain(arm: str, against: str) -> Gain | None:
        ours, theirs = passed(arm, plan.metric), passed(against, plan.metric)
        return None if ours is None or theirs is None else Gain.of(ours - theirs, binary=True)

    arms = {
        arm: {
            name: Gain.of(values, binary=True).estimate().within(0, 1)
            for name in LABELS
            if (values := passed(arm, name)) is not None
        }
        for arm in plan.arms
    }
    rulings = rule([gain(x.arm, x.against) for x in plan.contrasts], plan.margin, look)
    failures = [Failure(job.folder.as_posix(), error) for job, error in errors.items()]
    failures += [
        Failure(
            plan.arms[arm][0].folder.parent.as_posix(), "A node had no OpenGL. Delete its reports."
        )
        for arm in marks
        if plan.metric not in arms[arm]
    ]
    return SightResults(
        *(plan.title, plan.metric, plan.margin, plan.seeds, look, str(root), arms),
        [Comparison(x.arm, x.against, y) for x, y in zip(plan.contrasts, rulings, strict=True)],
        failures,
    )


def trials(plan: SightPlan, marks: Marks) -> list[Row]:
    return [
        {"arm": arm, "seed": seed, "comparison": name, **row}
        for arm, seeds in marks.items()
        for seed, sets in zip(plan.seeds, seeds, strict=True)
        for name, rows in sets.items()
        for row in rows
    ]


def write_page(path: Path, results: SightResults) -> None:
    rows = [
        (f"{x.arm} against {x.against}", x.ruling, words.word(x.ruling))
        for x in results.comparisons
    ]
    write_html(
        path,
        "study",
        results=results,
        method=results.method(),
        comparisons=results.comparison_rows(),
        senses=[],
        arms=results.arm_rows(),
        forests={"helps": forest(rows, results.margin, 100, "Gain, points")},
        perceptions={},
    )
