"""What a sync needs of a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol


@dataclass(frozen=True)
class Item:
    id: str
    name: str
    version: str = ""
    """Changes when it does."""
    is_folder: bool = False
    """It has no text, and only holds other items."""
    raw: dict[str, Any] = field(default_factory=dict)
    within: tuple[str, ...] = ()
    """The folders between it and the item that listed it."""
    place: str | None = None
    """How a person finds it if it is skipped, where its id does not say."""


@dataclass(frozen=True)
class Content:
    data: bytes
    suffix: str
    """Its format."""
    url: str | None
    author: str | None
    dated_at: datetime | None
    children: list[str] = field(default_factory=list)
    """Handed back to `Source.children`, also in later runs while the item is unchanged."""
    settled: bool = True
    """False if it may change again without its version doing so."""
    uploaded: bool = False
    """A file made elsewhere, whose own author and date come first."""
    outside: str | None = None
    """Where it came from, if the team did not write it."""


class Gone(Exception):
    """The item went between being listed and being fetched."""


class Source(Protocol):
    def root(self) -> Item:
        """Raises `Lost`."""

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]: ...

    def fetch(self, item: Item) -> Content:
        """Raises `Unreadable` or `Gone`."""

    def holds(self, item_id: str) -> bool:
        """Whether one that was not listed is still under the root. Raises `Broken` or `Lost`."""

    def close(self) -> None: ...
