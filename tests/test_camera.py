import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import needs_menagerie

import byfeel
from byfeel import Recipe
from byfeel.core import rotations
from byfeel.core.draws import Draws
from byfeel.core.errors import ByfeelError
from byfeel.runs.camera import with_camera
from byfeel.runs.learning import Learning
from byfeel.runs.teachers import find_teacher
from byfeel.score.driver import Driver
from byfeel.senses import Camera, load_sense
from byfeel.senses import camera as model
from byfeel.vision.exam import error_model

SHIPPED = "allegro-reorient-camera"


def test_errors_fitted_to_the_models_own_readings_are_the_models(make_env, monkeypatch):
    monkeypatch.setattr(model, "HARDSHIP", (1.0, 1.0))
    env, count = make_env(1), 4000
    rows = {name: x.expand(count, *x.shape[1:]) for name, x in vars(env.world).items()}
    world = replace(env.world, **rows | {"episode": torch.arange(count)})
    sense = Camera(noise=0.002, depth_noise=0.01, turn_noise=0.08, wrong=0.1, bias=0, turn_bias=0)
    read = sense.read(world, env.scene, Draws(0))
    gaps = 1000 * (read["object_pos"] - world.object_offset).numpy() - 1000 * env.scene.object_pos
    turns = np.degrees(rotations.angle(read["object_quat"], world.object_quat).numpy())
    ahead = env.scene.camera[2, :3]
    fitted = error_model(
        {
            "mm": np.linalg.norm(x),
            "depth_mm": x @ ahead,
            "degrees": y,
            "flipped": y > 45,
            "not_seen": 0,
        }
        for x, y in zip(gaps, turns, strict=True)
    )
    for name in ("noise", "depth_noise", "turn_noise", "wrong"):
        assert fitted[name] == pytest.approx(getattr(sense, name), rel=0.15)


def test_the_camera_looks_down_on_the_object_with_the_fingers_up_its_picture(problem):
    scene = problem.scene("lean")
    turn = scene.camera[:3, :3]
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-6)
    np.testing.assert_allclose(scene.camera[:3] @ [*scene.object_pos, 1], [0, 0, 0.36], atol=1e-6)
    down = turn @ scene.hand.gravity
    assert np.linalg.det(turn) > 0 and down[2] == pytest.approx(np.cos(np.radians(28)), abs=1e-3)
    assert down[1] > 0


def test_a_camera_takes_its_estimators_errors_but_for_those_that_are_set():
    recipe, estimator = with_camera(Recipe(senses=("joints", "camera:wrong=0.25")))
    sense = load_sense(recipe.senses[1])
    assert sense.wrong == 0.25 and sense.depth_noise != Camera().depth_noise
    assert recipe.estimator == estimator.digest[:16]
    assert with_camera(Recipe(estimator=SHIPPED))[0].senses[0] == "joints"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"senses": ("camera",), "object": "toy"}, "byfeel see toy"),
        ({"estimator": SHIPPED, "object": "toy"}, "sees the cube"),
        ({"estimator": SHIPPED, "senses": ("joints",)}, "needs camera"),
        ({"estimator": "nowhere"}, "holds no estimator"),
        ({"teacher": "allegro-reorient", "keep_student": True, "memory": "lstm"}, "another shape"),
        ({"senses": ("joints",)}, "without the object's pose"),
        ({"teacher": "orca-spin"}, "allegro-reorient"),
    ],
)
def test_a_run_that_cannot_work_is_refused_at_once(options, cause):
    with pytest.raises(ByfeelError, match=cause):
        byfeel.train("reorient", Recipe(**options))
    assert not list(Path().iterdir())


@needs_menagerie
@torch.inference_mode()
def test_poses_come_from_pixels_a_tick_late_and_resume_exactly():
    def tick(driver):
        driver.tick(driver.env.task.command(driver.env.world, driver.env.draws))
        views.append(driver.eyes.view)
        return driver.readings["object_quat"], driver.truth["object_quat"]

    policy, views = byfeel.load(SHIPPED), []
    driver, again = (Driver(policy, "makers", 2, Draws(0)) for _ in range(2))
    read, true = map(torch.stack, zip(*[tick(driver) for _ in range(40)], strict=True))
    late, now = (rotations.angle(read[1:], x).median() for x in (true[:-1], true[1:]))
    assert 0.01 < late < min(now, 0.15)
    misses = [np.abs(points - estimated) for _, points, estimated in views if estimated is not None]
    assert views[-1][0].std() > 10 and len(misses) > 35 and np.median(misses) < 3
    state = driver.state_dict()
    again.load_state_dict(torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, state))
    torch.testing.assert_close(tick(again), tick(driver))
    sent = driver.env.world.targets
    driver.eyes.tracks[0, -1] = 99
    tick(driver)
    assert (driver.env.world.targets == sent).all(1).tolist() == [True, False]


@needs_menagerie
def test_a_camera_run_keeps_a_student_carries_its_estimator_and_is_scored_from_pixels():
    start = {"teacher": "allegro-reorient", "teacher_share": 0, "keep_student": True}
    recipe = Recipe(estimator=SHIPPED, steps=1, episodes=2, seconds=6, **start)
    run = byfeel.train("reorient", recipe, "run")
    assert run.score.from_pixels and not run.scores["lean"].from_pixels
    assert run.score.goals.mean >= 1 and "from pixels" in run.score.title()
    moved = shutil.copytree("run/policy", "moved")
    assert byfeel.load_estimator(moved).digest == byfeel.load_estimator(SHIPPED).digest
    assert "true keypoints" in Path("run/report.html").read_text()


def test_a_kept_student_takes_the_new_objects_seat():
    student = Learning("reorient", Recipe(object="toy")).new_student()
    seat = student.object_home.clone()
    student.load_state_dict(find_teacher("allegro-reorient").student(student))
    assert torch.equal(student.object_home, seat)


def test_each_shipped_file_is_small():
    sizes = [path.stat().st_size for path in byfeel.load(SHIPPED).folder.parent.rglob("*")]
    assert 2**20 < max(sizes) < 12e6
