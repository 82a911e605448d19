"""Tasks and senses from users' own files. No stored file can cause one to be run."""

import dataclasses
import inspect
import re
import sys
import traceback
import types
from pathlib import Path

from byfeel.core.errors import ByfeelError, require
from byfeel.core.files import user_path
from byfeel.senses import SENSES, Sense
from byfeel.tasks import TASKS, Task

SOURCES: dict[type, tuple[str, str]] = {}
"""The name and the text of the file that each included class came from."""


def include(file: str | Path) -> list[str]:
    """Run a Python file, and make known each task and sense in it. Returns their names, which are
    the classes' own in lower case, with underscores between words."""
    path = user_path(file)
    require(path.is_file(), f"There is no file {path}.")
    return define(str(path), path.read_text(encoding="utf-8-sig", errors="replace"))


def define(filename: str, text: str) -> list[str]:
    module = types.ModuleType(f"byfeel_included_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = filename, module
    try:
        exec(compile(text, filename, "exec"), vars(module))
    except Exception as error:
        lines = [
            x.lineno for x in traceback.extract_tb(error.__traceback__) if x.filename == filename
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise ByfeelError(f"{filename}{where}: {type(error).__name__}: {error}") from error
    names = []
    for kind in vars(module).values():
        if isinstance(kind, type) and kind.__module__ == module.__name__:
            if issubclass(kind, Task):
                require(kind.rewards is not Task.rewards, f"{kind.__name__} must define `rewards`.")
                names.append(_register(kind, TASKS, filename, text))
            elif issubclass(kind, Sense):
                names.append(_register(kind, SENSES, filename, text))
    require(bool(names), f"{filename} defines no subclass of byfeel's Task or Sense.")
    return names


def _register(kind: type, known: dict[str, type], filename: str, text: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
    require(
        name not in known or known[name] in SOURCES,
        f"{filename} defines {name}, which is built in. Rename the class.",
    )
    inherited = {x.name for x in dataclasses.fields(kind)} - set(inspect.get_annotations(kind))
    for setting in sorted(inherited & set(vars(kind))):
        raise ByfeelError(
            f"{filename}: give {kind.__name__}.{setting} a type, as in `{setting}: float = 1`."
        )
    try:
        if "__dataclass_fields__" not in vars(kind):
            dataclasses.dataclass(frozen=True)(kind)
        kind()
    except (TypeError, ValueError) as error:
        raise ByfeelError(
            f"{filename}: each setting of {kind.__name__} needs a type and a default ({error})."
        ) from None
    known[name], SOURCES[kind] = kind, (filename, text)
    return name
