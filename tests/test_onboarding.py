import importlib.util
import json
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from byfeel import ByfeelError, add_robot
from byfeel.core.errors import FormatError
from byfeel.objects import load_object
from byfeel.onboarding import overrides
from byfeel.onboarding.makers import write_makers
from byfeel.onboarding.notes import Notes
from byfeel.onboarding.source import read_source
from byfeel.robots import load_robot
from byfeel.robots.linkage import Linkage, driven_names
from byfeel.robots.mechanism import copy_mechanism
from byfeel.robots.mount import mount
from byfeel.sim import Scene
from byfeel.sim.shapes import add_object

# A palm that faces +z, with three fingers along +x and a thumb along +y: each root and heading.
ROOTS = {"a": ("0.045 -0.025 0", 0), "b": ("0.045 0 0", 0), "c": ("0.045 0.025 0", 0)}
ROOTS["t"] = ("0.01 0.04 0", 90)
SKEW = Rotation.from_euler("xyz", [125, -35, 40], degrees=True)
"""From those axes to the palm's own frame in the MJCF hand."""


def servos(*without):
    joints = [f"{finger}{number}" for finger in ROOTS for number in (1, 2)]
    return "".join(
        f'<position joint="{joint}" kp="2" ctrlrange="0 1.5" forcerange="-1 1"/>'
        for joint in joints
        if joint not in without
    )


def mjcf(actuators=None, extra=""):
    link = '<geom type="box" size="0.022 0.009 0.008" pos="0.022 0 0"/>'
    fingers = "".join(
        f'<body name="{name}_near" pos="{pos}" euler="0 0 {heading}"><joint name="{name}1"/>{link}'
        f'<body name="{name}_far" pos="0.044 0 0"><joint name="{name}2"/>{link}</body></body>'
        for name, (pos, heading) in ROOTS.items()
    )
    quat = " ".join(map(str, SKEW.as_quat(scalar_first=True)))
    return f"""<mujoco><option timestep="0.003"/>
      <default><joint axis="0 -1 0" range="0 86" damping="0.1" armature="0.001"/></default>
      <worldbody>
        <geom type="plane" size="1 1 1"/>
        <body name="ball" pos="1 0 1"><freejoint/><geom size="0.03"/></body>
        <body name="target" mocap="true"><geom size="0.01"/></body>
        <body name="arm" pos="0 0 1"><freejoint/><geom size="0.02"/>
          <body name="plate" pos="0.2 0 0"><joint name="wrist" range="-30 30"/>
            <frame quat="{quat}"><geom type="box" size="0.045 0.04 0.008"/>{fingers}</frame>
          </body>
        </body>
      </worldbody>
      <actuator><position joint="wrist"/>{servos() if actuators is None else actuators}</actuator>
      {extra}
    </mujoco>"""


def urdf(scale="0.001"):
    def link(name):
        shapes = "".join(
            f'<{kind}><geometry><mesh filename="package://paw/{kind}/link.stl" '
            f'scale="{scale} {scale} {scale}"/></geometry></{kind}>'
            for kind in ("visual", "collision")
        )
        inertia = '<inertia ixx="1" iyy="1" izz="5" ixy="0" ixz="0" iyz="0"/>'
        return (
            f'<link name="{name}">{shapes}<inertial><mass value="0.02"/>{inertia}</inertial></link>'
        )

    def joint(name, parent, child, pos, heading=0, more=""):
        return (
            f'<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{child}"/>'
            f'<origin xyz="{pos}" rpy="0 0 {np.radians(heading)}"/><axis xyz="0 -1 0"/>{more}'
            '<limit lower="0" upper="1.5" effort="0.8" velocity="6"/></joint>'
        )

    parts = []
    for name, (pos, heading) in ROOTS.items():
        near, far, mimic = (
            f"{name}_near",
            f"{name}_far",
            f'<mimic joint="{name}1" multiplier="0.8"/>',
        )
        parts += [link(near), link(far), joint(f"{name}1", "plate", near, pos, heading)]
        parts.append(joint(f"{name}2", near, far, "0.044 0 0", more=mimic))
    palm = '<collision><geometry><box size="0.09 0.08 0.016"/></geometry></collision>'
    return f'<robot name="paw"><link name="plate">{palm}</link>{"".join(parts)}</robot>'


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_package(text):
    for kind, width in (("visual", 10), ("collision", 18)):
        mesh = trimesh.creation.box([44, width, 16]).apply_translation([22, 0, 0])
        write(f"paw-main/{kind}/link.stl", trimesh.exchange.stl.export_stl_ascii(mesh))
    return write("paw-main/urdf/paw.urdf", text)


