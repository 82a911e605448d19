"""A study's results in words, for the terminal and for the report."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from byfeel.core.errors import printable
from byfeel.stats import Estimate
from byfeel.stats.replicates import Ruling, unseen_share
from byfeel.stats.verdicts import Verdict
from byfeel.studies.metrics import CONSTANT, METRICS, Metric
from byfeel.studies.plan import MAX_SEEDS
from byfeel.studies.results import Comparison, Failure, Finding, Results

Row = dict[str, str]
NO_RESULT = "no result"
CARRIES = {Verdict.HELPS: "yes", Verdict.HARMS: "no", Verdict.NEGLIGIBLE: "no"}
USED = {**CARRIES, Verdict.HARMS: "yes, to its cost"}


def word(ruling: Ruling | None, words: dict[Verdict, str] | None = None) -> str:
    return (words or {}).get(ruling.verdict, ruling.verdict.value) if ruling else NO_RESULT


def gain_unit(results: Results) -> str:
    return "points" if METRICS[results.metric].share else METRICS[results.metric].unit


def method(results: Results) -> str:
    metric, model = METRICS[results.metric], "makers'" if results.model == "makers" else "lean"
    look = f" and for this being look {results.look} at the results" if results.look > 1 else ""
    given = any(arm.given_teacher for arm in results.arms.values())
    return (
        f"Simulated in the {model} model: {len(results.seeds)} training seeds, each with "
        f"{results.episodes} paired episodes of {results.seconds:g} s. Judged by "
        f"{metric.label.lower()}, with a margin of {results.margin * metric.scale:g} "
        f"{gain_unit(results)}. Intervals are 95%, over seeds; verdicts allow for all "
        f"{len(results.comparisons)} comparisons{look}, and take none to be steadier over seeds "
        "than the median one. They say nothing of a mishap in training that these seeds escaped, "
        f"which could strike up to {unseen_share(len(results.seeds)):.0%} of others."
        + given
        * " An arm with a given teacher speaks for that one teacher alone."
    )


def comparison_rows(results: Results) -> list[Row]:
    return compared(results.comparisons, functools.partial(_amount, results))


def compared(comparisons: Sequence[Comparison], amount: Callable[[Estimate], str]) -> list[Row]:
    return [
        {
            "Arm": x.arm,
            "Against": x.against,
            "Gain": amount(x.ruling.gain) if x.ruling else "",
            "Corrected p": f"{x.ruling.p:.2g}" if x.ruling else "",
            "Verdict": _verdict(x.ruling),
        }
        for x in comparisons
    ]


def sense_rows(results: Results) -> list[Row]:
    def loss(ruling: Ruling | None) -> str:
        return f"{_verdict(ruling, USED)}; loses {_gain(ruling, results)}" if ruling else NO_RESULT

    return [
        {
            "Sense": f"{x.sense}, in {x.arm}",
            "Carries the object's place": _carries(x),
            "Used": loss(x.used),
            "Its order used": loss(x.order_used) if has_order(results, x) else "no history",
            "Helps": _verdict(x.helps) + (f"; gains {_gain(x.helps, results)}" if x.helps else ""),
        }
        for x in results.senses
    ]


def arm_rows(results: Results) -> list[Row]:
    sizes = dict.fromkeys(size for arm in results.arms.values() for size in arm.rpm_by_size)
    known = {results.metric, *(key for arm in results.arms.values() for key in arm.figures)}
    return [
        {
            "Arm": name,
            **{
                f"{metric.label}, {metric.unit}": _text(arm.figures.get(key), metric)
                for key, metric in {**METRICS, "constant_rmse_mm": CONSTANT}.items()
                if key in known
            },
            **{
                f"{size} mm, RPM": _text(arm.rpm_by_size.get(size), METRICS["rpm"])
                for size in sizes
            },
            "Core-seconds": f"{arm.training_seconds:.0f}" if arm.training_seconds else "",
            "Folder": arm.folder,
        }
        for name, arm in results.arms.items()
    ]


def has_order(results: Results, finding: Finding) -> bool:
    return results.arms[finding.arm].history > 2


def describe(results: Results) -> str:
    metric = METRICS[results.metric]
    lines = [results.title, method(results), ""]
    for name, arm in results.arms.items():
        figure = arm.figures.get(results.metric)
        shown = figure.text(metric.digits, metric.scale, f" {metric.unit}") if figure else NO_RESULT
        lines.append(f"  {name:{max(map(len, results.arms))}}  {shown}")
    lines += ["", *verdict_lines(comparison_rows(results))]
    for row in sense_rows(results):
        lines += ["", row.pop("Sense"), *(f"  {name}: {text}" for name, text in row.items())]
    return "\n".join(map(printable, lines + closing_lines(results.failures, results.folder)))


def verdict_lines(rows: Sequence[Row]) -> list[str]:
    return [
        f"{x['Arm']} against {x['Against']}: {x['Verdict']}"
        + bool(x["Gain"]) * f"; gain {x['Gain']}"
        for x in rows
    ]


def closing_lines(failures: Sequence[Failure], folder: str) -> list[str]:
    again = ["The same command tries the failures again."] if failures else []
    failed = [f"Failed: {x.folder}: {x.error}" for x in failures]
    return ["", *failed, *again, f"Report: {Path(folder) / 'report.html'}"]


def _text(estimate: Estimate | None, metric: Metric) -> str:
    return estimate.text(metric.digits, metric.scale) if estimate else NO_RESULT


def _gain(ruling: Ruling | None, results: Results) -> str:
    return _amount(results, ruling.gain) if ruling else ""


def _amount(results: Results, gain: Estimate) -> str:
    metric = METRICS[results.metric]
    return gain.text(metric.digits, metric.scale, f" {gain_unit(results)}")


def _verdict(ruling: Ruling | None, words: dict[Verdict, str] | None = None) -> str:
    if ruling is None or ruling.seeds_needed is None:
        return word(ruling, words)
    if ruling.seeds_needed > MAX_SEEDS:
        return f"undecided (it would take over {MAX_SEEDS} seeds)"
    return f"undecided (about {ruling.seeds_needed:,} seeds in all should settle it)"


def _carries(finding: Finding) -> str:
    if not (finding.probe_rmse_mm and finding.targets_rmse_mm and finding.constant_rmse_mm):
        return NO_RESULT
    return (
        f"{_verdict(finding.carries, CARRIES)}; probe {finding.probe_rmse_mm.text(unit=' mm')}, "
        f"without the sense {finding.targets_rmse_mm.text(unit=' mm')}, "
        f"constant guess {finding.constant_rmse_mm.text(unit=' mm')}"
    )
