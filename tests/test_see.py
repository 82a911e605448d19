import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import needs_menagerie, needs_opengl, run_cli
from PIL import Image
from scipy.spatial.transform import Rotation

import byfeel
from byfeel import SightRecipe, splats
from byfeel.cli import main
from byfeel.core.errors import ByfeelError
from byfeel.objects import load_object
from byfeel.pictures.shots import poses
from byfeel.pictures.studio import to_bytes
from byfeel.runs.sight import Seeing
from byfeel.runtime.windows import box_round
from byfeel.vision import papers
from byfeel.vision.exam import Exam, Picture, mark

QUICK = {"backbone": "resnet10t", "pretrained": False, "pixels": 32, "pictures": 8}
LENS = np.array([[700, 0, 250.0], [0, 640, 270], [0, 0, 1]])
SHIPPED = "allegro-reorient-camera"


@pytest.fixture(scope="module")
def estimator():
    return byfeel.load_estimator(SHIPPED)


@pytest.fixture(scope="module")
def snapshots():
    """Of the cube, away from the middle of a camera with oblong pixels."""
    cube, rng = load_object("cube"), np.random.default_rng(0)
    pose = poses(
        Rotation.random(6, rng).as_matrix(), rng.uniform([0, -0.1, 0.4], [0.2, 0.1, 0.5], (6, 3))
    )
    corner = LENS + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
    images = splats.render(cube.splat(), pose, corner, (640, 480))
    boxes = box_round(cube.outline @ pose[:, :3, :3].mT + pose[:, None, :3, 3], corner)
    frames = to_bytes(images.over([0.3, 0.3, 0.25]).clip(0, 1))
    return [
        Picture(f"{n:06}", frames[n], LENS, boxes[n], pose[n], images.alpha[n] > 0.5)
        for n in range(6)
    ]


def test_the_shipped_estimator_copes_with_any_intrinsics_and_gives_a_mask(estimator, snapshots):
    rows = [mark(estimator, picture)[0] for picture in snapshots]
    assert np.median([row["degrees"] for row in rows]) < 6
    assert np.median([row["mm"] for row in rows]) < 12
    assert min(row["mask_iou"] for row in rows) > 0.85


def test_without_a_box_the_whole_picture_is_searched(estimator, snapshots):
    pose = estimator.estimate(snapshots[0].rgb, LENS)
    assert np.linalg.norm(pose[:3, 3] - snapshots[0].pose[:3, 3]) < 0.03


@pytest.mark.parametrize("box", [None, (200, 150, 120, 120), (-500, -500, 50, 50)])
def test_a_frame_with_no_object_is_not_seen(estimator, box):
    noise = np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8)
    for frame in (noise, np.zeros_like(noise), np.full_like(noise, 255)):
        assert estimator.estimate(frame, LENS, box) is None


def test_a_flip_is_counted_apart_from_the_mean_error(estimator, snapshots):
    half_turn = np.diag([1.0, -1, -1, 1])
    wrong = [x._replace(pose=x.pose @ half_turn) for x in snapshots[:2]]
    fair = Exam.of([mark(estimator, x)[0] for x in snapshots])
    mixed = Exam.of(fair.rows + [mark(estimator, x)[0] for x in wrong])
    assert mixed.flipped.mean * 8 == fair.flipped.mean * 6 + 2
    assert mixed.degrees == fair.degrees and mixed.add_mm.mean > fair.add_mm.mean + 5


