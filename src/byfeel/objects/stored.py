"""An added object's folder: `object.json`, and the files whose checksums that holds."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from byfeel.core import files
from byfeel.core.errors import FormatError
from byfeel.objects.solid import Piece, Solid

if TYPE_CHECKING:
    import trimesh

    from byfeel.splats import Splat

VERSION = 1
DOCUMENT, APPEARANCE, SPLAT = "object.json", "appearance.glb", "splat.ply"
MAX_FILE_BYTES = 2**32
_RANKS = {"box": 1, "ellipsoid": 1, "hull": 2}


def write_object(
    folder: Path,
    facts: Mapping[str, Any],
    pieces: Mapping[str, Sequence[Piece]],
    appearance: "trimesh.Trimesh",
    splat: "Splat | None" = None,
) -> None:
    """`facts` are the document's other fields, as JSON types."""
    from trimesh import Scene
    from trimesh.exchange.gltf import export_glb

    content = export_glb(Scene(appearance), include_normals=False)
    files.write_atomically(folder / APPEARANCE, content)
    colliders = {
        model: [{"kind": piece.kind, "numbers": piece.numbers.round(7).tolist()} for piece in some]
        for model, some in pieces.items()
    }
    body = {**facts, "appearance_sha256": hashlib.sha256(content).hexdigest(), "pieces": colliders}
    if splat:
        from byfeel.splats import save

        save(splat, folder / SPLAT)
        body["splat_sha256"] = hashlib.sha256((folder / SPLAT).read_bytes()).hexdigest()
    files.write_document(folder / DOCUMENT, "object", VERSION, body)


class Stored(Solid):
    def __init__(self, folder: Path) -> None:
        self.name, self.folder = folder.name, folder
        body = files.read_document(folder / DOCUMENT, "object", VERSION)
        try:
            self.sizes, self.mass = (float(body["size"]),), float(body["mass"])
            self.inertia = np.array(body["inertia"], float).reshape(3, 3)
            self.outline = np.array(body["outline"], float).reshape(-1, 3)
            self.underside = np.array(body["underside"], float).reshape(3)
            self.metres_per_unit = float(body["metres_per_unit"])
            """What the added file's coordinates were multiplied by."""
            self.file_to_object = np.array(body["file_to_object"], float).reshape(4, 4)
            self._pieces = {
                model: [_piece(**piece) for piece in body["pieces"][model]]
                for model in ("lean", "makers")
            }
            self._checksums = {DOCUMENT: files.digest(body), APPEARANCE: body["appearance_sha256"]}
            if "splat_sha256" in body:
                self._checksums[SPLAT] = body["splat_sha256"]
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(
                f"{folder / DOCUMENT} does not describe an object ({error!r:.80}). Delete its "
                "folder and add the object again."
            ) from None

    def pieces(self, model: str) -> list[Piece]:
        return list(self._pieces[model])

    def appearance(self) -> "trimesh.Trimesh":
        import trimesh

        return trimesh.load_mesh(io.BytesIO(self._checked(APPEARANCE)), "glb", process=False)

    def splat(self, count: int = 30_000) -> "Splat":
        from byfeel.splats import load

        if SPLAT not in self._checksums:
            return super().splat(count)
        self._checked(SPLAT)
        return load(self.folder / SPLAT)

    def _checked(self, name: str) -> bytes:
        path = self.folder / name
        content = files.read_bytes(path, MAX_FILE_BYTES)
        if hashlib.sha256(content).hexdigest() != self._checksums[name]:
            raise FormatError(f"{path} is damaged or was edited: its checksum fails. Restore it.")
        return content

    def checksums(self) -> dict[str, str]:
        return dict(self._checksums)


def _piece(kind: Any, numbers: Any) -> Piece:
    array = np.array(numbers, float)
    if array.ndim != _RANKS[kind] or array.shape[-1] != 3:
        raise ValueError(f"a {kind} of shape {array.shape}")
    return Piece(kind, array)
