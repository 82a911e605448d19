"""What `byfeel see` found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from byfeel import stats
from byfeel.stats import Estimate
from byfeel.vision.exam import Exam, Row
from byfeel.vision.papers import EMPTY, HOSTILE, NORMAL, OWN

TITLES = {
    NORMAL: "MuJoCo's renderer, normal light",
    HOSTILE: "MuJoCo's renderer, hostile light",
    OWN: "byfeel's renderer, augmented",
}


@dataclass(frozen=True)
class Sight:
    """All from simulation."""

    folder: Path
    exams: dict[str, Exam]
    """By set of pictures."""
    skipped: str | None
    """Why MuJoCo's sets are missing, if they are."""
    training_pictures: int
    training_seconds: float
    picture_share: float
    """Of the training's time, spent making pictures."""

    @property
    def shown(self) -> dict[str, Exam]:
        """The sets that show the object, by title."""
        return {title: self.exams[name] for name, title in TITLES.items() if name in self.exams}

    @property
    def false_sightings(self) -> Estimate | None:
        if not (empty := self.exams.get(EMPTY)):
            return None
        return stats.share(sum(not row["not_seen"] for row in empty.rows), empty.pictures)

    def trials(self) -> list[Row]:
        return [{"arm": name, **row} for name, exam in self.exams.items() for row in exam.rows]

    def summary(self) -> dict[str, Any]:
        false = self.false_sightings
        return {
            **{name: self.exams[name].summary() if name in self.exams else None for name in TITLES},
            "false_sightings": false and vars(false),
            **{name: value for name, value in vars(self).items() if name != "exams"},
            "folder": str(self.folder),
        }

    def lines(self) -> dict[str, str]:
        false = self.false_sightings
        return {
            **{
                title: f"{exam.accuracy.text(0, 100, '%')}, flipped {exam.flipped.mean:.0%}, "
                f"not seen {exam.not_seen.mean:.0%}"
                for title, exam in self.shown.items()
            },
            **({"MuJoCo's renderer": f"left out. {self.skipped}"} if self.skipped else {}),
            **({"Seen where there is no object": false.text(1, 100, "%")} if false else {}),
            "Training": f"{self.training_pictures:,} pictures, which took {self.picture_share:.0%} "
            "of the time to make",
        }