def prepared(text, wishes=""):
    """The mounted makers' model that would be stored, its held joints, and the notes."""
    folder, notes = Path("stored").absolute(), Notes()
    folder.mkdir()
    file = write_package(text) if text.startswith("<robot") else write("hand.xml", text)
    given = overrides.read_overrides(write("wishes.toml", wishes))
    palm, held = write_makers(read_source(file), folder, given, notes)
    spec = mujoco.MjSpec.from_file(str(folder / "makers.xml"))
    return mount(spec, palm, held).compile(), held, notes


def held_at(model, targets, seconds=1.0):
    data = mujoco.MjData(model)
    for name, angle in targets.items():
        data.ctrl[driven_names(model).index(name)] = angle
    model.opt.gravity = 0
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    return data


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BYFEEL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    folder = tmp_path_factory.mktemp("added")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BYFEEL_HOME", str(folder / "home"))
        return add_robot(write(folder / "hand.xml", mjcf()), "paw")


def test_the_hand_is_found_among_scenery_and_mounted_palm_up_whatever_its_frame(added):
    hand = added.hand
    assert (hand.palm, hand.held, len(hand.joints)) == ("plate", {"wrist": 0}, 8)
    assert added.fingers == [f"{finger}_far" for finger in ROOTS]
    normal, gravity, seat = SKEW.apply([hand.normal, hand.gravity, hand.seat], inverse=True)
    np.testing.assert_allclose(normal, [0, 0, 1], atol=0.02)
    assert 0.2 < gravity[0] < 0.55
    np.testing.assert_allclose(seat, [0.025, 0, 0.012], atol=0.0135)
    assert not added.notes.warnings
    summary = json.loads(json.dumps(added.summary()))
    assert max(summary["fit_error_mm"].values()) < 0.5
    assert {"palm", "seat", "home", "servo.delay"} <= set(summary["guessed"])
    assert "ball, target" in added.lines()["Changed"]


@pytest.mark.parametrize("fidelity", ["makers", "lean"])
def test_the_cube_is_let_go_clear_of_the_hand_and_stays(added, fidelity):
    scene = Scene(added.hand, load_object("cube"), fidelity)
    model, data = scene.model, mujoco.MjData(scene.model)
    assert scene.substeps * model.opt.timestep == pytest.approx(0.05)
    data.ctrl = data.qpos[:8] = list(added.hand.home.values())
    data.qpos[-4:] = scene.object_quat
    mujoco.mj_forward(model, data)
    assert data.contact.dist.min(initial=0) > -0.001
    mujoco.mj_step(model, data, 40 * scene.substeps)
    assert np.linalg.norm(data.qpos[-7:-4] - scene.object_pos) < 0.02


def test_the_picture_shows_the_cube_and_the_fingers_in_both_models(added):
    pixels = np.asarray(Image.open(added.picture).convert("RGB")).astype(int)
    for half in np.array_split(pixels[..., 0] - pixels[..., 2], 2):
        assert (half > 80).mean() > 0.01
        assert (half < -40).mean() > 0.01


