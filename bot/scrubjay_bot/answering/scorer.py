"""The built-in reader's weights and its two thresholds, as `scrubjay eval --fit` writes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scrubjay_bot.answer import MOST_CITATIONS
from scrubjay_bot.settings import SetupError

Signals = dict[str, float]

_SHARE_OF_THE_BEST = 0.05
_NEVER = 0.001


@dataclass(frozen=True)
class Verdict:
    chances: list[float]
    """That each passage is the one that answers. What they leave of 1 is that none does."""
    closeness: float

    @property
    def cited(self) -> int:
        """How many of the passages, likeliest first, are worth quoting."""
        best = sorted(self.chances, reverse=True)[:MOST_CITATIONS]
        return sum(chance >= _SHARE_OF_THE_BEST * best[0] for chance in best)

    @property
    def probability(self) -> float:
        """That those hold the answer."""
        return sum(sorted(self.chances, reverse=True)[: self.cited])

    @property
    def topic(self) -> float:
        """The probability alone is as low for a hard question as for a stranger's."""
        likely = min(max(self.probability, _NEVER), 1 - _NEVER)
        return math.log(likely / (1 - likely)) + self.closeness / 3


class Scorer(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    weights: dict[str, float]
    sure: float = Field(ge=0, le=1)
    """From this probability on, the quotes are given as the answer."""
    related: float
    """Below this `Verdict.topic`, nothing is shown at all."""

    @classmethod
    def load(cls, file: Path | None = None) -> Self:
        shipped = cls.model_validate_json(files(__package__).joinpath("weights.json").read_bytes())
        if file is None:
            return shipped
        try:
            own = cls.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise SetupError(f"SCRUBJAY_WEIGHTS: cannot read {file}: {error.strerror}.") from None
        except (ValidationError, UnicodeError):
            own = None
        if own is None or own.weights.keys() != shipped.weights.keys():
            raise SetupError(
                f"SCRUBJAY_WEIGHTS: {file} does not hold weights for this version. Unset it, or "
                "write the file again with `scrubjay eval --fit`."
            )
        return own

    def score(self, signals: Signals) -> float:
        """Log-odds of a passage against "none of them answers"."""
        return sum(self.weights[name] * value for name, value in signals.items())

    def probabilities(self, passages: Sequence[Signals]) -> list[float]:
        """The passages compete with each other, and with "none of them"."""
        scores = [self.score(signals) for signals in passages]
        top = max([0.0, *scores])
        odds = [math.exp(score - top) for score in scores]
        whole = math.exp(-top) + sum(odds)
        return [each / whole for each in odds]
