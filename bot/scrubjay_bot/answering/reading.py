"""Step two reads what was gathered. This is what either reader makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.search import Gathered


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    words: str = ""
    """Those that answer, if the reader is sure of them."""
    claims: tuple[str, ...] = ()
    """Checked sentences of a language model that rest on it."""
    superseded: bool = False
    """A later statement among the answers changes it."""
    likeliest: str = ""
    """The words that most likely answer, even if it is not sure."""


@dataclass(frozen=True)
class Reading:
    answers: Sequence[Choice] = ()
    """The one that leads comes first."""
    related: Sequence[Choice] = ()
    """With no answer: those on the topic."""
    disagree: bool = False
    """The first two answer differently, and nothing says which holds."""
    chances: Mapping[int, float] = field(default_factory=dict)
    """By passage, so that a quote from a transcript can take in the likeliest turns."""
    reasons: Sequence[str] = ()
    """For `scrubjay ask --explain`."""


class Reader(Protocol):
    def read(self, gathered: Gathered) -> Reading: ...