def test_a_urdf_is_stored_whole_with_its_mimics_and_the_overrides(home, tmp_path):
    file = write_package(urdf())
    before = {path: path.read_bytes() for path in file.parents[1].rglob("*.*")}
    wishes = "gravity = [0.2, 0, -1]\nseat = [0.02, 0, 0.01]\nhome.a1 = 0.25\nservo.delay = 0.03"
    result = add_robot(file, "paw", write("wishes.toml", wishes))
    assert before == {path: path.read_bytes() for path in file.parents[1].rglob("*.*")}
    assert not {"seat", "gravity", "servo.delay", "servo.max_speed"} & set(result.notes.guessed)
    assert sorted(result.coupled) == ["a2", "b2", "c2", "t2"]

    shutil.rmtree(file.parents[1])
    (home / "robots/paw").rename(home / "robots/moved")
    hand = load_robot("moved")
    assert (hand.seat, hand.home["a1"]) == ((0.02, 0, 0.01), 0.25)
    assert (hand.servo.delay, hand.servo.max_speed) == ((0.03, 0.03), 6)
    assert not any(str(tmp_path).encode() in p.read_bytes() for p in hand.folder.rglob("*.*"))
    for fidelity in ("makers", "lean"):
        model = hand.spec(fidelity).compile()
        assert model.actuator_forcerange.tolist() == [[-0.8, 0.8]] * 4
        assert model.body("a_far").inertia.max() < 1e-5
        assert held_at(model, {"b1": 0.5}).joint("b2").qpos[0] == pytest.approx(0.4, abs=0.01)
    assert np.sort(model.geom("a_far/0").size) == pytest.approx([0.008, 0.009, 0.022], abs=2e-4)


def test_a_urdf_joint_without_a_transmission_is_held():
    drives = "".join(f'<transmission><joint name="{f}1"/></transmission>' for f in "abt")
    model, held, _ = prepared(urdf().replace("</robot>", drives + "</robot>"))
    assert (set(held), set(driven_names(model))) == ({"c1", "c2"}, {"a1", "b1", "t1"})


def test_every_kind_of_actuator_becomes_a_servo_of_the_same_strength():
    actuators = servos("a1", "a2", "b1", "b2") + (
        '<motor joint="a1" gear="2" ctrlrange="-0.3 0.3"/>'
        '<position joint="a2" gear="-2" kp="0.5" ctrlrange="-2 0" forcerange="-0.2 0.4"/>'
        '<velocity joint="b1" kv="0.1"/>'
        '<general joint="b1" biastype="affine" gainprm="5" biasprm="0 -2" ctrlrange="0 0.4"/>'
        '<intvelocity joint="b2" kp="3" actrange="0 1"/>'
    )
    model, _, notes = prepared(mjcf(actuators))
    assert model.nu == 8
    assert model.actuator("a1").forcerange.tolist() == [-0.6, 0.6]
    assert model.actuator("a2").forcerange.tolist() == [-0.8, 0.4]
    for name in ("a2", "b1"):
        assert (model.actuator(name).gainprm[0], *model.actuator(name).ctrlrange) == (2, 0, 1)
    targets = {"a1": 0.3, "a2": 0.6, "b1": 0.2, "b2": 0.5}
    data = held_at(model, targets)
    assert {name: data.joint(name).qpos[0] for name in targets} == pytest.approx(targets, abs=0.01)
    assert "Made position servos for: a1." in notes.changes


