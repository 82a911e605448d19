"""Open a splat file of any kind, or say why not."""

from pathlib import Path

import numpy as np

from byfeel.core.errors import ByfeelError, require
from byfeel.core.files import user_path
from byfeel.splats.packed import META, read_sog, read_spz
from byfeel.splats.ply import read_header, read_ply
from byfeel.splats.splat import Splat, coefficients, require_count

_RECORD = np.dtype([("mean", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("quat", "u1", 4)])


def _read_records(path: Path) -> Splat:
    count, spare = divmod(path.stat().st_size, _RECORD.itemsize)
    require(not spare, "It is cut short, or not a .splat file: those have 32 bytes a Gaussian.")
    require_count(count)
    rows = np.fromfile(path, _RECORD)
    rgba, quats = rows["rgba"] / np.float32(255), rows["quat"] / np.float32(128) - 1
    return Splat(rows["mean"], quats, rows["scale"], rgba[:, 3], coefficients(rgba[:, :3]))


READERS = {".ply": read_ply, ".spz": read_spz, ".sog": read_sog, ".splat": _read_records}


def _kind(path: Path) -> str:
    unzipped = (path / META).is_file() or path.name.lower() == META
    return ".sog" if unzipped else path.suffix.lower()


def is_splat(path: Path) -> bool:
    """By its name, and for a PLY file by its fields."""
    if _kind(path) == ".ply" and path.is_file():
        header = read_header(path)
        return bool(header and header.gaussians)
    return _kind(path) in READERS.keys() - {".ply"}


def load(file: str | Path) -> Splat:
    """PLY, compressed PLY, SPZ, SOG (zipped or not) or .splat, in the file's own units."""
    path = user_path(file)
    require(path.exists(), f"There is no file {path}.")
    kind = _kind(path)
    require(
        kind in READERS,
        f"{path} is not named as a splat. Give a file that ends in one of {', '.join(READERS)}, or "
        "an unzipped SOG folder.",
    )
    try:
        return READERS[kind](path)
    except ByfeelError as error:
        raise ByfeelError(f"{path} cannot be read as a splat. {error}") from None
    except Exception as error:  # Each decoder fails in whatever way the damage leads it to.
        raise ByfeelError(
            f"{path} is damaged, cut short or not {kind[1:].upper()} ({error!r:.80}). Export it "
            "again."
        ) from None
