import gzip
import json
import re
import shutil
import struct
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import gsply
import numpy as np
import pytest
import trimesh
from conftest import scan
from scipy.spatial import KDTree
from scipy.special import logit
from test_splats import LENS, SIZE, around, cloud

import byfeel
from byfeel.core.errors import ByfeelError
from byfeel.objects import load_object
from byfeel.splats import Splat, load, render, save


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BYFEEL_HOME", str(tmp_path / "home"))


def sample(terms=16):
    splat = cloud(300, terms)
    quats = splat.quats / np.linalg.norm(splat.quats, axis=1, keepdims=True)
    return replace(splat, quats=quats, opacities=splat.opacities.clip(0.01, 0.99), sh=splat.sh / 3)


def theirs(splat):
    logs = {"scales": np.log(splat.scales), "opacities": logit(splat.opacities)}
    rest = {"sh0": splat.sh[:, 0].copy(), "shN": splat.sh[:, 1:].copy()}
    return gsply.GSData.from_arrays(
        means=splat.means.copy(), quats=splat.quats.copy(), **logs, **rest, format="ply"
    )


def write_ply(splat, path, encoding="binary_little_endian", newline="\n"):
    """With shuffled fields, of several types, among others that mean nothing to a splat."""
    fields = dict(zip("xyz", splat.means.T, strict=True)) | {"opacity": logit(splat.opacities)}
    rest = np.hstack([splat.sh[:, 1:, channel] for channel in range(3)])
    for name, table in (
        *(("scale", np.log(splat.scales)), ("rot", splat.quats)),
        *(("f_dc", splat.sh[:, 0]), ("f_rest", rest), ("label", np.ones((len(splat), 1)))),
    ):
        fields |= {f"{name}_{n}": column for n, column in enumerate(table.T)}
    names = np.random.default_rng(0).permutation(list(fields)).tolist()
    kinds = dict.fromkeys(names, ("float", "f4")) | {
        "y": ("double", "f8"),
        "label_0": ("uchar", "u1"),
    }
    table = np.zeros(len(splat), [(x, "<>"["big" in encoding] + kinds[x][1]) for x in names])
    for name in names:
        table[name] = fields[name]
    lines = ["ply", f"format {encoding} 1.0", "comment a scan", f"element vertex {len(splat)}"]
    lines += [*(f"property {kinds[x][0]} {x}" for x in names), "end_header", ""]
    text = newline.join(" ".join(map(str, row)) for row in table.tolist()).encode()
    Path(path).write_bytes(
        newline.join(lines).encode() + (text if encoding == "ascii" else table.tobytes())
    )


def gap(one, other, turn=None):
    cameras = around(6, 5)
    others = cameras if turn is None else cameras @ turn
    return np.abs(
        render(one, cameras, LENS, SIZE).rgb - render(other, others, LENS, SIZE).rgb
    ).mean()


@pytest.mark.parametrize("terms", [1, 4, 9, 16])
@pytest.mark.parametrize(
    "how", [("binary_little_endian", "\n"), ("binary_big_endian", "\r\n"), ("ascii", "\r\n")]
)
def test_a_ply_is_read_by_its_fields_names(terms, how):
    write_ply(splat := sample(terms), "scan.PLY", *how)
    read = load("scan.PLY")
    for name in ("means", "quats", "scales", "opacities", "sh"):
        np.testing.assert_allclose(getattr(read, name), getattr(splat, name), atol=1e-6)


def test_what_is_saved_opens_in_gsply_and_keeps_its_mode():
    save(splat := replace(sample(), antialiased=True), "a.ply")
    np.testing.assert_array_equal(gsply.plyread("a.ply").shN, splat.sh[:, 1:])
    assert load("a.ply").antialiased and gap(load("a.ply"), splat) < 1e-6


@pytest.mark.parametrize("terms", [1, 16])
def test_a_compressed_ply_looks_the_same(terms):
    Path("a.ply").write_bytes(gsply.compress_to_bytes(theirs(splat := sample(terms))))
    assert gap(load("a.ply"), splat) < 0.006 < 0.05 < gap(cloud(300, terms, seed=1), splat)