def test_coupled_joints_are_posed_as_physics_puts_them_in_both_models():
    couplings = """<tendon>
        <fixed name="pull"><joint joint="a1" coef="0.01"/><joint joint="a2" coef="0.01"/>
          <joint joint="wrist" coef="0.01"/></fixed>
        <fixed range="-0.001 0.001"><joint joint="b1" coef="0.01"/><joint joint="b2" coef="-0.01"/>
        </fixed></tendon>
      <equality><joint joint1="c1" joint2="c2" polycoef="0 0.5 0.1 0 0"/></equality>"""
    actuators = servos("a1", "a2", "b2", "c2", "t2")
    actuators += '<position tendon="pull" kp="20000" ctrlrange="0.002 0.022"/>'
    text = mjcf(actuators, couplings).replace('name="t2"', 'name="t2" stiffness="1" springref="20"')
    makers, _, notes = prepared(text, "[held]\nwrist = 0.2")
    np.testing.assert_allclose(makers.actuator("pull").ctrlrange, [0, 2], atol=1e-6)
    assert not notes.warnings
    targets = {"pull": 0.8, "b1": 0.5, "c1": 0.3, "t1": 0.0}
    posed = Linkage(makers, list(targets)).pose(np.array([list(targets.values())]))[0]
    np.testing.assert_allclose(posed[:6], [0.4, 0.4, 0.5, 0.4, 0.3, 0.5414], atol=1e-3)
    for model in (makers, copy_mechanism(makers).compile()):
        np.testing.assert_allclose(held_at(model, targets).qpos, [*posed[:7], 0.349], atol=0.03)


def test_implausible_masses_are_mended_and_named_and_the_rest_are_kept():
    text = mjcf()
    for joint, mass, moments in (("a1", 30, "1 1 1"), ("b1", 0.02, "1 1 1"), ("c1", -1, "0 0 0")):
        inertial = f'<inertial pos="0.02 0 0" mass="{mass}" diaginertia="{moments}"/>'
        text = text.replace(f'<joint name="{joint}"/>', f'<joint name="{joint}"/>{inertial}')
    model, _, notes = prepared(text)
    sound = model.body("t_near")
    for name in ("a_near", "c_near"):
        np.testing.assert_allclose(model.body(name).mass, sound.mass, rtol=0.01)
    assert model.body("b_near").mass[0] == 0.02
    assert model.body("b_near").inertia.max() < 2 * sound.inertia.max()
    told = " ".join(notes.changes)
    assert [f"{finger}_near" in told for finger in ROOTS] == [True, True, True, False]


