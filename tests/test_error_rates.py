"""The statistics against SciPy, and their error rates in seeded simulations."""

import itertools

import numpy as np
import pytest
from scipy import stats as reference

import byfeel
from byfeel.stats import means
from byfeel.stats.planning import fisher_power
from byfeel.stats.proportions import Counts
from byfeel.stats.sequential import anytime_p
from byfeel.stats.trials import Labels, Trials


def simulate(rng, rates, each, column):
    """`rates` is (arms, groups); every arm has `each` trials in each group of `column`."""
    arm, group = (codes.ravel().repeat(each) for codes in np.indices(rates.shape))
    labels = dict.fromkeys(("comparison", "day", "block", "seed", "phase"), Labels([""], 0 * arm))
    labels[column] = Labels([str(n) for n in range(rates.shape[1])], group)
    arms = Labels([str(n) for n in range(len(rates))], arm)
    success = rng.random(len(arm)) < rates[arm, group]
    return byfeel.compare(Trials(success, arms, metrics={}, **labels)).comparisons


def decided(comparisons):
    return any(result.verdict in ("helps", "harms") for result in comparisons)


def test_fisher_agrees_with_scipy_at_any_size():
    rng = np.random.default_rng(0)
    for largest in (3, 30, 30, 300, 50_000) * 10:
        trials = rng.integers(1, largest, (2, 1), endpoint=True)
        successes = rng.binomial(trials, rng.uniform())
        expected = reference.fisher_exact(np.hstack([successes, trials - successes])).pvalue
        assert Counts(successes, trials).fisher_p() == pytest.approx(expected, rel=1e-6)


def test_differences_of_means_reduce_to_welchs_and_the_paired_test():
    rng = np.random.default_rng(0)
    values, second, day = rng.normal(size=40), np.arange(40) >= 10, np.zeros(40, int)
    ours = means.over_trials(values, second, day)
    welch = reference.ttest_ind(values[second], values[~second], equal_var=False)
    assert ours.mean / ours.error == pytest.approx(welch.statistic)
    ours = means.over_seeds(values, np.arange(40) >= 20, day, np.arange(40) // 5 % 4)
    assert ours.p() == pytest.approx(reference.ttest_rel(*values.reshape(2, 4, 5).mean(2)).pvalue)


def test_five_equal_arms_on_drifting_days_rarely_give_any_finding():
    rng = np.random.default_rng(1)
    rates = np.tile([0.2, 0.5, 0.8], (5, 1))
    assert np.mean([decided(simulate(rng, rates, 20, "day")) for _ in range(600)]) <= 0.05


@pytest.mark.parametrize("base", [[0.4], [0.3, 0.4, 0.55]])
def test_the_interval_of_a_gain_covers_about_95_percent(base):
    rng, rates = np.random.default_rng(2), np.add.outer([0, 0.15], base)
    gains = [simulate(rng, rates, 30, "day")[0].gain for _ in range(1200)]
    assert 0.935 < np.mean([gain.low < 0.15 < gain.high for gain in gains]) < 0.97


def test_seeds_that_differ_widely_fool_fisher_but_not_the_verdict():
    rng = np.random.default_rng(3)
    results = [simulate(rng, rng.beta(4, 4, (2, 3)), 100, "seed") for _ in range(1500)]
    assert np.mean([result[0].fisher_p < 0.05 for result in results]) > 0.4
    assert np.mean([decided(result) for result in results]) <= 0.055
    assert decided(simulate(rng, np.add.outer([0, 0.4], [0.1, 0.3, 0.5]), 300, "seed"))


def test_looking_after_every_block_is_safe_under_drift_and_still_finds_real_gains():
    rng, trials = np.random.default_rng(4), np.full((2, 300), 3)
    drifting = np.repeat([0.2, 0.7, 0.4], 100)

    def stops(gain):
        successes = rng.binomial(trials, [drifting, drifting + gain])
        return anytime_p(successes, trials).min() <= 0.05

    assert np.mean([stops(0.0) for _ in range(2000)]) <= 0.05
    assert np.mean([stops(0.15) for _ in range(200)]) > 0.95


def test_power_equals_a_sum_over_every_outcome():
    expected = sum(
        reference.binom.pmf(a, 12, 0.2) * reference.binom.pmf(b, 12, 0.7)
        for a, b in itertools.product(range(13), repeat=2)
        if reference.fisher_exact([[a, 12 - a], [b, 12 - b]]).pvalue <= 0.05
    )
    assert fisher_power(0.2, 0.7, 12) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("baseline", "gain", "chance", "needed"),
    [(0.3, 0.1, 0.078, 375), (0.5, 0.1, 0.077, 404), (0.3, 0.17, 0.189, 137)],
)
def test_thirty_trials_an_arm_rarely_find_a_modest_gain(baseline, gain, chance, needed):
    plan = byfeel.power(baseline, gain)
    assert (round(plan.power, 3), plan.trials_needed) == (chance, needed)
