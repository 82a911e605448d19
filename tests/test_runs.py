import csv
import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from conftest import TINY, run_cli

import byfeel
from byfeel.cli import main
from byfeel.core import files
from byfeel.runs.folder import claim, default_folder
from byfeel.runs.presets import resolve
from byfeel.tasks import Spin

# Checkpoints after every iteration, and sends itself a signal partway through a stage.
INTERRUPTED = """
import os, sys
from byfeel.core import tensors
from byfeel.cli import main, output

name, number = sys.argv[1], int(sys.argv[2])
tensors.CHECKPOINT_SECONDS = 0
def watch(progress):
    print(progress.stage, progress.done, file=sys.stderr, flush=True)
    if progress.stage == name and 0.4 < progress.done < 1:
        os.kill(os.getpid(), number)
output._log = lambda: watch
main(sys.argv[3:])
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_train_prints_its_score_and_fills_the_folder(tiny_run):
    folder, process = tiny_run
    result = json.loads(process.stdout)
    assert (result["model"], result["episodes"], result["lean"]["model"]) == ("makers", 4, "lean")
    assert result["teacher_steps_per_second"] > 0 and result["training_steps"] >= 120_000
    assert "teacher: 100%" in process.stderr and "RPM" in process.stderr
    with (folder / "trials.csv").open() as file:
        rpm = [float(row["rpm"]) for row in csv.DictReader(file) if row["arm"] == "makers"]
    assert sum(rpm) / 4 == pytest.approx(result["rpm"]["mean"], abs=1e-3)
    assert byfeel.evaluate(folder, episodes=4, seconds=1, seed=3).rpm.mean == result["rpm"]["mean"]
    assert not [*folder.glob("*.checkpoint"), *folder.glob("*.partial")]


def test_a_run_that_is_killed_and_interrupted_ends_exactly_like_an_undisturbed_one(tiny_run):
    command = ("train", "spin", *TINY, "--out", "run", "--json")

    def interrupt(stage, number):
        program = [sys.executable, "-c", INTERRUPTED, stage, str(int(number)), *command]
        return subprocess.run(program, capture_output=True, text=True)

    assert interrupt("teacher", signal.SIGKILL).returncode == -signal.SIGKILL
    with pytest.raises(ValueError, match="unfinished run"):
        byfeel.load("run")
    second = interrupt("student", signal.SIGINT)
    assert float(second.stderr.split()[1]) > 0.4
    assert second.returncode == 130 and "Traceback" not in second.stderr
    assert "teacher" not in interrupt("makers score", signal.SIGKILL).stderr
    last = run_cli(*command)
    assert last.stderr.startswith("makers score:  50%")
    assert byfeel.load("run").manifest == byfeel.load(tiny_run[0]).manifest
    assert json.loads(last.stdout)["rpm"] == json.loads(tiny_run[1].stdout)["rpm"]


def test_a_finished_run_is_reported_again_and_never_overwritten(tiny_run, tmp_path, capsys):
    folder = shutil.copytree(tiny_run[0], tmp_path / "moved")
    before = contents(folder)
    main(["train", "spin", *TINY, "--out", str(folder), "--json"])
    assert json.loads(capsys.readouterr().out)["rpm"] == json.loads(tiny_run[1].stdout)["rpm"]
    with pytest.raises(ValueError, match="seed is 3 there, not 4"):
        byfeel.train("spin", byfeel.Recipe(steps=120_000, episodes=4, seconds=1, seed=4), folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["notes.txt", "config.json"])
def test_a_folder_of_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(ValueError, match="occupied"):
        byfeel.train("spin", out=tmp_path)
    with pytest.raises(ValueError, match="is a file"):
        byfeel.train("spin", out=tmp_path / name)
    assert contents(tmp_path) == {tmp_path / name: b'{"mine": 1}'}


def test_a_folder_serves_one_process_and_one_set_of_settings(tmp_path):
    config = {"options": {"seed": 0}, "teacher": {"envs": 1}}
    with claim(tmp_path, config, "done"), pytest.raises(ValueError, match="Another process"):
        claim(tmp_path, config, "done").__enter__()
    (tmp_path / "teacher.checkpoint").touch()
    with pytest.raises(ValueError, match="other training settings"):
        claim(tmp_path, {**config, "teacher": {"envs": 2}}, "done").__enter__()


def test_a_users_file_can_be_mended_only_until_something_has_been_learnt(tmp_path):
    for code in ("faulty", "mended"):
        with claim(tmp_path, {"options": {}, "task_code": code}, "done"):
            assert code in (tmp_path / "config.json").read_text()
    (tmp_path / "done").touch()
    with pytest.raises(ValueError, match="a change to the task's file"):
        claim(tmp_path, {"options": {}, "task_code": "edited"}, "done").__enter__()


def test_a_run_begun_under_other_tuning_carries_on_and_records_it(tmp_path):
    for entropy in (1, 2, 3):
        config = {"options": {"seed": 0}, "teacher": {"entropy": entropy}}
        with claim(tmp_path, config, "done", tuning=["teacher"]):
            stored = json.loads((tmp_path / "config.json").read_text())
            (tmp_path / "teacher.checkpoint").touch()
    assert (stored["teacher"], stored["begun_with"]) == (
        {"entropy": 3},
        {"teacher": {"entropy": 1}},
    )


def test_different_options_get_different_default_folders():
    recipes = [byfeel.Recipe(), byfeel.Recipe(seed=1), byfeel.Recipe(minutes=5), byfeel.Recipe()]
    folders = [
        default_folder("spin", resolve(x, Spin()), resolve(recipes[0], Spin())) for x in recipes
    ]
    assert len(set(folders)) == 3 and folders[0].as_posix() == "runs/orca-spin"


def test_stored_scores_are_never_shown_for_another_policy(tiny_run, tmp_path, bundle):
    folder = shutil.copytree(tiny_run[0], tmp_path / "run")
    recipe = byfeel.Recipe(steps=120_000, episodes=4, seconds=1, seed=3)
    shutil.copytree(bundle, folder / "policy", dirs_exist_ok=True)
    with pytest.raises(ValueError, match="score of another policy"):
        byfeel.train("spin", recipe, folder)
    (folder / "student.safetensors").unlink()
    with pytest.raises(ValueError, match="has lost student"):
        byfeel.train("spin", recipe, folder)


def test_a_run_without_a_teacher_or_any_sense_is_whole(tmp_path):
    options = {"method": "ppo", "memory": "frame", "senses": ("none",)}
    run = byfeel.train("spin", byfeel.Recipe(steps=1, episodes=2, seconds=0.2, **options))
    assert run.training_steps > 0 and not (run.folder / "teacher.safetensors").exists()
    assert byfeel.load(run.folder).act(spin_rate=1.0).shape == (16,)


def test_a_run_that_lacks_the_optional_keys_opens(tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run[0], tmp_path / "run")
    config = files.read_document(folder / "config.json", "run", 1)
    del config["options"]["method"], config["options"]["reconstruction"]
    files.write_document(folder / "config.json", "run", 1, config)
    score = files.read_document(folder / "score-makers.json", "score", 1)
    del score["constant_rmse_mm"]
    files.write_document(folder / "score-makers.json", "score", 1, score)
    recipe = byfeel.Recipe(steps=120_000, episodes=4, seconds=1, seed=3)
    run = byfeel.train("spin", recipe, folder)
    assert run.scores["makers"].rpm.mean == json.loads(tiny_run[1].stdout)["rpm"]["mean"]
    with pytest.raises(ValueError, match="method is distil there, not ppo"):
        byfeel.train("spin", replace(recipe, method="ppo"), folder)