SITES = mjcf().replace('<joint name="a1"/>', '<joint name="a1"/><site name="s"/>')
SITES = SITES.replace('<joint name="a2"/>', '<joint name="a2"/><site name="e"/>')
CORD = '<tendon><spatial name="cord"><site site="s"/><site site="e"/></spatial></tendon>'
MESH = '<asset><mesh name="m" file="tip.stl"/></asset>'
BAD = {
    "no actuators": (mjcf(""), ""),
    "tip.stl is missing": (mjcf(extra=MESH).replace('type="box"', 'type="mesh" mesh="m"', 1), ""),
    "package://paw/gone/link.stl is missing": (urdf().replace("paw/visual", "paw/gone"), ""),
    "need 0.001": (urdf(scale="1"), ""),
    "may be in millimetres": (mjcf().replace('pos="0.044 0 0"', 'pos="44 0 0"'), ""),
    "spatial tendon": (
        SITES.replace("</actuator>", f'<motor tendon="cord"/></actuator>{CORD}'),
        "",
    ),
    "closes a loop": (
        mjcf(extra='<equality><connect body1="a_far" body2="plate" anchor="0 0 0"/></equality>'),
        "",
    ),
    "only one way": (mjcf(servos("a1") + '<motor joint="a1" ctrlrange="0 1"/>'), ""),
    "must be hinges": (mjcf().replace('name="a2"', 'name="a2" type="slide"'), ""),
    "no hand": ("<mujoco><worldbody><body><geom size='1'/></body></worldbody></mujoco>", ""),
    "cannot be read as MJCF or URDF": (mjcf()[:200], ""),
    "MuJoCo cannot load": (mjcf(extra="<nonsense/>"), ""),
    "xacro": ('<robot xmlns:x="urn:xacro"><x:macro/></robot>', ""),
    "Did you mean 'gravity'": (mjcf(), "gravty = [0, 0, -1]"),
    "Did you mean 'plate'": (mjcf(), 'palm = "plat"'),
    "Did you mean 'wrist'": (mjcf(), "held.rist = 0"),
    "Did you mean 't1'": (mjcf(), "home.tt1 = 0.2"),
    "Did you mean 'max_speed'": (mjcf(), "servo.maxspeed = 3"),
    "cannot be the palm": (mjcf(), 'palm = "a_near"'),
    "`a1` in .home. must be from": (mjcf(), "home.a1 = 40"),
    "three numbers": (mjcf(), "seat = [0, nan, 0]"),
    "must point into the palm": (urdf(), "gravity = [0, 0, 1]"),
    "does not stay in this hand": (urdf(), "gravity = [0, 0, -1]\nseat = [-0.08, 0, 0.01]"),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_by_its_cause_and_leaves_nothing(cause, home):
    text, wishes = BAD[cause]
    file = write_package(text) if text.startswith("<robot") else write("hand.xml", text)
    with pytest.raises(ByfeelError, match=cause):
        add_robot(file, "paw", write("wishes.toml", wishes))
    assert not list(home.glob("robots/*"))


def test_two_hands_need_a_choice_and_the_other_is_left_out():
    both = mujoco.MjSpec.from_string('<mujoco><worldbody><body name="torso"/></worldbody></mujoco>')
    both.option.timestep = 0.003
    for side in ("left_", "right_"):
        hand = mujoco.MjSpec.from_string(mjcf())
        both.body("torso").add_frame().attach_body(hand.body("plate"), side)
    with pytest.raises(ByfeelError, match="left_plate, right_plate"):
        add_robot(write("both.xml", both.to_xml()), "paw")
    model, held, _ = prepared(both.to_xml(), 'palm = "right_plate"')
    assert (list(held), model.njnt) == (["right_wrist"], 8)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("robot.toml", "version = 1", "version = 2", "newer byfeel"),
        ("robot.toml", "version = 1", "", "version = 1"),
        ("robot.toml", "[servo]", "[servo", "not valid TOML"),
        ("robot.toml", "\nseat =", "\nseet =", "Did you mean 'seat'"),
        ("robot.toml", "\na1 =", "\n# a1 =", "lacks a1"),
        ("robot.toml", "\na1 =", "\na1 = 9 #", "must be from"),
        ("robot.toml", "wrist = 0.0", "wrist = 0.3", "`held` is missing, or has changed"),
        ("robot.toml", 'file = "', 'file = "../', "must say"),
        ("lean.xml", "<worldbody>", "", "`lean.xml` is missing, or has changed"),
    ],
)
def test_a_damaged_folder_gets_a_message(added, home, file, old, new, cause):
    path = shutil.copytree(added.hand.folder, home / "robots/copy") / file
    assert load_robot("copy").home == added.hand.home
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(FormatError, match=cause):
        load_robot("copy")


def test_the_shadow_hand_is_added_from_its_task_scene():
    package = importlib.util.find_spec("gymnasium_robotics")
    if package is None:
        pytest.skip("needs gymnasium-robotics")
    file = Path(package.origin).parent / "envs/assets/hand/manipulate_block.xml"
    result = add_robot(file, "shadow")
    hand = result.hand
    assert (hand.palm, hand.normal, len(hand.joints)) == ("robot0:palm", (0, -1, 0), 18)
    assert list(hand.held) == ["robot0:WRJ1", "robot0:WRJ0"]
    assert result.coupled == [f"robot0:{finger}FJ0" for finger in "FMRL"]
    assert not result.notes.warnings
    assert all(trial.rests > 0.9 and trial.rpm > 0.8 for trial in result.trials.values())


def test_an_object_takes_neither_scale_nor_contact_masks_from_a_hands_defaults():
    defaults = '<mesh scale="0.001 0.001 0.001"/><geom contype="0" conaffinity="0"/>'
    spec = mujoco.MjSpec.from_string(f"<mujoco><default>{defaults}</default></mujoco>")
    add_object(spec, load_object("toy"), "makers", np.zeros(3))
    model = spec.compile()
    assert (
        model.geom_rbound.max() > 0.03 and model.geom_contype.all() and model.geom_conaffinity.all()
    )
