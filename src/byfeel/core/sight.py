"""What a user chooses about a pose estimator. The fields are `byfeel see`'s flags."""

from dataclasses import dataclass

from byfeel.core.errors import require, require_within
from byfeel.core.recipe import MAX_SEED, check_budget

NO_AUGMENTATION = "none"
MAX_PICTURES = 5000


@dataclass(frozen=True)
class SightRecipe:
    robot: str | None = None
    """Show the object in this hand, as its shipped policy moves it."""
    policy: str | None = None
    """A run or a bundle to move it instead."""
    minutes: float | None = None
    """Train for this long (by default 45)."""
    steps: int | None = None
    """Train on this many pictures instead."""
    seed: int = 0
    """Seeds every random draw."""
    backbone: str = "resnet18"
    """A timm model, such as resnet34. Its weights are fetched from the Hugging Face hub once."""
    pretrained: bool = True
    """Start from random weights, with no download. That learns less from the same budget."""
    pixels: int = 64
    """The side of the network's picture: a multiple of 16."""
    augment: tuple[str, ...] = ("gaussians", "regions", "colours", "object", "light", "image")
    """The groups of augmentations, or none."""
    pictures: int = 200
    """How many scenes each closing exam has."""

    def __post_init__(self) -> None:
        check_budget(self.minutes, self.steps)
        require_within("seed", self.seed, 0, MAX_SEED)
        require_within("pixels", self.pixels, 32, 256)
        require(self.pixels % 16 == 0, f"pixels must be a multiple of 16, not {self.pixels}.")
        require_within("pictures", self.pictures, 8, MAX_PICTURES)
        require(
            NO_AUGMENTATION not in self.augment or len(self.augment) == 1,
            f"Give the augmentation {NO_AUGMENTATION} alone, or leave it out.",
        )
