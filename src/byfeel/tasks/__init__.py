"""What counts as success. A task names no sense, network or back end."""

from byfeel.core.errors import require_known
from byfeel.tasks.spin import Spin

TASKS = {"spin": Spin}


def load_task(name: str) -> Spin:
    require_known("task", name, TASKS)
    return TASKS[name]()


__all__ = ["TASKS", "Spin", "load_task"]
