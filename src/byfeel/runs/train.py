"""The whole pipeline: teacher, student, bundle, scores, report. Finished parts are not redone."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from byfeel.core import files
from byfeel.core.draws import Draws
from byfeel.core.errors import require, require_known
from byfeel.core.progress import Progress, Watcher, unwatched
from byfeel.core.recipe import DEFAULT_MINUTES, Recipe
from byfeel.env import TRAINING, Problem
from byfeel.learn.distil import Distillation, StudentSettings
from byfeel.learn.export import export
from byfeel.learn.teacher import TeacherSettings, TeacherTraining
from byfeel.policy import action, inputs
from byfeel.policy.student import Student
from byfeel.policy.transformer import SIZES
from byfeel.report import write_report
from byfeel.robots import MODELS
from byfeel.runs.folder import VERSION, claim, default_folder
from byfeel.runs.stage import Budget, run_stage
from byfeel.runtime import Policy
from byfeel.runtime.bundle import IN_RUN
from byfeel.score import Score, evaluate
from byfeel.sim.scene import LEAN_SUBSTEPS

MEMORIES = ("transformer",)
REPORT = "report.html"
PRODUCTS = ("teacher.safetensors", "student.safetensors", IN_RUN, REPORT)
TEACHER_SHARE = {"seconds": 0.65, "steps": 0.88}
"""A student's step costs about four of a teacher's, so these split the time alike."""


@dataclass(frozen=True)
class Run:
    folder: Path
    scores: dict[str, Score]
    """By model. The makers' is the headline."""
    teacher_steps_per_second: float
    training_seconds: float
    training_steps: int
    diverged_in_training: int

    def summary(self) -> dict[str, Any]:
        return {
            **self.scores["makers"].summary(),
            "lean": self.scores["lean"].summary(),
            **{name: value for name, value in vars(self).items() if name != "scores"},
            "folder": str(self.folder),
        }


def train(
    task: str,
    recipe: Recipe | None = None,
    out: str | Path | None = None,
    watch: Watcher = unwatched,
) -> Run:
    """Train into `out`, or carry on with the same run there."""
    recipe = recipe or Recipe()
    problem = Problem.named(task, recipe.robot, recipe.object, recipe.senses)
    require_known("memory", recipe.memory, MEMORIES)
    require_known("network size", recipe.network_size, SIZES)
    folder = default_folder(task, recipe) if out is None else files.user_path(out)
    teaching, distilling = TeacherSettings(), StudentSettings()
    config = {
        "options": {"task": task, **asdict(recipe)},
        "task": asdict(problem.task),
        "senses": [asdict(sense) for sense in problem.senses],
        "conditions": asdict(TRAINING),
        "robot": problem.hand.checksums(),
        "lean_substeps": LEAN_SUBSTEPS,
        "action": {"step": action.STEP, "leak": action.LEAK},
        "scales": [inputs.ANGLE, inputs.SPEED, inputs.STRAIN, inputs.OFFSET],
        "network": asdict(SIZES[recipe.network_size]),
        "teacher": asdict(teaching),
        "student": asdict(distilling),
    }
    with claim(folder, config, finished=REPORT):
        stages = _learn(task, recipe, problem, teaching, distilling, folder, watch)
        policy = Policy(folder / IN_RUN)
        scores = {model: _score(policy, model, recipe, folder, watch) for model in MODELS}
        if not (folder / REPORT).exists():
            watch(Progress("report", 0.0))
            curves = [
                {"stage": name, **row} for name, stage in stages.items() for row in stage["curve"]
            ]
            files.write_table(folder / "curves.csv", curves)
            trials = [row for score in scores.values() for row in score.trials]
            files.write_table(folder / "trials.csv", trials)
            write_report(folder / REPORT, policy, scores, curves)
            watch(Progress("report", 1.0))
    return Run(
        folder=folder,
        scores=scores,
        teacher_steps_per_second=stages["teacher"]["steps"] / stages["teacher"]["seconds"],
        training_seconds=sum(stage["seconds"] for stage in stages.values()),
        training_steps=sum(stage["steps"] for stage in stages.values()),
        diverged_in_training=sum(
            row["diverged"] for stage in stages.values() for row in stage["curve"]
        ),
    )


def _learn(
    task: str,
    recipe: Recipe,
    problem: Problem,
    teaching: TeacherSettings,
    distilling: StudentSettings,
    folder: Path,
    watch: Watcher,
) -> dict[str, dict[str, Any]]:
    unit = "seconds" if recipe.steps is None else "steps"
    total, share = recipe.steps or 60 * (recipe.minutes or DEFAULT_MINUTES), TEACHER_SHARE[unit]
    teacher_draws, student_draws = Draws(recipe.seed, "teacher"), Draws(recipe.seed, "student")

    def new_student() -> Student:
        commands, size = len(problem.task.commands), SIZES[recipe.network_size]
        return Student(problem.scene("lean"), commands, recipe.history, size)

    for source, product in itertools.combinations(PRODUCTS, 2):
        require(
            (folder / source).exists() or not (folder / product).exists(),
            f"{folder} has lost {source}, which {product} was made from. Restore it, or choose "
            "another --out.",
        )
    teacher = run_stage(
        "teacher",
        lambda: TeacherTraining(problem, teaching, teacher_draws),
        Budget(total * share, unit),
        teacher_draws,
        folder,
        watch,
    )
    taught = (teaching, teacher["weights"])
    student = run_stage(
        "student",
        lambda: Distillation(problem, new_student(), taught, distilling, student_draws),
        Budget(total * (1 - share), unit),
        student_draws,
        folder,
        watch,
    )
    if not (folder / IN_RUN).exists():
        watch(Progress("export", 0.0))
        network = new_student()
        network.load_state_dict(student["weights"])
        export(network, problem, task, recipe, folder / IN_RUN)
        watch(Progress("export", 1.0))
    return {"teacher": teacher, "student": student}


def _score(policy: Policy, model: str, recipe: Recipe, folder: Path, watch: Watcher) -> Score:
    path, checkpoint = folder / f"score-{model}.json", folder / f"score-{model}.checkpoint"
    bundle = files.digest(asdict(policy.manifest))
    if not path.exists():
        sizes = recipe.episodes, recipe.seconds
        score = evaluate(policy, model, *sizes, recipe.seed, watch, checkpoint)
        files.write_document(path, "score", VERSION, {"bundle": bundle, **asdict(score)})
    checkpoint.unlink(missing_ok=True)
    stored = files.read_document(path, "score", VERSION)
    require(
        stored.pop("bundle") == bundle,
        f"{path} is the score of another policy than {policy.folder}. Restore the run's own "
        "policy, or score this one with `byfeel eval`.",
    )
    return Score.from_dict(stored)
