# MuJoCo's compiled bindings come with no types.
from typing import Any

def __getattr__(name: str) -> Any: ...