@pytest.mark.parametrize("version", [3, 4])
def test_an_spz_is_turned_to_a_plys_axes_with_its_harmonics(version):
    gsply.write_spz("a.spz", theirs(sample()), version=version)
    raw = gsply.read_spz("a.spz")
    sh, opacities = np.hstack([raw.sh0[:, None], raw.shN]), 1 / (1 + np.exp(-raw.opacities))
    stored = Splat(raw.means, raw.quats, np.exp(raw.scales), opacities, sh)
    assert gap(stored, sample()) < 0.01
    assert gap(load("a.spz"), stored, np.diag([1, -1, -1, 1])) < 1e-5


def test_an_spz_of_version_2_is_read_as_its_layout_says():
    splat = sample(1)
    quats = splat.quats * np.sign(splat.quats[:, :1])
    fixed = np.round(splat.means * 4096).astype("<i4", order="C").view("u1").reshape(-1, 4)[:, :3]
    parts = [255 * splat.opacities, 255 * (0.5 + 0.15 * splat.sh[:, 0])]
    parts += [16 * (np.log(splat.scales) + 10), 127.5 * (quats[:, 1:] + 1)]
    body = fixed.tobytes() + b"".join(x.round().clip(0, 255).astype("u1").tobytes() for x in parts)
    header = struct.pack("<4s2I4B", b"NGSP", 2, len(splat), 0, 12, 0, 0)
    Path("a.spz").write_bytes(gzip.compress(header + body))
    assert gap(load("a.spz"), splat, np.diag([1, -1, -1, 1])) < 0.01


def test_a_compressed_ply_without_colour_bounds_has_colours_from_0_to_1():
    content = gsply.compress_to_bytes(theirs(sample(1)))
    head, body = content.split(b"end_header\n")
    bounds = np.frombuffer(body, "<f4", 2 * 18).reshape(2, 18).copy()
    bounds[:, 12:] = [0, 0, 0, 1, 1, 1]
    Path("long.ply").write_bytes(head + b"end_header\n" + bounds.tobytes() + body[144:])
    head = re.sub(rb"property float m(in|ax)_[rgb]\n", b"", head)
    Path("short.ply").write_bytes(head + b"end_header\n" + bounds[:, :12].tobytes() + body[144:])
    assert gap(load("short.ply"), load("long.ply")) == 0


def test_a_dot_splat_has_linear_scales_and_bytes_for_the_rest():
    record = struct.pack("<6f8B", 1, 2, 3, 0.1, 0.2, 0.3, 255, 0, 51, 102, 128, 0, 128, 128)
    Path("a.splat").write_bytes(record)
    splat = load("a.splat")
    got = np.r_[splat.means[0], splat.scales[0], splat.colours[0], splat.opacities, splat.quats[0]]
    np.testing.assert_allclose(
        got, [1, 2, 3, 0.1, 0.2, 0.3, 1, 0, 0.2, 0.4, 0, -1, 0, 0], atol=1e-6
    )


def test_a_sog_opens_zipped_or_not():
    folder = scan("splats/playbot_sog")
    with zipfile.ZipFile("a.sog", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"inner/{path.name}")
    splat = load(folder)
    assert (len(splat), splat.degree) == (31_000, 2)
    for other in (load("a.sog"), load(folder / "meta.json")):
        assert np.array_equal(other.sh, splat.sh) and np.array_equal(other.means, splat.means)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda meta: meta.update(count=9_000_000), "cut short"),
        (lambda meta: meta["scales"].update(codebook=[0]), "codebook of 256"),
        (lambda meta: meta["shN"].update(count=10**6), "cut short"),
        (lambda meta: meta["means"].update(mins=[np.nan] * 3), "not finite"),
        (lambda meta: meta["quats"].update(files=["../gone.webp"]), "missing"),
    ],
)
def test_a_sog_that_misdescribes_itself_is_refused(change, message):
    folder = shutil.copytree(scan("splats/playbot_sog"), Path("sog"), copy_function=shutil.copyfile)
    meta = json.loads((folder / "meta.json").read_text())
    change(meta)
    (folder / "meta.json").write_text(json.dumps(meta))
    with pytest.raises(ByfeelError, match=message):
        load(folder)


