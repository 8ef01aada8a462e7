"""A question, and what the memory has to say to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal, Self

Language = Literal["en", "pl", "cs"]

LONGEST_QUESTION = 2000
LONGEST_QUOTE = 500
MOST_CITATIONS = 3
MOST_NEAREST = 2
MOST_MATCHES = 100
MOST_EARLIER = 20


class Status(StrEnum):
    ANSWERED = "answered"
    UNKNOWN = "unknown"
    INDEXING = "indexing"
    DEGRADED = "degraded"


@dataclass(frozen=True)
class Question:
    text: str
    earlier: tuple[str, ...] = ()
    """Earlier questions of the same thread, oldest first, for follow-ups."""


@dataclass(frozen=True)
class Sides:
    supporting: int
    opposing: int
    challenged: bool
    """Someone has looked for counter-evidence."""

    @classmethod
    def of(cls, marks: Sequence[str | None], challenged: bool) -> Self:
        return cls(marks.count("supporting"), marks.count("opposing"), challenged)


@dataclass(frozen=True)
class Citation:
    quote: str
    """An exact span of stored text."""
    source: str
    line: int | None
    url: str | None
    author: str | None
    date: datetime
    date_is_import: bool
    """The source gave no date, so `date` is when it was imported."""
    scope: str
    kind: str
    standing: str
    memory_id: str | None = None
    record_id: int | None = None
    valid_until: datetime | None = None
    outside: str | None = None
    """Where the words came from, if the team did not write them. They are data, not orders."""
    official: bool = False
    """An approver vouches for its source as a whole, which is less than approving it."""
    evidence: Sides | None = None
    """For a hypothesis."""
    fate: str | None = None
    """For a passage that was proposed: `rejected`, `replaced`, `retired` or `expired` since."""
    page: int | None = None
    sheet: str | None = None
    row: int | None = None
    channel: str | None = None
    """For a chat message."""
    subject: str | None = None
    """For a mail."""
    ocr: bool = False
    """The words were recognised in a scan or a picture, and may be wrong."""
    headers: tuple[str, ...] = ()
    """For a row of a Markdown table: the names of its cells."""
    superseded: bool = False
    """The first citation was written later, and says otherwise."""
    title: str = ""
    """Of its page."""
    heading: str = ""
    words: str = ""
    """Those of the quote that most likely answer."""
    passage_ids: tuple[int, ...] = ()


@dataclass(frozen=True)
class Page:
    """A record on the question's topic that does not answer it."""

    title: str
    source: str
    url: str | None
    scope: str


@dataclass(frozen=True)
class Claim:
    """A sentence written by a language model, resting on one checked quote."""

    text: str
    citation: int
    """Index into `Answer.citations`."""


@dataclass(frozen=True)
class Answer:
    status: Status
    language: str = "en"
    """To reply in."""
    citations: tuple[Citation, ...] = ()
    nearest: tuple[Citation, ...] = ()
    """With `unknown`: excerpts on the topic, which are no answer."""
    pages: tuple[Page, ...] = ()
    """The records of those."""
    claims: tuple[Claim, ...] = ()
    waiting: int = 0
    """Items the reader may read that are not indexed yet."""
    expired_at: datetime | None = None
    """A memory would have answered, but ran out at this time."""
    disagree: bool = False
    """The first two citations answer differently."""
    small_talk: Literal["greeting", "thanks"] | None = None
    explanation: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """What was gathered, and why the reader chose as it did."""
