"""Linear classifiers over the models' inner states, which tell that a text's writer is stuck."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, TypeAdapter

from scrubjay_bot.models import ModelError, Models, Tapped

if TYPE_CHECKING:
    from scrubjay_bot.models.networks import Floats

WEIGHTS = "stuck_weights.json"

# The weights must be fitted again when either of these changes.
_QUERY = "I am stuck and cannot continue, the problem is not solved"
_PROMPT = (
    "Note: {}\n\nIs the writer of this note currently blocked from finishing their own work?"
    " yes or no"
)


class Shortfall(NamedTuple):
    text: str
    fix: str


def features(models: Models, read: Sequence[Tapped], texts: Sequence[str]) -> "Floats":
    """A row for each text."""
    import numpy as np

    inputs: dict[Tapped, list[tuple[str, str | None]]] = {
        "embedder": [(text, None) for text in texts],
        "reranker": [(_QUERY, text) for text in texts],
        "examiner": [(_PROMPT.format(text), None) for text in texts],
    }
    return np.hstack([np.stack(models.states(model, inputs[model])) for model in read])


class Classifier(BaseModel):
    fitted_on: dict[Tapped, str]
    english_only: bool
    floor: float | None
    """If it is quick enough to screen sentences, the margin that nearly every stuck note has."""
    bias: float
    weights: list[float]

    def strangers(self, models: Models) -> list[Tapped]:
        """Which models in use are not those that it was fitted on."""
        return [model for model, name in self.fitted_on.items() if models.name_of(model) != name]

    def margins(self, models: Models, texts: Sequence[str]) -> list[float]:
        """Above zero for a text that is stuck."""
        if not texts:
            return []
        rows = features(models, list(self.fitted_on), texts)
        if rows.shape[1] != len(self.weights):
            raise ModelError("The converted models lack a layer that the weights are for.")
        return [float(product) + self.bias for product in rows @ self.weights]


Classifiers = TypeAdapter(list[Classifier])


@cache
def shipped() -> list[Classifier]:
    """Best first."""
    return Classifiers.validate_json(files(__package__).joinpath(WEIGHTS).read_bytes())


def usable(models: Models) -> list[Classifier]:
    return [classifier for classifier in shipped() if not classifier.strangers(models)]


def shortfall(models: Models) -> Shortfall | None:
    """What an operator loses by their choice of models."""
    if not (others := sorted({model for c in shipped() for model in c.strangers(models)})):
        return None
    screens = any(classifier.floor is not None for classifier in usable(models))
    missed = "More" if screens else "Most"
    variables = " and ".join(f"SCRUBJAY_{model.upper()}" for model in others)
    return Shortfall(
        f"{missed} notes that say an agent is stuck will be missed: "
        f"their classifiers cannot use this {' or '.join(others)}.",
        f"Unset {variables}, or set up a language model to judge them.",
    )
