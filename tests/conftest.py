import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import byfeel
from byfeel.core.draws import Draws
from byfeel.env import SCORING, Env, Problem, placed_starts

ROBOTS = Path(__file__).resolve().parents[2] / "shared/data/robots"
TINY = ("--steps", "120000", "--episodes", "4", "--seconds", "1", "--seed", "3")

# A shell starts background jobs with Ctrl-C ignored, which the commands tested would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def run_cli(*args, **options):
    command = [sys.executable, "-m", "byfeel", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def problem():
    return Problem.named("spin", "orca", "cube", ["joints"])


@pytest.fixture
def make_env(problem):
    def make(count=8, model="lean", conditions=SCORING, seed=0, senses=problem.senses):
        scene, draws = problem.scene(model), Draws(seed)
        starts = placed_starts(scene, count, draws)
        return Env(scene, problem.task, senses, conditions, starts, draws, count)

    return make


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A whole run through the command line: its folder, and the finished process."""
    folder = tmp_path_factory.mktemp("runs") / "tiny <b>run"
    process = run_cli("train", "spin", *TINY, "--out", folder, "--json")
    assert process.returncode == 0, process.stderr
    return folder, process


@pytest.fixture
def bundle(tmp_path):
    """A copy of the shipped policy, free to damage."""
    return shutil.copytree(byfeel.load("orca-spin").folder, tmp_path / "bundle")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium, on PATH or named by CHROMIUM")
    flags = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)
