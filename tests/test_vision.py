from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from byfeel import SightRecipe
from byfeel.core.draws import Draws
from byfeel.core.errors import ByfeelError
from byfeel.pictures.studio import AUGMENTATIONS, Studio
from byfeel.runs.sight import Seeing
from byfeel.runtime import alignment
from byfeel.runtime.alignment import Matches
from byfeel.runtime.estimator import Seen, align, load_estimator
from byfeel.runtime.windows import Windows, box_round, favourite_roll, grid, project
from byfeel.splats.rendering import pinhole, render
from byfeel.vision import labels, papers, rollouts
from byfeel.vision.export import export
from byfeel.vision.network import Network, backbone_of
from byfeel.vision.training import SightSettings, SightTraining

LENS = np.array([[500, 0, 300.0], [0, 430, 260], [0, 0, 1]])


def studio_of(side, robot=None):
    seeing = Seeing("toy", SightRecipe(robot=robot, pixels=side))
    studio = Studio(seeing.splat, seeing.staging.solids, side, AUGMENTATIONS)
    return studio, seeing.staging, seeing.description


def degrees(one, other):
    return np.degrees(Rotation.from_matrix(one[:3, :3].T @ other[:3, :3]).magnitude())


@pytest.mark.parametrize("seed", range(5))
def test_a_pose_is_found_from_keypoints_and_refined_despite_wrong_points(seed):
    rng, turn = np.random.default_rng(seed), Rotation.random(rng=seed).as_matrix()
    model, shift = rng.uniform(-0.03, 0.03, (200, 3)), np.array([0.01, -0.02, 0.4])
    points = model @ turn.T + shift
    tangents = points[:, :2] / points[:, 2:]
    depths, doubt = points[:, 2] - shift[2], np.full(200, 5e-4)
    keypoints = Matches(model[:9].copy(), tangents[:9] + rng.normal(0, 0.004, (9, 2)), depths[:9])
    start = alignment.from_matches(keypoints)
    assert np.linalg.det(start[0]) > 0 and degrees(start[0], turn) < 8
    model[:40] = rng.uniform(-0.03, 0.03, (40, 3))
    cells, muddled = Matches(model, tangents, depths), keypoints._replace(model=model[9:18])
    assert degrees(alignment.from_matches(muddled)[0], turn) > 20
    for first in (start, alignment.best_start(muddled, cells, doubt, 0.005)):
        (found, place), _ = alignment.refine(first, cells, doubt)
        assert degrees(found, turn) < 0.3 and np.linalg.norm(place - shift) < 0.002


@pytest.mark.parametrize("box", [(20, 30, 50, 40), (400, 250, 180, 150)])
def test_a_window_shows_what_its_own_camera_would_and_its_mask_goes_back(box):
    window, (y, x) = Windows.round(np.array([box], float), LENS), np.indices((480, 640)) + 0.5
    centre = np.add(box[:2], np.divide(box[2:], 2))
    blob = np.exp(-((x - centre[0] - 12) ** 2 + (y - centre[1] + 7) ** 2) / 72)
    cut = window.cut((255 * blob[..., None].repeat(3, 2)).astype("u1"), LENS, 96)[0, ..., 0]
    ray = window.turn[0] @ np.linalg.solve(LENS, [*(centre + np.array([12, -7])), 1])
    np.testing.assert_allclose(
        cut.ravel() @ grid(96) / cut.sum(), ray[:2] / ray[2] / window.half[0], atol=0.006
    )
    mask = window.paste(cut - 0.3, LENS, (480, 640))
    assert (mask & (blob > 0.3)).sum() / (mask | (blob > 0.3)).sum() > 0.85
    corners = np.array([[-1, -1, 5], [1, 2, 5.0]])
    assert box_round(corners, LENS)[2:] == pytest.approx(np.ptp(project(corners, LENS), axis=0))


@pytest.mark.parametrize(("robot", "each"), [(None, 2.5), ("orca", 2.5), (None, 0.27)])
def test_the_labels_of_a_picture_give_back_its_pose(robot, each, monkeypatch):
    monkeypatch.setattr(rollouts, "SIMULATIONS", 8)
    monkeypatch.setattr(labels, "GAUSSIANS_A_PIXEL", each)
    studio, staging, about = studio_of(64, robot)
    batch = labels.labelled(studio, staging, 42, about, np.random.default_rng(0))
    truth = batch.truth
    assert 0.6 < truth.present.mean() < 1 and 0 <= batch.pictures.min() < batch.pictures.max() <= 1
    assert 0.5 < truth.mask.mean() / truth.whole.mean() < 0.97
    for n in np.flatnonzero(truth.doubt.sum(1) >= 12):
        seen, sure = Seen(*(x[[n]] for x in truth)), np.full((1, 256), -4.0)
        seen = seen._replace(present=np.array([9.0]), whole=seen.doubt - 0.5, doubt=sure)
        window = Windows(np.eye(3)[None], batch.half[[n]])
        pose, confidence = align(seen, window, about, batch.shots.stretch[n])
        assert degrees(pose, batch.shots.pose[n]) < 0.01 and confidence > 0.99
        np.testing.assert_allclose(pose[:3, 3], batch.shots.pose[n, :3, 3], atol=1e-4)


