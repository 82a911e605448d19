import json
import math
from dataclasses import replace

import numpy as np
import own_loop
import pytest
from conftest import run_cli

import byfeel
from byfeel.runtime.bundle import read_bundle, write_bundle


@pytest.fixture(scope="module")
def shipped_score():
    return byfeel.evaluate("orca-spin", episodes=24, seconds=15, seed=11)


def test_the_shipped_policy_spins_both_cubes_both_ways_and_follows_commands(shipped_score):
    assert shipped_score.model == "makers" and shipped_score.diverged == 0
    assert shipped_score.drop_free.mean > 0.9
    assert {(case.size, case.command, case.episodes) for case in shipped_score.cases} == {
        (size, command, 6) for size in (0.055, 0.065) for command in (-3, 3)
    }
    assert min(case.rpm.mean for case in shipped_score.cases) > 18
    assert all(abs(row.rate.mean - row.command) < 0.3 for row in shipped_score.tracking)


@pytest.mark.parametrize("loose", [False, True])
def test_the_score_holds_in_a_users_own_loop(shipped_score, loose):
    rpm, kept = own_loop.run("orca-spin", episodes=4, seconds=15, loose=loose)
    assert kept.all()
    assert rpm.mean() == pytest.approx(shipped_score.rpm.mean, rel=0.15)


def test_a_hand_mounted_upside_down_scores_nothing(bundle):
    manifest, graph = read_bundle(bundle)
    setup = replace(manifest.setup, gravity=tuple(-x for x in manifest.setup.gravity))
    write_bundle(bundle, replace(manifest, setup=setup), graph)
    score = byfeel.evaluate(bundle, "lean", episodes=4, seconds=60)
    assert (score.drop_free.mean, score.rpm.mean, score.diverged) == (0, 0, 0)
    assert score.object_rmse_mm is None
    assert [row.drop_free.mean for row in score.tracking] == [0] * 4


def test_an_episode_that_fails_halfway_is_counted_and_earns_half(monkeypatch):
    policy = byfeel.load("orca-spin")
    whole = byfeel.evaluate(policy, "lean", episodes=6, seconds=10)
    step, ticks = policy.step, []

    def failing(inputs, state):
        outputs, state = step(inputs, state)
        ticks.append(1)
        if len(ticks) == 100:
            outputs["targets"][0] = math.nan
        return outputs, state

    monkeypatch.setattr(policy, "step", failing)
    broken = byfeel.evaluate(policy, "lean", episodes=6, seconds=10)
    assert (broken.diverged, broken.trials[0]["success"]) == (1, 0)
    assert broken.trials[0]["rpm"] == pytest.approx(whole.trials[0]["rpm"] / 2, rel=0.25)
    assert broken.trials[1:] == whole.trials[1:]
    assert np.isfinite([broken.rpm.mean, broken.object_rmse_mm.mean]).all()


def test_eval_prints_one_json_object_that_the_seed_decides():
    flags = ("eval", "orca-spin", "--model", "lean", "--episodes", 4, "--seconds", 2, "--json")
    printed = json.loads(run_cli(*flags, "--seed", 5).stdout)
    assert printed == byfeel.evaluate("orca-spin", "lean", 4, 2.0, seed=5).summary()
    assert printed["rpm"] != byfeel.evaluate("orca-spin", "lean", 4, 2.0, seed=6).summary()["rpm"]
    assert printed["rpm"]["low"] < printed["rpm"]["mean"] < printed["rpm"]["high"]
