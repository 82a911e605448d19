"""A study of pose estimators: `task = "see"`. Each arm and seed is one run of `byfeel see`."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from byfeel.core import files
from byfeel.core.errors import ByfeelError, require, require_known, require_within
from byfeel.core.sight import MAX_PICTURES, SightRecipe
from byfeel.core.tables import Table, fold, read_text
from byfeel.runs.outcome import REPORT
from byfeel.runs.sight import MARKS, Seeing, see
from byfeel.runtime.estimator import RECORDS_VERSION, load_estimator
from byfeel.studies.design import Contrast
from byfeel.studies.plan import arm_tables, seeds_of
from byfeel.studies.share_plan import Row, SharePlan, budget_of
from byfeel.vision.exam import mark
from byfeel.vision.papers import HOSTILE, NORMAL, OWN, opengl_fault
from byfeel.vision.photos import Photos
from byfeel.vision.sight import TITLES

TASK, PHOTOS = "see", "photos"
SETS = (NORMAL, HOSTILE, OWN, PHOTOS)
KEYS = (
    *("title", "task", "robot", "object", "metric", "margin", "seeds"),
    *("pictures", "photos", "number", "budget", "arms"),
)
ARM_KEYS = {"backbone": str, "pretrained": bool, "pixels": int}
PICTURES_A_SECOND, EXAM_SECONDS = 120, 0.8
"""About what a core trains on at 64 pixels, and what each scene of the exams takes it."""


@dataclass(frozen=True)
class SightJob:
    object: str
    recipe: SightRecipe
    teacher = None

    @cached_property
    def folder(self) -> Path:
        config = Seeing(self.object, self.recipe).config
        seed = config["options"].pop("seed")
        return Path(f"arms/see-{self.object}-{files.digest(config)[:10]}/seed-{seed}")

    @property
    def identity(self) -> str:
        """The same for jobs that differ only in the size of their exams."""
        return SightJob(self.object, replace(self.recipe, pictures=MAX_PICTURES)).folder.as_posix()

    @property
    def seconds(self) -> float:
        recipe = self.recipe
        training = (recipe.steps or 0) * (recipe.pixels / 64) ** 2 / PICTURES_A_SECOND
        return training + 60 * (recipe.minutes or 0) + EXAM_SECONDS * recipe.pictures

    def trained(self, root: Path) -> bool:
        return (root / self.folder / REPORT).exists()

    def perform(self, root: Path, device: str) -> None:
        see(self.object, self.recipe, root / self.folder, clock=time.process_time, device=device)

    def to_dict(self) -> dict[str, Any]:
        return {"task": TASK, **asdict(self), "folder": self.folder.as_posix()}

    @staticmethod
    def from_dict(sent: dict[str, Any]) -> "SightJob":
        recipe = sent["recipe"] | {"augment": tuple(sent["recipe"]["augment"])}
        return SightJob(sent["object"], SightRecipe(**recipe))


@dataclass(frozen=True)
class SightPlan(SharePlan):
    photos: Photos | None
    labels: ClassVar[Mapping[str, str]] = {
        **{name: f"{title}: within 10 mm and 10 degrees" for name, title in TITLES.items()},
        PHOTOS: "Photographs: within 10 degrees",
    }
    wording: ClassVar[tuple[str, str]] = ("pictures", "Only photographs are not simulated.")

    def rows(self, job: SightJob, root: Path) -> dict[str, list[Row]]:
        rows = files.read_document(root / job.folder / MARKS, "marks", RECORDS_VERSION)["rows"]
        if self.photos:
            estimator = load_estimator(root / job.folder)
            rows[PHOTOS] = [mark(estimator, x)[0] for x in self.photos.pictures(estimator)]
        return rows

    def passed(self, name: str, row: Row) -> int:
        return row["within_10_degrees" if name == PHOTOS else "success"]

    @property
    def more(self) -> dict[str, Any]:
        return {"photos": self.photos and self.photos.digest}


def sight_plan(values: dict[str, Any], path: Path) -> SightPlan:
    table = Table(values, KEYS)
    metric, margin, seeds = (
        fold(table.get("metric", str)),
        table.get("margin", float),
        seeds_of(table),
    )
    require_known("metric", metric, SETS)
    require_within("The margin", margin, 1e-4, 0.5)
    photos = None
    if PHOTOS in table:
        number = table.get("number", int) if "number" in table else None
        photos = Photos(path.parent / files.user_path(table.get(PHOTOS, str)), number)
    require(metric != PHOTOS or photos is not None, "Say where the `photos` are.")
    held = table.get("object", str, "cube").casefold()
    base = SightRecipe(
        robot=table.get("robot", str, "").casefold() or None,
        pictures=table.get("pictures", int, SightRecipe.pictures),
        **budget_of(table),
    )
    recipes, arms, contrasts = dict[str, SightRecipe](), dict[str, list[SightJob]](), []
    for name, own, against in arm_tables(table.get("arms", dict), ("augment", *ARM_KEYS)):
        start = base if against is None else recipes[against]
        contrasts += [Contrast(name, against)] if against else []
        try:
            changes = {key: own.get(key, kind) for key, kind in ARM_KEYS.items() if key in own}
            changes = {
                key: x.strip().casefold() if type(x) is str else x for key, x in changes.items()
            }
            augment = tuple(map(fold, own.get_list("augment", str, list(start.augment))))
            recipes[name] = replace(start, augment=augment, **changes)
            jobs = [SightJob(held, replace(recipes[name], seed=seed)) for seed in seeds]
            twin = next((x for x in arms if arms[x][0].folder == jobs[0].folder), None)
            require(twin is None, f"It is the same as {twin!r}. Keep one.")
        except ByfeelError as error:
            raise ByfeelError(f"In the arm {name!r}: {error}") from None
        arms[name] = jobs
    require(bool(contrasts), "The study has nothing to compare. Add a second arm.")
    if metric in (NORMAL, HOSTILE) and (fault := opengl_fault()):
        raise ByfeelError(f"The metric {metric} cannot be measured. {fault}")
    title = table.get("title", str, path.stem)
    return SightPlan(title, metric, margin, seeds, arms, contrasts, read_text(path), photos)