def test_a_follower_gives_poses_in_the_palms_frame_and_gives_up_on_a_lost_object(
    estimator, snapshots
):
    for seed, picture in enumerate(snapshots):
        camera = poses(Rotation.random(rng=seed).as_matrix(), np.array([0.1, 0.0, 0.3]))
        true, blank = np.linalg.inv(camera) @ picture.pose, np.zeros_like(picture.rgb)
        follower = byfeel.Follower(estimator, LENS, camera, true[:3, 3] + 0.005)
        assert follower.read(blank) is None
        reading = follower.read(picture.rgb)
        turn = Rotation.from_quat(reading["object_quat"], scalar_first=True).as_matrix()
        np.testing.assert_allclose(camera[:3, :3] @ turn, follower.sighting.pose[:3, :3], atol=1e-6)
        assert np.linalg.norm(reading["object_pos"] - true[:3, 3]) < 0.03
    assert all(follower.read(picture.rgb) for _ in range(5))
    assert [follower.read(blank) is None for _ in range(11)] == [False] * 9 + [True] * 2
    assert follower.read(picture.rgb) and not [follower.read(blank) for _ in range(2)][-1]
    elsewhere = byfeel.Follower(estimator, LENS, camera, true[:3, 3] + 0.2 * camera[2, :3])
    elsewhere.track = elsewhere.track._replace(box=picture.box)
    assert elsewhere.read(picture.rgb) is None and elsewhere.sighting
    for wrong, cause in ((camera.T, "transposed"), (poses(np.eye(3), [0, 0, 360]), "metres")):
        with pytest.raises(ByfeelError, match=cause):
            byfeel.Follower(estimator, LENS, wrong, [0, 0, 0])


