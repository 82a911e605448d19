"""How long work tells its caller where it is."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: float
    """The share of this stage that is finished, 0 to 1."""
    note: str = ""
    """The current score, in words."""


Watcher = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    """The default watcher: show nothing."""
