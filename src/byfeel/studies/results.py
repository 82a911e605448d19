"""From a study's measurements to its verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from byfeel import stats
from byfeel.score import card_of
from byfeel.score.episodes import Episodes
from byfeel.stats import Estimate
from byfeel.stats.replicates import Gain, Ruling, rule
from byfeel.studies.design import Contrast, Question
from byfeel.studies.jobs import Job
from byfeel.studies.measures import Answers, Scored, read_answers, read_score
from byfeel.studies.metrics import CONSTANT, METRICS, Metric, metrics_of, root_mean_terms
from byfeel.studies.plan import Plan
from byfeel.tasks import load_task

PROBE_MARGIN = 0.05
"""A sense that removes less than this share of a probe's error adds nothing."""


class Measured:
    """An arm or a question is left out until every seed has its result, since the seeds that
    survived would be no fair sample."""

    def __init__(self, plan: Plan, students: Mapping[str, Sequence[Job]], root: Path) -> None:
        self.plan, self.students, self.root = plan, students, root
        self.scores: dict[str, list[Scored]] = {}
        self.answers: dict[Question, list[Answers]] = {}
        for name, jobs in students.items():
            if all((root / job.measure()).exists() for job in jobs):
                self.scores[name] = [read_score(root / job.measure()) for job in jobs]
        for question in plan.design.questions:
            paths = [root / job.measure(question.sense) for job in students[question.arm]]
            if question.arm in self.scores and all(map(Path.exists, paths)):
                self.answers[question] = list(map(read_answers, paths))

    def any(self) -> bool:
        return bool(self.scores)

    def episodes(self, arm: str) -> list[Episodes] | None:
        return [score.episodes for score in self.scores[arm]] if arm in self.scores else None

    def trials(self) -> list[dict[str, Any]]:
        task = load_task(self.plan.task)
        referee = card_of(task).referee(task, self.plan.episodes)
        return [
            {"arm": name, "seed": seed, **row}
            for name, scores in self.scores.items()
            for seed, score in zip(self.plan.seeds, scores, strict=True)
            for row in score.episodes.rows(referee)
        ]


@dataclass(frozen=True)
class Arm:
    """Intervals are over seeds. The figures are empty until every seed has finished."""

    senses: list[str]
    memory: str
    history: int
    method: str
    given_teacher: str | None
    """The digest of a teacher from before the study, which all the seeds share or start from."""
    folder: str
    figures: dict[str, Estimate]
    """By metric, and `constant_rmse_mm`."""
    rpm_by_size: dict[str, Estimate]
    """By the object's size in millimetres, for a spin."""
    by_seed: list[float]
    """The study's own metric."""
    training_steps: float | None
    training_seconds: float | None
    """Of one core, for one seed, without its teacher's."""


@dataclass(frozen=True)
class Comparison:
    arm: str
    against: str
    ruling: Ruling | None
    """Its gain is positive where `arm` is the better."""


@dataclass(frozen=True)
class Finding:
    """The three questions about one sense."""

    sense: str
    arm: str
    probe_rmse_mm: Estimate | None
    targets_rmse_mm: Estimate | None
    """Of a probe that has only the targets sent."""
    constant_rmse_mm: Estimate | None
    carries: Ruling | None
    """The share of that probe's error which the sense removes."""
    used: Ruling | None
    """What the policy loses when the sense is replaced by its mean."""
    order_used: Ruling | None
    """What it loses when the sense's history is shuffled."""
    helps: Ruling | None
    """The gain over an arm trained without the sense."""


@dataclass(frozen=True)
class Failure:
    folder: str
    error: str


@dataclass(frozen=True)
class Results:
    """From simulation. A ruling is None where an arm that it needs has failed."""

    title: str
    metric: str
    margin: float
    model: str
    episodes: int
    seconds: float
    seeds: list[int]
    look: int
    folder: str
    arms: dict[str, Arm]
    comparisons: list[Comparison]
    senses: list[Finding]
    failures: list[Failure]

    def summary(self) -> dict[str, Any]:
        return spread(asdict(self))


def spread(results: dict[str, Any]) -> dict[str, Any]:
    """With each comparison's ruling spread into it."""
    unknown = dict.fromkeys(Ruling.__dataclass_fields__)
    for comparison in results["comparisons"]:
        comparison.update(comparison.pop("ruling") or unknown)
    return results