def stored_as(name):
    if name == "plain.ply":
        save(sample(), name)
    elif name == "packed.ply":
        Path(name).write_bytes(gsply.compress_to_bytes(theirs(sample())))
    else:
        gsply.write_spz(name, theirs(sample()), version=int(name[1]))
    return Path(name).read_bytes()


@pytest.mark.parametrize("name", ["plain.ply", "packed.ply", "v3.spz", "v4.spz"])
def test_a_file_cut_anywhere_is_refused_and_a_damaged_one_never_crashes(name):
    content, rng = stored_as(name), np.random.default_rng(0)
    for length in [0, 3, 20, *rng.integers(len(content), size=10), len(content) - 1]:
        Path(name).write_bytes(content[:length])
        with pytest.raises(ByfeelError, match=name):
            load(name)
    for place in rng.integers(2500, size=60):
        Path(name).write_bytes(content[:place] + rng.bytes(1) + content[place + 1 :])
        try:
            splat = load(name)
        except ByfeelError:
            continue
        assert np.isfinite(splat.means).all()


@pytest.mark.parametrize("count", [9_000_000, 4_000_000_000])
@pytest.mark.parametrize("name", ["plain.ply", "packed.ply", "v3.spz", "v4.spz"])
def test_a_header_that_claims_too_much_takes_no_memory(name, count):
    content = stored_as(name).replace(b"vertex 300", b"vertex %d" % count)
    if name.endswith("spz"):
        content = gzip.decompress(content) if name == "v3.spz" else content
        content = content[:8] + struct.pack("<I", count) + content[12:]
    Path(name).write_bytes(gzip.compress(content) if name == "v3.spz" else content)
    tracemalloc.start()
    with pytest.raises(ByfeelError, match=r"cut short|over the limit"):
        load(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_other_files_are_told_apart():
    trimesh.creation.box().export("mesh.ply")
    trimesh.PointCloud(np.eye(3), colors=np.eye(3)).export("points.ply")
    Path("nan.splat").write_bytes(struct.pack("<6f8x", np.nan, 0, 0, 1, 1, 1))
    Path("odd.splat").write_bytes(bytes(33))
    Path("a.ksplat").touch()
    for name, message in {
        "mesh.ply": "is a mesh.*object add",
        "points.ply": "is a point cloud.*as a Gaussian splat",
        "nan.splat": "not finite",
        "odd.splat": "cut short",
        "a.ksplat": "one of .ply, .spz",
        "gone.ply": "no file",
    }.items():
        with pytest.raises(ByfeelError, match=message):
            load(name)


def test_a_scan_becomes_an_object_without_its_table_or_strays():
    toy, rng = load_object("toy"), np.random.default_rng(0)
    splat = toy.splat(6000)
    table = np.c_[rng.uniform(-0.2, 0.2, (3000, 2)), np.full(3000, toy.underside[2] - 0.003)]
    others = replace(splat[:3020], means=np.r_[table, rng.uniform(0.1, 0.3, (20, 3))])
    arrays = {
        x: np.r_[getattr(splat, x), getattr(others, x)] for x in vars(splat) if x != "antialiased"
    }
    save(Splat(**arrays).moved(np.array([1, 2, 3]), 7), "scan.ply")
    with pytest.raises(ByfeelError, match="with --size"):
        byfeel.add_object("scan.ply", "boat")
    with pytest.raises(ByfeelError, match="No Gaussian is within"):
        byfeel.add_object("scan.ply", "boat", size=0.08, crop=[0, 0, 0, 1, 1, 1])
    crop = [0, 0, 0, -9, -16, 7 * (toy.underside[2] - 0.001 - 3)]
    added = byfeel.add_object("scan.ply", "boat", size=0.08, crop=crop)
    assert added.extents == pytest.approx(toy.appearance().extents, abs=0.003)
    assert added.mass == pytest.approx(toy.mass, rel=0.15)
    boat = load_object("boat")
    kept = boat.splat()
    assert len(kept) == len(splat) and KDTree(splat.means).query(kept.means)[0].max() < 0.002
    from_file = 7 * (splat.means - [1, 2, 3]) * boat.metres_per_unit + boat.file_to_object[:3, 3]
    np.testing.assert_allclose(from_file, kept.means, atol=1e-5)
