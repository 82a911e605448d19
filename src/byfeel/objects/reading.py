"""A mesh file's triangles and materials, or the reason why it has none to use."""

import codecs
import io
import json
import logging
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from byfeel.core.errors import ByfeelError, require
from byfeel.objects.beside import MAX_FILE_BYTES, Beside

FORMATS = ("obj", "glb", "gltf", "stl", "ply")
MAX_FACES = 2_000_000
MAX_NODES = 2000
_COMPRESSION = ("draco", "meshopt")

# With no handler at all, Python prints the traceback that trimesh logs for a missing texture.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def format_of(file: Path) -> str:
    kind = file.suffix.lower().removeprefix(".")
    require(
        kind in FORMATS,
        f"{file} is not named as a mesh or a splat. Give a file that ends in one of: "
        f".{', .'.join(FORMATS)}, .spz, .sog, .splat.",
    )
    return kind


def read_parts(file: Path, beside: Beside) -> list[trimesh.Trimesh]:
    """Every mesh that the file shows, placed in the file's frame."""
    require(file.is_file(), f"There is no file {file}.")
    kind, length = format_of(file), file.stat().st_size
    too_large = f"is over the limit of {MAX_FILE_BYTES // 2**20} MiB. Export a smaller one."
    require(length > 0, f"{file} is empty. Export it again.")
    require(length <= MAX_FILE_BYTES, f"{file} {too_large}")
    content, parts = file.read_bytes().removeprefix(codecs.BOM_UTF8), []
    try:
        with warnings.catch_warnings(action="ignore"):
            parts = _parse(file, kind, content, beside)
    except ByfeelError:
        raise
    except Exception as error:  # trimesh's parsers fail in whatever way the damage leads them to.
        if kind == "gltf" and beside.missing and isinstance(error, FileNotFoundError):
            raise ByfeelError(
                f"{file} keeps its triangles in {error}, which is missing. Put that file in the "
                "same folder: nothing is downloaded."
            ) from None
        if not beside.oversized:
            raise ByfeelError(
                f"{file} is damaged, cut short or not {kind.upper()} ({error!r:.80}). Export it "
                "again."
            ) from None
    require(not beside.oversized, f"{', '.join(beside.oversized)}, named in {file}, {too_large}")
    return parts


def _parse(file: Path, kind: str, content: bytes, beside: Beside) -> list[trimesh.Trimesh]:
    if kind in ("glb", "gltf"):
        _check_gltf(file, content, binary=kind == "glb")
    require(not _cut_short(kind, content), f"{file} is cut short. Copy or export it again.")
    options: dict[str, Any] = {"process": False}
    if kind == "ply":
        # Splitting vertices for a texture loses their colours, so do so only if there is one.
        named = re.search(rb"TextureFile(.*)", content.partition(b"end_header")[0], re.IGNORECASE)
        options["fix_texture"] = bool(named and beside.find(named[1].decode(errors="replace")))
    scene = trimesh.load_scene(io.BytesIO(content), kind, resolver=beside, **options)
    shown = [scene.graph[node] for node in scene.graph.nodes_geometry]
    shapes = [(scene.geometry[name], pose) for pose, name in shown]
    meshes = [(m, pose) for m, pose in shapes if isinstance(m, trimesh.Trimesh) and len(m.faces)]
    count = sum(len(mesh.faces) for mesh, _ in meshes)
    require(
        count > 0 or not any(len(shape.vertices) for shape, _ in shapes),
        f"{file} has points but no triangles. If it is a point cloud, mesh it first (MeshLab's "
        "Poisson reconstruction does), or export the scan as a mesh or a Gaussian splat; if not, "
        "it is cut short.",
    )
    require(
        count > 0,
        f"{file} has no triangles: it is empty, cut short or not {kind.upper()}. Export it again.",
    )
    require(count <= MAX_FACES, _too_many(file))
    parts = []
    for mesh, pose in meshes:
        require(
            mesh.faces.min() >= 0 and mesh.faces.max() < len(mesh.vertices),
            f"{file} is damaged: a face names a vertex that is not there. Export it again.",
        )
        vertices = trimesh.transform_points(mesh.vertices, pose).reshape(len(mesh.vertices), 3)
        require(
            bool((np.abs(vertices[mesh.faces]) < 1e12).all()),
            f"{file} has coordinates that are not finite, or are absurdly large. Remove those "
            "vertices, or export it again.",
        )
        faces = mesh.faces[:, ::-1] if np.linalg.det(pose) < 0 else mesh.faces
        # A copy of the mesh would copy its texture too, once per node.
        part = trimesh.Trimesh(vertices, faces, process=False)
        part.visual, part.vertex_attributes = mesh.visual, mesh.vertex_attributes
        parts.append(part)
    return parts


def _too_many(file: Path) -> str:
    return f"{file} is over the limit of {MAX_FACES:,} triangles. Simplify it first."


def _check_gltf(file: Path, content: bytes, binary: bool) -> None:
    """What a small header can ask for must be known before it is built."""
    if binary:
        content = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    header = json.loads(content)
    for extension in header.get("extensionsRequired", []):
        require(
            not any(word in extension for word in _COMPRESSION),
            f"{file} is compressed with {extension:.40}. Export it without mesh compression.",
        )
    counts = [accessor["count"] for accessor in header.get("accessors", [])]
    require(max(counts, default=0) <= 3 * MAX_FACES, _too_many(file))
    require(
        len(header.get("nodes", [])) <= MAX_NODES,
        f"{file} is over the limit of {MAX_NODES:,} nodes. Join its parts first.",
    )


def _cut_short(kind: str, content: bytes) -> bool:
    """trimesh reads as much as there is of a text file, and says nothing."""
    last = content.rstrip().rpartition(b"\n")[2].split()
    if kind == "stl" and len(content) != 84 + 50 * int.from_bytes(content[80:84], "little"):
        text = content.lower()
        # The last line may also hold the solid's name, whatever that is.
        return text.rfind(b"facet") > text.rfind(b"endsolid") + 80
    if kind == "ply":
        header, _, body = content.partition(b"end_header")
        if b"format ascii" not in header:
            return False
        elements = re.findall(rb"^element\s+(\w+)\s+(\d+)", header, re.MULTILINE)
        if body.strip().count(b"\n") + 1 < sum(int(count) for _, count in elements):
            return True
        ends_in_faces = elements[-1][0] == b"face" and int(elements[-1][1]) > 0
        return ends_in_faces and len(last) <= int(last[0])
    # An OBJ states no counts. One that stops within a face's line must at least use its vertices.
    if kind == "obj" and last[:1] == [b"f"] and not content.endswith(b"\n"):
        if len(last) < 4 or len({corner.count(b"/") for corner in last[1:]}) > 1:
            return True
        faces = b"".join(re.findall(rb"^f(\s.*)", content, re.MULTILINE))
        used, listed = set(re.findall(rb"\s(-?\d+)", faces)), content.count(b"\nv ")
        return b"-" not in faces and listed - len(used) > max(8, listed / 100)
    return False
