"""Give a run's `camera` sense its estimator, and that estimator's errors."""

from dataclasses import replace

from byfeel.core import files
from byfeel.core.errors import require
from byfeel.core.parameters import name_of
from byfeel.core.recipe import AUTO, Recipe
from byfeel.runtime.estimator import ERRORS, OF_THE_CUBE, RECORDS_VERSION, Estimator, load_estimator
from byfeel.senses import load_sense, spell

CAMERA = "camera"


def with_camera(recipe: Recipe) -> tuple[Recipe, Estimator | None]:
    """The estimator is then known by its content, so that no bundle holds a user's path."""
    senses = ("joints", CAMERA) if recipe.estimator and recipe.senses == (AUTO,) else recipe.senses
    if CAMERA not in map(name_of, senses):
        require(recipe.estimator is None, f"--estimator needs {CAMERA} among the --senses.")
        return recipe, None
    require(
        recipe.estimator is not None or recipe.object == "cube",
        f"The sense {CAMERA} needs an estimator. Run `byfeel see {recipe.object} --robot ROBOT`, "
        "and give its folder as --estimator.",
    )
    estimator = load_estimator(recipe.estimator or OF_THE_CUBE)
    require(
        estimator.description.object == recipe.object,
        f"{estimator.folder} sees the {estimator.description.object}, not the {recipe.object}. "
        "Give the same --object.",
    )
    require(
        (estimator.folder / ERRORS).exists(),
        f"{estimator.folder} has not been examined. Repeat its `byfeel see` command to finish it.",
    )
    errors = files.read_document(estimator.folder / ERRORS, "errors", RECORDS_VERSION)
    failing = errors["lost"] + errors["wrong"]
    require(
        failing < 0.5,
        f"{estimator.folder} misses or flips the object in {failing:.0%} of pictures, too many to "
        "drive a hand. Give `byfeel see` more --minutes.",
    )

    def fitted(text: str) -> str:
        """Parameters that the user has set stay."""
        given = {x.partition("=")[0].strip() for x in text.partition(":")[2].split(",")}
        sense = load_sense(text)
        return spell(replace(sense, **{key: x for key, x in errors.items() if key not in given}))

    senses = tuple(fitted(text) if name_of(text) == CAMERA else text for text in senses)
    return replace(recipe, senses=senses, estimator=estimator.digest[:16]), estimator
