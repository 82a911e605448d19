"""`byfeel see`: train, export, examine, report. Finished parts are not redone."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from byfeel.core import files
from byfeel.core.draws import Draws
from byfeel.core.errors import require, require_known
from byfeel.core.progress import Progress, Watcher, unwatched
from byfeel.core.sight import NO_AUGMENTATION, SightRecipe
from byfeel.learn.team import Team, alone
from byfeel.objects import load_object
from byfeel.pictures.shots import Staging
from byfeel.pictures.studio import AUGMENTATIONS, Studio
from byfeel.report.sight import Gallery, write_sight_report
from byfeel.runs.folder import claim
from byfeel.runs.outcome import REPORT
from byfeel.runs.stage import Budget, Learner, run_stage
from byfeel.runtime import Policy, load
from byfeel.runtime.bundle import MANIFEST, SHIPPED
from byfeel.runtime.estimator import ERRORS, IN_RUN, RECORDS_VERSION, Description, Estimator
from byfeel.splats import Splat
from byfeel.tasks import insert
from byfeel.vision import papers
from byfeel.vision.exam import Exam, Row, error_model, mark
from byfeel.vision.export import export
from byfeel.vision.labels import long_axis, spread_over
from byfeel.vision.network import KEYPOINTS, PATCHES, Network, backbone_of, levels_of
from byfeel.vision.rollouts import staged_by
from byfeel.vision.sight import Sight
from byfeel.vision.training import SightSettings, SightTraining

MINUTES = 45.0
STAGE, MARKS = "sight", "marks.json"
EXAM_GAUSSIANS = 30_000


class Seeing:
    """Checks a recipe, and makes each of its parts when it is first needed."""

    def __init__(self, name: str, recipe: SightRecipe) -> None:
        for group in recipe.augment:
            require_known("augmentation", group, (*AUGMENTATIONS, NO_AUGMENTATION))
        levels_of(recipe.backbone, recipe.pixels)
        self.held, self.policy = load_object(name), _policy(recipe)
        self.settings, self.draws = SightSettings(side=recipe.pixels), Draws(recipe.seed, STAGE)
        self.recipe = replace(
            recipe,
            robot=self.policy and self.policy.manifest.robot,
            # A policy is known by its content, so that no estimator holds a user's path.
            policy=self.policy and files.digest(asdict(self.policy.manifest))[:16],
            augment=tuple(x for x in AUGMENTATIONS if x in recipe.augment) or (NO_AUGMENTATION,),
        )

    @property
    def config(self) -> dict[str, Any]:
        options = {"task": "see", "object": self.held.name, **asdict(self.recipe)}
        return {"options": options, "object": self.held.checksums(), STAGE: asdict(self.settings)}

    @cached_property
    def splat(self) -> Splat:
        return self.held.splat(round(self.settings.gaussians_a_pixel * self.settings.side**2))

    @cached_property
    def staging(self) -> Staging:
        return self._staging(self.draws)

    def _staging(self, draws: Draws) -> Staging:
        if self.policy:
            return staged_by(self.policy, self.held, self.splat.colours, draws)
        return Staging(self.held, self.splat.colours)

    @cached_property
    def description(self) -> Description:
        held, surface = self.held, self.held.appearance()
        return Description(
            object=held.name,
            side=self.settings.side,
            radius=held.radius,
            keypoints=spread_over(held.outline, KEYPOINTS).tolist(),
            outline=held.outline.tolist(),
            surface=spread_over(surface.sample(4000, seed=0), PATCHES + 1)[1:].tolist(),  # type: ignore
            file_to_object=held.file_to_object.tolist(),
            made_by={"byfeel": version("byfeel"), "recipe": asdict(self.recipe)},
            axis=long_axis(held.outline).tolist(),
        )

    def learn(self, budget: Budget, folder: Path, watch: Watcher, team: Team) -> dict[str, Any]:
        recipe, resumed = self.recipe, (folder / f"{STAGE}.checkpoint").exists()

        def build() -> Learner:
            backbone = backbone_of(
                recipe.backbone, recipe.pixels, recipe.pretrained and not resumed
            )
            network = Network(backbone, self.description, recipe.pretrained)
            augment = [x for x in recipe.augment if x != NO_AUGMENTATION]
            studio = Studio(self.splat, self.staging.solids, self.settings.side, augment)
            parts = (studio, self.staging, self.description, self.settings, self.draws)
            return SightTraining(network, *parts, team)

        stage = run_stage(STAGE, build, budget, self.draws, folder, watch, team)
        if not (folder / IN_RUN).exists():
            watch(Progress("export", 0.0))
            network = Network(backbone_of(recipe.backbone, recipe.pixels, False), self.description)
            network.load_state_dict(stage["weights"])
            export(network, self.description, folder / IN_RUN)
            watch(Progress("export", 1.0))
        return stage

    def examine(self, estimator: Estimator, gallery: Gallery, watch: Watcher) -> dict[str, Any]:
        """On scenes that no training meets, whatever its seed."""
        draws, count = Draws(self.recipe.seed, "exam"), self.recipe.pictures
        staging, rows = self._staging(draws), defaultdict[str, list[Row]](list)
        splat, skipped = self.held.splat(EXAM_GAUSSIANS), papers.opengl_fault()
        sources = {"exam": papers.own_pictures(splat, staging, count, draws.key("own"))}
        if not skipped:
            theirs = papers.mujoco_pictures(self.held, staging, count, draws.key("mujoco"))
            sources["MuJoCo's exam"] = theirs
        for stage, pictures in sources.items():
            for name, picture in pictures:
                row, sighting = mark(estimator, picture)
                rows[name].append(row)
                gallery.add(name, picture, sighting, estimator.description)
                watch(Progress(stage, int(picture.name) / count))
            watch(Progress(stage, 1.0))
        return {"rows": rows, "skipped": skipped}


def see(
    held: str,
    recipe: SightRecipe | None = None,
    out: str | Path | None = None,
    watch: Watcher = unwatched,
    clock: Callable[[], float] = time.monotonic,
    device: str = "cpu",
) -> Sight:
    """Train an estimator of an object's pose into `out`, or carry on with the same one there."""
    team, seeing = alone(device, "see"), Seeing(held, recipe or SightRecipe())
    recipe = seeing.recipe
    folder = _default_folder(seeing) if out is None else files.user_path(out)
    budget = Budget(60 * (recipe.minutes or MINUTES), "seconds", clock)
    with claim(folder, seeing.config, MARKS):
        require(
            (folder / f"{STAGE}.safetensors").exists() or not (folder / IN_RUN).exists(),
            f"{folder} has lost {STAGE}.safetensors. Restore it, or choose another --out.",
        )
        stage = seeing.learn(
            Budget(recipe.steps, "steps") if recipe.steps else budget, folder, watch, team
        )
        estimator, gallery = Estimator(folder / IN_RUN), Gallery()
        if unfinished := not _examined(folder):
            (folder / REPORT).unlink(missing_ok=True)
            marks = seeing.examine(estimator, gallery, watch)
            errors = error_model(marks["rows"][papers.OWN])
            files.write_document(folder / IN_RUN / ERRORS, "errors", RECORDS_VERSION, errors)
            files.write_document(folder / MARKS, "marks", RECORDS_VERSION, marks)
        sight = read_sight(folder, stage)
        if unfinished:
            files.write_table(folder / "curves.csv", stage["curve"])
            files.write_table(folder / "trials.csv", sight.trials())
            write_sight_report(folder / REPORT, sight, estimator, stage["curve"], gallery)
    return sight


