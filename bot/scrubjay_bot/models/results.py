"""What the span reader and the examiner make of a text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    margin: float
    """Log-odds of this span against "the text does not say"."""


@dataclass(frozen=True)
class Entailment:
    """Logits that a statement follows from a text, is left open by it, or is denied by it."""

    follows: float
    open: float
    denied: float