def test_most_windows_lay_the_long_axis_along_the_diagonal_and_the_rest_any_way():
    studio, staging, about = studio_of(32)
    along = np.array(about.outline) @ np.c_[about.axis, np.eye(3)]
    assert along.std(0)[0] >= along.std(0).max() - 1e-6
    shots = labels.labelled(studio, staging, 400, about, np.random.default_rng(0)).shots
    off = np.cos(favourite_roll(shots.pose[:, :3, :3] @ about.axis))
    assert 0.5 < np.mean(off > 0.85) < 0.75 and np.mean(off < 0) > 0.12


@pytest.mark.parametrize("views", [1, 3])
def test_a_second_look_is_rolled_as_training_favours_and_gives_the_pose(views, monkeypatch):
    seeing, estimator = Seeing("cube", SightRecipe()), load_estimator("allegro-reorient-camera")
    assert estimator.description.axis is None
    estimator.description = replace(estimator.description, axis=[0.0, 0.6, 0.8])
    windows, cut, errors, rolls = [], Windows.cut, [], []
    monkeypatch.setattr(Windows, "cut", lambda x, *rest: windows.append(x) or cut(x, *rest))
    for _, picture in papers.own_pictures(seeing.splat, seeing.staging, 8, 0):
        if seen := estimator.look(picture.rgb, picture.intrinsics, picture.box, views=views):
            errors.append(degrees(seen.centred_pose, picture.pose))
            axis = windows[-1].turn @ picture.pose[:3, :3] @ estimator.description.axis
            rolls.append(favourite_roll(axis))
    assert len(errors) > 4 and np.median(errors) < 8 and np.shape(rolls)[1] == views
    assert np.median(np.abs(np.mean(rolls, 1))) < 0.15


@pytest.mark.parametrize("pretrained", [False, True])
def test_pretrained_layers_that_make_the_finest_features_are_left_as_they_are(pretrained):
    (studio, staging, about), settings = studio_of(32), SightSettings(batch=8)
    network = Network(backbone_of("resnet18", 32, pretrained=False), about, pretrained)
    layers = network.backbone.layer1[-1].conv2, network.backbone.layer2[0].conv1
    before = [x.weight.clone() for x in layers]
    SightTraining(network, studio, staging, about, settings, Draws(0)).iterate(0.0)
    kept = [torch.equal(x.weight, y) for x, y in zip(layers, before, strict=True)]
    assert kept == [pretrained, False]


def test_a_fine_scan_keeps_its_size_in_a_small_picture():
    seeing, rng = Seeing("toy", SightRecipe()), np.random.default_rng(0)
    scan, shots = (
        replace(seeing.held.splat(12_000), antialiased=False),
        seeing.staging.usual(4, rng),
    )
    small = Studio(scan, seeing.staging.solids, 32, []).layers(
        shots.shots, pinhole(110, (32, 32)), rng
    )
    large = render(scan, shots.shots.pose, pinhole(1100, (320, 320)), (320, 320))
    assert small.held.alpha.mean() == pytest.approx(large.alpha.mean(), rel=0.12)


def test_a_network_learns_and_its_export_answers_as_it_does():
    torch.manual_seed(0)
    (studio, staging, about), settings = studio_of(32), SightSettings(batch=16, warm_up=3)
    network = Network(backbone_of("resnet10t", 32, pretrained=False), about)
    training = SightTraining(network, studio, staging, about, settings, Draws(0))
    losses = [training.iterate(0.0)["loss_mask"] for _ in range(25)]
    assert np.mean(losses[-5:]) < 0.7 * losses[0]
    torch.nn.init.constant_(network.present.bias, -50)
    export(network, about, Path("estimator"))
    estimator, pictures = (
        load_estimator("."),
        labels.labelled(studio, staging, 3, about, np.random.default_rng(0)).pictures,
    )
    with torch.no_grad():
        expected = network.eval()(torch.from_numpy(pictures))[0]
    for ours, theirs in zip(
        estimator._session.run(None, {"pictures": pictures}), expected, strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=0.03)
    image = np.zeros((60, 80, 3), np.uint8)
    assert estimator.estimate(image, LENS, box=(10, 10, 30, 30)) is None
    with pytest.raises(ByfeelError, match="bytes"):
        estimator.estimate(image / 255, LENS)