def test_an_estimator_runs_without_torch_or_mujoco():
    code = (
        f"import byfeel, numpy, sys; e = byfeel.load_estimator({SHIPPED!r}); byfeel.Follower;"
        "e.estimate(numpy.zeros((64, 64, 3), 'u1'), numpy.diag([99, 99, 1]), (0, 0, 40, 40));"
        "assert not {'torch', 'mujoco', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@needs_opengl
@needs_menagerie
def test_the_shipped_estimator_carries_over_to_mujocos_renderer(estimator, monkeypatch):
    monkeypatch.setattr("byfeel.vision.rollouts.SIMULATIONS", 16)
    seeing, sets = Seeing("cube", SightRecipe(robot="allegro")), {}
    for name, picture in papers.mujoco_pictures(seeing.held, seeing.staging, 12, 7):
        sets.setdefault(name, []).append(mark(estimator, picture)[0])
    normal, empty = Exam.of(sets["normal"]), Exam.of(sets["empty"])
    assert normal.accuracy.mean > 0.6 and normal.mask_iou.mean > 0.85
    assert empty.not_seen.mean == 1


@pytest.fixture
def album(snapshots):
    folder, labels = Path("album"), {"gt": {}, "gt_info": {}, "camera": {}}
    (folder / "rgb").mkdir(parents=True)
    for n, x in enumerate(snapshots):
        Image.fromarray(x.rgb).save(folder / "rgb" / f"{x.name}.png")
        pose = {
            "cam_R_m2c": x.pose[:3, :3].ravel().tolist(),
            "cam_t_m2c": list(1000 * x.pose[:3, 3]),
        }
        labels["gt"][n] = [{"obj_id": 4, **pose}, {"obj_id": 5, **pose}]
        labels["gt_info"][n] = [{"bbox_visib": list(x.box), "visib_fract": 1.0 if n else 0.5}] * 2
        labels["camera"][n] = {"cam_K": LENS.ravel().tolist()}
    for name, content in labels.items():
        (folder / f"scene_{name}.json").write_text(json.dumps(content))
    return folder


def test_photographs_in_bops_format_are_scored(album, estimator, snapshots, capsys):
    main(["exam", SHIPPED, str(album), "--number", "4", "--json"])
    told, own = json.loads(capsys.readouterr().out), [mark(estimator, x)[0] for x in snapshots[1:]]
    assert told["pictures"] == 5
    assert told["add_mm"]["mean"] == pytest.approx(np.mean([row["add_mm"] for row in own]))


@pytest.mark.parametrize(
    ("number", "damage", "cause"),
    [
        (None, None, "4, 5. Say which"),
        (7, None, "Unknown object number"),
        (4, ("scene_gt.json", "[1"), "not JSON"),
        (4, ("scene_camera.json", "{}"), "not BOP's"),
        (4, ("rgb/000002.png", None), "lacks the photograph 000002"),
    ],
)
def test_a_faulty_album_is_refused(album, estimator, number, damage, cause):
    if damage:
        (album / damage[0]).write_text(damage[1]) if damage[1] else (album / damage[0]).unlink()
    with pytest.raises(ByfeelError, match=cause):
        byfeel.examine(estimator, album, number)


def test_see_resumes_exactly_and_says_when_there_is_no_opengl(monkeypatch):
    monkeypatch.setattr("byfeel.core.tensors.CHECKPOINT_SECONDS", 0)
    monkeypatch.setenv("MUJOCO_GL", "disable")
    recipe = SightRecipe(steps=380, **QUICK)

    def stop_midway(progress):
        if progress.done > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        byfeel.see("toy", recipe, "stopped", stop_midway)
    sight = byfeel.see("toy", recipe, "stopped")
    assert "OpenGL" in sight.skipped and list(sight.exams) == ["own"]
    assert sight.training_pictures == 384 and 0 < sight.picture_share < 1
    assert "libosmesa6" in Path("stopped/report.html").read_text()

    flags = ["--backbone", "resnet10t", "--no-pretrained", "--pixels", 32, "--pictures", 8]
    process = run_cli("see", "toy", "--steps", 380, *flags, "--out", "whole", "--json")
    assert json.loads(process.stdout)["normal"] is None
    assert byfeel.load_estimator("whole").digest == byfeel.load_estimator("stopped").digest
    with pytest.raises(ByfeelError, match="different run"):
        byfeel.see("toy", SightRecipe(steps=500, **QUICK), "whole")
    with pytest.raises(ByfeelError, match="too many to drive a hand"):
        byfeel.train("reorient", byfeel.Recipe(object="toy", estimator="whole"))
    graph = Path("whole/estimator/estimator.onnx")
    assert str(Path.cwd()).encode() not in graph.read_bytes()
    graph.write_bytes(graph.read_bytes()[:-9])
    with pytest.raises(ByfeelError, match="damaged"):
        byfeel.load_estimator("whole")


@pytest.mark.parametrize(
    ("held", "options", "cause"),
    [
        ("cub", {}, "Did you mean 'cube'"),
        ("cube", {"backbone": "resnet19"}, "timm has no model"),
        ("cube", {"backbone": "vit_tiny_patch16_224"}, "strides"),
        ("cube", {"backbone": "swin_tiny_patch4_window7_224"}, "strides"),
        ("cube", {"augment": ("lights",)}, "Did you mean 'light'"),
        ("cube", {"robot": "shadow"}, "--policy"),
        ("cube", {"robot": "leap", "policy": "orca-spin"}, "drives the robot orca"),
        ("cube", {"pixels": 50}, "multiple of 16"),
    ],
)
def test_a_bad_recipe_is_refused_and_leaves_nothing(held, options, cause):
    with pytest.raises(ByfeelError, match=cause):
        byfeel.see(held, SightRecipe(**options))
    assert not list(Path().iterdir())


STUDY = """
Task = "See"
metric = "own"
margin = 0.05
seeds = 2
pictures = 8
photos = "album"
number = 4
[budget]
steps = 96
[arms."<i>all"]
backbone = "resnet10t"
pretrained = false
pixels = 32
[arms.plain]
augment = ["none"]
"""


@needs_opengl
def test_a_study_of_estimators_pairs_its_arms_and_is_not_trained_twice(album, capsys):
    Path("s.toml").write_text(STUDY)
    assert byfeel.study_cost("s.toml").estimators == 4
    results = byfeel.study("s.toml", workers=2)
    assert not results.failures and results.comparisons[0].ruling.verdict == "undecided"
    assert set(results.arms["plain"]) == {"normal", "hostile", "own", "photos"}
    rows = list(csv.DictReader(Path("runs/s/trials.csv").read_text().splitlines()))
    assert {row["arm"] for row in rows} == {"<i>all", "plain"}
    assert "<i>" not in Path("runs/s/report.html").read_text()
    main(["study", "s.toml"])
    assert "All are finished" in capsys.readouterr().err


@needs_opengl
def test_the_studies_of_estimators_are_checked_before_training():
    shutil.copy(Path(__file__).parents[1] / "studies/vision.toml", "v.toml")
    assert byfeel.study_cost("v.toml").estimators == 24
    plain = STUDY.replace('photos = "album"\nnumber = 4\n', "")
    for old, new, cause in [
        ('"own"', '"photos"', "where the `photos`"),
        ('augment = ["none"]', "pixels = 32", "same as"),
        ("augment", "senses", "senses"),
    ]:
        Path("s.toml").write_text(plain.replace(old, new))
        with pytest.raises(ByfeelError, match=cause):
            byfeel.study_cost("s.toml")
