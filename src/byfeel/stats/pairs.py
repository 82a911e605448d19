"""Weigh one arm's trials against its baseline's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from byfeel.core.errors import require
from byfeel.stats import means, sequential
from byfeel.stats.intervals import Estimate, share
from byfeel.stats.planning import roughly_needed
from byfeel.stats.proportions import Counts
from byfeel.stats.trials import Trials
from byfeel.stats.verdicts import Verdict, judge

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    """Dicts by arm hold the baseline first. Only days on which both arms ran are used."""

    comparison: str
    arms: dict[str, Estimate]
    trials: dict[str, int]
    left_out: int
    """Trials from days on which only one of the two ran."""
    gain: Estimate
    fisher_p: float
    anytime_p: float
    test: str
    """What the verdict rests on: "fisher", "anytime" or "seeds"."""
    p: float
    """That test's p-value, corrected for the table's other comparisons."""
    verdict: Verdict
    needed: int | None
    """If undecided: roughly how many trials an arm in all (or seeds) would settle it."""
    days: dict[str, dict[str, Estimate]]
    failures_by_phase: dict[str, dict[str, int]]
    metric_gains: dict[str, Estimate]
    metric_means: dict[str, dict[str, float]]


class Pair:
    def __init__(self, table: Trials, base: np.ndarray, other: np.ndarray, fixed: bool) -> None:
        """`base` and `other` are row numbers."""
        self._table = table
        self._names = [table.arm.names[table.arm.codes[rows[0]]] for rows in (base, other)]
        self._shared = np.intersect1d(table.day.codes[base], table.day.codes[other])
        require(
            len(self._shared) > 0,
            f"{self._names[0]!r} and {self._names[1]!r} never ran on the same day, so an effect "
            "of the arm cannot be told from one of the day. Run both on each day.",
        )
        rows = np.sort(np.concatenate([base, other]))
        self._rows = rows[np.isin(table.day.codes[rows], self._shared)]
        self._left_out = len(rows) - len(self._rows)
        self._second = table.arm.codes[self._rows] == table.arm.codes[other[0]]
        self._day = np.searchsorted(self._shared, table.day.codes[self._rows])
        self._seed, self._success = table.seed.codes[self._rows], table.success[self._rows]
        self._counts = self._count(self._day)
        self._gain, self._fisher_p = self._counts.gain(), self._counts.fisher_p()
        self._anytime_p = self._look_after_every_block()

        self._test, self.p = "fisher", self._fisher_p
        self._seeds = self._over_seeds(self._success.astype(float), slice(None))
        if self._seeds:
            # Seeds that happen to agree must not claim more than their trials could.
            wide, gain = self._seeds.estimate().within(-1.0, 1.0), self._gain
            self._gain = Estimate(gain.mean, min(wide.low, gain.low), max(wide.high, gain.high))
            self._test, self.p = "seeds", max(self._seeds.p(), self._fisher_p)
        elif table.block.names != [""] and not fixed:
            self._test, self.p = "anytime", self._anytime_p

    def conclude(self, p: float, margin: float) -> Comparison:
        """`p` is `self.p`, corrected for the other comparisons."""
        table, counts, gain = self._table, self._counts, self._gain
        fewest = int(counts.trials.sum(1).min())
        verdict = judge(gain, p, margin)
        if verdict == Verdict.NEGLIGIBLE and self._test == "anytime":
            verdict = judge(sequential.anytime_interval(gain, fewest), p, margin)
        gains, averages = self._metrics()
        return Comparison(
            comparison=table.comparison.names[table.comparison.codes[self._rows[0]]],
            arms=self._by_arm(counts.rates()),
            trials=self._by_arm(counts.trials.sum(1).tolist()),
            left_out=self._left_out,
            gain=gain,
            fisher_p=self._fisher_p,
            anytime_p=self._anytime_p,
            test=self._test,
            p=p,
            verdict=verdict,
            needed=self._needed(margin, fewest) if verdict == Verdict.UNDECIDED else None,
            days={
                table.day.names[day]: self._by_arm(list(map(share, wins, runs)))
                for day, wins, runs in zip(
                    self._shared, counts.successes.T.tolist(), counts.trials.T.tolist(), strict=True
                )
                if table.day.names[day]
            },
            failures_by_phase=self._failures(),
            metric_gains=gains,
            metric_means=averages,
        )

    def _by_arm(self, values: Sequence[T]) -> dict[str, T]:
        return dict(zip(self._names, values, strict=True))

    def _count(self, group: np.ndarray) -> Counts:
        size = group.max() + 1
        cell = self._second * size + group
        wins = np.bincount(cell[self._success], minlength=2 * size)
        return Counts(wins.reshape(2, -1), np.bincount(cell, minlength=2 * size).reshape(2, -1))

    def _look_after_every_block(self) -> float:
        """Without blocks, each arm's first trial of a day makes one, then its second, and so on."""
        block = self._table.block.codes[self._rows]
        if self._table.block.names == [""]:
            cell = 2 * self._day + self._second
            order = np.argsort(cell, kind="stable")
            block[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
        blocks = self._count(
            np.unique(self._day * (block.max() + 1) + block, return_inverse=True)[1]
        )
        return float(sequential.anytime_p(blocks.successes, blocks.trials)[-1])

    def _over_seeds(self, values: np.ndarray, kept: np.ndarray | slice) -> means.Difference | None:
        """None unless seeds group the trials: a seed per trial is a scene's, not a training's."""
        second, seed = self._second[kept], self._seed[kept]
        if len(np.unique(2 * seed + second)) == len(seed):
            return None
        return means.over_seeds(values[kept], second, self._day[kept], seed)

    def _needed(self, margin: float, fewest: int) -> int:
        """For an 80% chance of finding the gain seen, or the margin if that is larger."""
        base, other = (rate.mean for rate in self._counts.rates())
        gap = max(abs(other - base), margin)
        if self._seeds:
            seeds = self._seeds.freedom + 1
            return max(seeds + 1, math.ceil(seeds * (2.8 * self._seeds.error / gap) ** 2) + 2)
        lower = min(base, other, 1 - gap)
        # Being free to stop at any block costs about as many trials again.
        price = 2 if self._test == "anytime" else 1
        return max(price * roughly_needed(lower, lower + gap), math.ceil(1.5 * fewest))

    def _failures(self) -> dict[str, dict[str, int]]:
        phases = self._table.phase
        if phases.names == [""]:
            return {}
        counts = self._count(phases.codes[self._rows])
        return self._by_arm(
            [
                {name or "not given": n for name, n in zip(phases.names, row, strict=False) if n}
                for row in (counts.trials - counts.successes).tolist()
            ]
        )

    def _metrics(self) -> tuple[dict[str, Estimate], dict[str, dict[str, float]]]:
        gains, averages = {}, {}
        for name, column in self._table.metrics.items():
            values = column[self._rows]
            kept = ~np.isnan(values)
            kept &= np.isin(self._day, self._day[kept & self._second])
            kept &= np.isin(self._day, self._day[kept & ~self._second])
            if not kept.any():
                continue
            second, day = self._second[kept], self._day[kept]
            gain = self._over_seeds(values, kept) or means.over_trials(values[kept], second, day)
            if gain:
                gains[name] = gain.estimate()
                # Weighted so that both arms see the same mix of days, as the gain does.
                weights = np.abs(second - np.bincount(day, second)[day] / np.bincount(day)[day])
                base = float(np.average(values[kept][~second], weights=weights[~second]))
                averages[name] = self._by_arm([base, base + gain.mean])
        return gains, averages