def _examined(folder: Path) -> bool:
    """Not if MuJoCo's sets were left out, and can now be drawn."""
    if not all((folder / x).exists() for x in (REPORT, MARKS, Path(IN_RUN, ERRORS))):
        return False
    skipped = files.read_document(folder / MARKS, "marks", RECORDS_VERSION)["skipped"]
    return not skipped or papers.opengl_fault() is not None


def read_sight(folder: Path, stage: dict[str, Any]) -> Sight:
    marks = files.read_document(folder / MARKS, "marks", RECORDS_VERSION)
    return Sight(
        folder=folder,
        exams={name: Exam.of(rows) for name, rows in marks["rows"].items()},
        skipped=marks["skipped"],
        training_pictures=stage["steps"],
        training_seconds=stage["seconds"],
        picture_share=float(np.mean([row["picture_share"] for row in stage["curve"]])),
    )


def _policy(recipe: SightRecipe) -> Policy | None:
    """The one named, or else the robot's shipped one."""
    if recipe.policy is None and recipe.robot is None:
        return None
    shipped = sorted(path.parent for path in SHIPPED.glob(f"{recipe.robot}-*/{MANIFEST}"))
    require(
        recipe.policy is not None or bool(shipped),
        f"No policy is shipped for the robot {recipe.robot!r}. Train one, and give it as --policy.",
    )
    policy = load(recipe.policy or shipped[0])
    require(policy.manifest.task != insert.NAME, "`see` stages an object in a hand, not an arm.")
    require(
        recipe.robot in (None, policy.manifest.robot),
        f"{policy.folder} drives the robot {policy.manifest.robot}, not {recipe.robot}.",
    )
    return policy


def _default_folder(seeing: Seeing) -> Path:
    """The same options always give the same folder, so repeating a command resumes it."""
    usual = asdict(SightRecipe())
    chosen = {name: x for name, x in asdict(seeing.recipe).items() if x != usual[name]}
    return (
        Path("runs") / f"see-{seeing.held.name}{f'-{files.digest(chosen)[:6]}' if chosen else ''}"
    )
