"""What every reader is given: a file, wherever it lies, and the import that it is part of."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Self

from scrubjay_bot.importers.charsets import decode, encoding_of, storable
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Part, Record
from scrubjay_storage.search import Place

LARGEST_TEXT = 10_000_000
LARGEST_DOCUMENT = 50_000_000


@dataclass(frozen=True, slots=True)
class File:
    origin: str
    source: str
    size: int
    open: Callable[[], IO[bytes]]
    depth: int = 0
    """How many archives or mails it lies in."""

    @classmethod
    def of(cls, data: bytes, origin: str, source: str, depth: int = 0) -> Self:
        return cls(origin, source, len(data), lambda: io.BytesIO(data), depth)

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.source)

    @property
    def title(self) -> str:
        return re.sub(r"[-_]+", " ", self.path.stem)

    def read(self, most: int) -> bytes:
        if self.size > most:
            raise Unreadable(f"it is larger than {most // 1_000_000} MB")
        with self.open() as stream:
            return stream.read(most)

    def record(self, parts: Iterable[tuple[str, Place | None, int]]) -> Record:
        """Of converted text: each part with its place and its line in the file."""
        texts, placed, start = [], [], 0
        for given, place, line in parts:
            if text := storable(given).strip():
                texts.append(text)
                placed.append(Part(start, start + len(text), place, line))
                start += len(text) + 2
            if start > LARGEST_TEXT:
                raise Unreadable(f"it holds more than {LARGEST_TEXT:,} characters; split it")
        if not texts:
            raise Empty
        return Record(self.origin, self.source, self.title, "\n\n".join(texts), parts=tuple(placed))


@dataclass
class ImportJob:
    skip: Callable[[str, str, Unreadable], None]
    """Told the source, the origin and the cause."""
    left_out: Counter[str] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)
    channels: frozenset[str] = frozenset()
    """If any are named, only these are read from a chat export, private or not."""
    workspace: str = "https://slack.com"
    progress: Callable[[int, int], None] = lambda done, total: None
    done: int = 0
    total: int = 0
    room: int = 0
    """How much more the outermost archive may unpack to."""

    def text(self, file: File) -> str:
        data = file.read(LARGEST_TEXT)
        encoding = encoding_of(data)
        if not encoding.lower().startswith(("utf", "ascii")):
            self.notes.add(
                stored(
                    "Read {0} as {1}; if that is wrong, save it as UTF-8.", file.source, encoding
                )
            )
        return decode(data, encoding)

    def leave_out(self, what: str, count: int = 1) -> None:
        if count:
            self.left_out[what] += count

    def weigh(self, source: str, kept: int, held: int) -> None:
        """Whatever the cause, a file that gives under half of its characters is named."""
        if 2 * kept < held:
            self.notes.add(
                stored("Only {0}% of the text in {1} can be quoted.", 100 * kept // held, source)
            )

    def advance_within(self, file: File, share: float) -> None:
        self.progress(self.done + int(share * file.size), self.total)

    def advance(self, size: int) -> None:
        self.done += size
        self.progress(self.done, self.total)

    def wants(self, where: File, channel_id: str, name: str, private: str | None) -> bool:
        """`private` says what kind of conversation it is, if the export marks it so."""
        if self.channels:
            return not self.channels.isdisjoint({channel_id, name})
        if private:
            self.skip(where.source, where.origin, Unreadable(f"it is {private} (id {channel_id})"))
            self.notes.add(_HOW_TO_IMPORT_PRIVATE)
        return not private


_HOW_TO_IMPORT_PRIVATE = stored("""\
A private conversation comes in only when an operator names it by its id:
  for a channel's members:  scrubjay import EXPORT --channel ID --scope channel/ID
  for one person:           scrubjay import EXPORT --channel ID --scope private/PERSON""")
