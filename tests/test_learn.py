from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import byfeel
from byfeel.core.draws import Draws
from byfeel.core.tensors import load_state, save_state
from byfeel.learn import practice, precision
from byfeel.learn.distil import Distillation, StudentSettings
from byfeel.learn.export import export
from byfeel.learn.ppo import PPOSettings
from byfeel.learn.teacher import TeacherTraining
from byfeel.learn.untaught import UntaughtTraining
from byfeel.policy.sizes import SIZES
from byfeel.policy.student import Student
from byfeel.policy.transformer import Block
from byfeel.runs.learning import Learning


def new_student(**options):
    return Learning("spin", byfeel.Recipe(**options)).new_student()


def test_the_teacher_learns_to_spin_and_a_blind_student_learns_from_it(problem):
    torch.manual_seed(0)
    settings = PPOSettings()
    teacher = TeacherTraining(problem, settings, Draws(0))
    taught = [teacher.iterate(0.0) for _ in range(1_600_000 // teacher.steps_per_iteration)]
    assert abs(taught[0]["rpm"]) < 2 and taught[-1]["rpm"] > 4

    student = new_student()
    lesson = Distillation(problem, student, teacher.weights(), StudentSettings(), Draws(1))
    learnt = [lesson.iterate(done) for done in np.linspace(0, 0.95, 40)]
    assert learnt[-1]["action_loss"] < 0.5 * learnt[0]["action_loss"]
    assert learnt[-1]["rpm"] > 3


def test_a_gait_is_found_for_another_hand_and_its_teacher_starts_from_it(monkeypatch):
    monkeypatch.setattr(practice, "GRASPS", 256)
    torch.manual_seed(0)
    learning = Learning("spin", byfeel.Recipe(robot="leap"))
    settings = replace(learning.ppo, envs=256)
    teacher = TeacherTraining(learning.problem, settings, Draws(0))
    found = [teacher.iterate(x)["rpm"] for x in np.linspace(0, 0.7 * settings.gait_share, 30)]
    assert abs(found[0]) < 1 and found[-1] > 2.5
    save_state(path := Path("state"), teacher.state_dict())
    resumed = TeacherTraining(learning.problem, settings, Draws(0))
    resumed.load_state_dict(load_state(path))
    assert np.mean([resumed.iterate(0.5)["rpm"] for _ in range(3)]) > 2
    assert resumed.state_dict()["gait"] is None
    seen = resumed.actor.mlp.trunk[0].weight.any(0)
    assert seen[: 6 + 3 * 16].all() and not seen[6 + 3 * 16 :].any()
    assert not Learning("spin", byfeel.Recipe("leap", senses=("joints", "pose"))).ppo.blind


def test_a_processor_without_bfloat16_trains_in_float32(problem, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda: False)
    teacher = TeacherTraining(problem, PPOSettings(envs=16), Draws(0))
    layer, seen = teacher.actor.mlp.trunk[0], set()
    layer.register_forward_hook(lambda _, __, output: seen.add(output.dtype))
    before = layer.weight.clone()
    teacher.iterate(0.0)
    assert seen == {torch.float32} and not torch.equal(layer.weight, before)


def test_the_bundle_repeats_the_student_across_a_reset(tiny_run, make_env):
    student = new_student()
    student.load_state_dict(load_state(tiny_run[0] / "student.safetensors")["weights"])
    policy, env = byfeel.load(tiny_run[0]), make_env(1)
    for rate in (2.0, -0.5):
        policy.reset()
        state = torch.zeros(1, student.state_size)
        for _ in range(25):
            readings = env.readings()
            with torch.no_grad():
                expected, state = student(readings, torch.tensor([[rate]]), state)
            targets = policy.act(joint_pos=readings["joint_pos"][0], spin_rate=rate)
            np.testing.assert_allclose(targets, expected["targets"][0], atol=1e-5)
            guess = expected["guess_object_pos"][0]
            np.testing.assert_allclose(policy.guess["object_pos"], guess, atol=1e-5)
            env.step(expected["targets"])


def test_the_graph_takes_only_declared_channels_and_holds_no_paths(tiny_run):
    import onnx

    graph = (tiny_run[0] / "policy/policy.onnx").read_bytes()
    inputs = [value.name for value in onnx.load_from_string(graph).graph.input]
    assert inputs == ["joint_pos", "spin_rate", "state"]
    assert b"student.py" not in graph and b"site-packages" not in graph


def test_a_block_equals_torchs_encoder_layer_on_the_tokens_it_keeps():
    torch.manual_seed(0)
    size = SIZES["small"]
    ours = Block(size)
    theirs = torch.nn.TransformerEncoderLayer(
        size.width, size.heads, size.feedforward, 0.0, batch_first=True, norm_first=True
    )
    attention = theirs.self_attn
    attention.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    attention.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    attention.out_proj = ours.merge
    theirs.linear1, theirs.linear2 = ours.feedforward[1], ours.feedforward[3]
    tokens = torch.randn(3, 14, size.width)
    torch.testing.assert_close(ours(tokens, 2), theirs(tokens)[:, :2], atol=1e-5, rtol=0)


def test_the_papers_size_has_its_number_of_weights():
    student = new_student(network_size="paper")
    assert sum(weight.numel() for weight in student.parameters()) == pytest.approx(2.4e6, rel=0.02)


def test_export_refuses_a_student_that_reads_an_undeclared_channel(problem, tmp_path):
    class Peeking(Student):
        def perceive(self, readings, command, state):
            return super().perceive(readings, command + readings["object_pos"][:, :1], state)

    recipe = Learning("spin", byfeel.Recipe()).recipe
    student = Peeking(problem.scene("lean"), problem.senses, problem.task, recipe)
    with pytest.raises(ValueError, match="reads 'object_pos'"):
        export(student, problem, "spin", byfeel.Recipe(), tmp_path / "policy")
    assert not list(tmp_path.iterdir())


def test_an_lstm_on_every_sense_exports_and_checks_each_channel(tmp_path, make_env):
    recipe = byfeel.Recipe(senses=("joints", "motors", "current", "pose", "noise"), memory="lstm")
    learning = Learning("spin", recipe)
    student = learning.new_student()
    export(student, learning.problem, "spin", recipe, tmp_path / "policy")
    policy, env = byfeel.load(tmp_path / "policy"), make_env(3, senses=learning.problem.senses)
    readings, command = env.readings(), torch.ones(3, 1)
    expected, _ = student(readings, command, torch.zeros(3, student.state_size))
    inputs = {name: rows.numpy() for name, rows in {**readings, "spin_rate": command}.items()}
    outputs, _ = policy.step(inputs, policy.fresh_state(3))
    np.testing.assert_allclose(outputs["targets"], expected["targets"].detach(), atol=1e-5)
    one = {name: rows[0] for name, rows in readings.items()}
    for name, wrong, unit in (("current", 200.0, "amperes"), ("object_pos", 40.0, "metres")):
        with pytest.raises(ValueError, match=f"Give {unit}"):
            policy.act(**{**one, name: one[name] + wrong}, spin_rate=1)


@pytest.mark.parametrize("memory", ["frame", "mlp", "lstm", "transformer"])
def test_a_memory_sees_its_window_and_no_further(memory):
    student, angles = new_student(memory=memory, history=4), 0.1 * torch.randn(8, 1, 16)

    def last_action(changed):
        state = torch.zeros(1, student.state_size)
        for tick, row in enumerate(angles):
            readings = {"joint_pos": row + 0.1 * (tick == changed)}
            view, kept = student.perceive(readings, torch.ones(1, 1), state)
            _, state = student.move(torch.zeros(1, 16), kept._replace(targets=angles[0]))
        return student.think(view)[0]

    # A frame's speed reaches one tick further back.
    oldest = 7 - (1 if memory == "frame" else 4)
    assert not torch.equal(last_action(oldest), last_action(None))
    assert torch.equal(last_action(oldest - 1), last_action(None))


@pytest.mark.parametrize("reconstruction", [True, False])
def test_only_with_reconstruction_does_the_guess_shape_the_network(reconstruction):
    student = new_student(reconstruction=reconstruction)
    student.think(torch.randn(2, student.view_size))[1].sum().backward()
    assert student.reconstruct.weight.grad is not None
    assert (student.network.frame.weight.grad is not None) == reconstruction


def test_without_a_teacher_the_actor_sees_only_its_senses_and_resumes_exactly(tmp_path):
    learning = Learning("spin", byfeel.Recipe(method="ppo", memory="frame", senses=("pose",)))
    one, other = (
        UntaughtTraining(learning.problem, learning.new_student(), PPOSettings(envs=64), Draws(0))
        for _ in range(2)
    )
    before = one.student.act.both.weight.clone()
    errors = [one.iterate(0.0)["object_rmse_mm"] for _ in range(8)]
    assert not torch.equal(one.student.act.both.weight, before) and errors[-1] < 0.7 * errors[0]
    obs = one.observe()
    assert torch.equal(one.actor(obs), one.actor(obs.clone().set("state", obs["state"] + 1)))

    save_state(tmp_path / "state", one.state_dict())
    other.load_state_dict(load_state(tmp_path / "state"))
    for learner in (one, other):
        torch.manual_seed(1)
        learner.iterate(0.5)
    torch.testing.assert_close(one.weights(), other.weights(), rtol=0, atol=0)


def test_muon_stays_in_float32_without_bfloat16_and_takes_the_same_step(monkeypatch):
    def step(has):
        monkeypatch.setattr(precision, "has_bfloat16", lambda: has)
        weight = torch.zeros(32, 48, requires_grad=True)
        weight.grad = torch.randn(32, 48, generator=torch.Generator().manual_seed(0))
        with precision.no_slow_casts():
            torch.optim.Muon([weight], lr=1.0).step()
        return weight.detach()

    rounded, exact = step(True), step(False)
    assert torch.equal(rounded, rounded.bfloat16().float())
    assert not torch.equal(exact, exact.bfloat16().float())
    torch.testing.assert_close(exact, rounded, atol=0.02, rtol=0)