def conclude(measured: Measured, errors: Mapping[Job, str], look: int) -> Results:
    plan, episodes = measured.plan, measured.episodes
    metric, contrasts = METRICS[plan.metric], plan.design.contrasts
    gains = [_gain(metric, episodes(x.arm), episodes(x.against)) for x in contrasts]
    rulings = dict(zip(contrasts, rule(gains, plan.margin, look), strict=True))
    return Results(
        title=plan.title,
        metric=plan.metric,
        margin=plan.margin,
        model=plan.model,
        episodes=plan.episodes,
        seconds=plan.seconds,
        seeds=plan.seeds,
        look=look,
        folder=str(measured.root),
        arms={name: _arm(measured, name) for name in plan.design.arms},
        comparisons=[Comparison(x.arm, x.against, ruling) for x, ruling in rulings.items()],
        senses=_findings(measured, rulings, look),
        failures=[Failure(job.folder.as_posix(), error) for job, error in errors.items()],
    )


def _values(metric: Metric, runs: Sequence[Episodes]) -> np.ndarray:
    return np.stack([metric.values(run) for run in runs])


def _gain(
    metric: Metric, runs: Sequence[Episodes] | None, against: Sequence[Episodes] | None
) -> Gain | None:
    if not (runs and against):
        return None
    gains = metric.better * (_values(metric, runs) - _values(metric, against))
    return None if np.isnan(gains).any() else Gain.of(gains, metric.binary)


def _over_seeds(values: np.ndarray, metric: Metric) -> Estimate:
    estimate = Gain.of(values, metric.binary).estimate()
    return estimate.within(
        -np.inf if metric.unit in ("RPM", "a tick") else 0.0, 1.0 if metric.share else np.inf
    )


def _arm(measured: Measured, name: str) -> Arm:
    job, scores = measured.students[name][0], measured.scores.get(name)
    figures, by_size, by_seed = {}, {}, []
    if runs := measured.episodes(name):
        for key, metric in {
            **metrics_of(load_task(job.task)),
            "constant_rmse_mm": CONSTANT,
        }.items():
            if not np.isnan(values := _values(metric, runs)).any():
                figures[key] = _over_seeds(values, metric)
                by_seed = values.mean(1).tolist() if key == measured.plan.metric else by_seed
    if runs and "rpm" in figures:
        rpm, sizes = _values(METRICS["rpm"], runs), runs[0].size
        by_size = {
            f"{x * 1000:g}": stats.mean(rpm[:, sizes == x].mean(1)) for x in np.unique(sizes)
        }
    return Arm(
        senses=list(job.recipe.senses),
        memory=job.recipe.memory,
        history=job.recipe.history,
        method=job.recipe.method,
        given_teacher=job.recipe.teacher,
        folder=job.folder.parent.as_posix(),
        figures=figures,
        rpm_by_size=by_size,
        by_seed=by_seed,
        training_steps=float(np.mean([x.training_steps for x in scores])) if scores else None,
        training_seconds=float(np.mean([x.training_seconds for x in scores])) if scores else None,
    )


def _findings(
    measured: Measured, rulings: Mapping[Contrast, Ruling | None], look: int
) -> list[Finding]:
    plan = measured.plan
    metric, questions = METRICS[plan.metric], plan.design.questions
    errors, carried, lost = {}, [], []
    for question in questions:
        answers, intact = measured.answers.get(question, []), measured.episodes(question.arm)
        guesses = 1000 * np.array([list(map(root_mean_terms, x.probe_errors)) for x in answers])
        if answers and not np.isnan(guesses).any():
            probe, blind, constant = guesses.swapaxes(0, 1)
            errors[question] = [_over_seeds(x, CONSTANT) for x in (probe, blind, constant)]
            carried.append(Gain.of((blind - probe) / blind.mean(1, keepdims=True)))
        else:
            carried.append(None)
        lost.append(_gain(metric, intact, [x.frozen for x in answers]))
        lost.append(_gain(metric, intact, [x.shuffled for x in answers if x.shuffled]))
    carries = rule(carried, PROBE_MARGIN, look, retrained=False)
    uses = rule(lost, plan.margin, look, retrained=False)
    findings = []
    for index, question in enumerate(questions):
        helps = rulings.get(Contrast(question.arm, question.without))
        if reverse := rulings.get(Contrast(question.without, question.arm)):
            helps = reverse.reversed()
        probe, blind, constant = errors.get(question, (None, None, None))
        asked = (carries[index], uses[2 * index], uses[2 * index + 1], helps)
        findings.append(Finding(question.sense, question.arm, probe, blind, constant, *asked))
    return findings
