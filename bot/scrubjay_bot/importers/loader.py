"""The one loader. It commits as it goes, so an import that was cut short resumes when repeated."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.job import ImportJob
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_bot.translations import stored
from scrubjay_storage import records
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Invalid
from scrubjay_storage.records import Cut, Record

_MESSAGES_A_COMMIT = 100


@dataclass
class Summary:
    scope: str
    counts: Counter[str] = field(default_factory=Counter)
    """Records added, changed, unchanged and removed."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each file's name, and why."""
    left_out: Counter[str] = field(default_factory=Counter)
    """What a file held and did not give, by kind: messages that say someone joined, say."""
    notes: set[str] = field(default_factory=set)
    proposed: int = 0

    @property
    def stored(self) -> int:
        return self.counts.total() - self.counts["removed"]

    def lines(self) -> list[str]:
        """For whoever started the import."""
        counts = [f"{self.counts[k]} {k}" for k in ("added", "changed", "unchanged", "removed")]
        total = f"{self.scope}: {', '.join(counts)}, {len(self.skipped)} skipped."
        return [*self.remarks(), total]

    def remarks(self) -> list[str]:
        return [
            *(f"Skipped {_short(name)}: {cause}." for name, cause in self.skipped),
            *(f"Left out {what}: {count}." for what, count in self.left_out.items()),
            *sorted(self.notes),
        ]


def checked_cut(record: Record, job: ImportJob) -> Cut:
    """Comments and struck words give no passage, and a file may hold little else."""
    cut = cut_record(record)
    if record.said:
        return cut
    unknown = record.text.count("\N{REPLACEMENT CHARACTER}")
    job.leave_out(f"signs in {record.source} that could not be read", unknown)
    if any("ocr" in (part.place or {}) for part in record.parts):
        job.notes.add(
            stored(
                "Read {0} by OCR, which can mistake letters and figures, and mix up table rows.",
                record.source,
            )
        )
    if cut.pieces:
        kept = sum(piece.end - piece.start + len(piece.heading) for piece in cut.pieces)
        job.weigh(record.source, kept, sum(map(str.isalnum, record.text)))
    else:
        job.notes.add(stored("Nothing in {0} can be quoted.", record.source))
    return cut


def _short(name: str) -> str:
    return name if len(name) <= 400 else f"{name[:200]}…{name[-100:]}"


class Loader:
    """`holder` is the importer's login, or the person or agent who uploads. An uploader's scope
    may be None, for their private one."""

    def __init__(self, holder: Database | Actor, scope: str | None) -> None:
        self._holder, self._uploaded = holder, isinstance(holder, Actor)
        with holder.transaction() as tx:
            if self._uploaded or scope is None:
                scope = records.upload_scope(tx, scope)
            else:
                records.require_scope(tx, scope)
        self.summary = Summary(scope)
        self._kept: set[str] = set()
        self._spared: set[str] = set()
        self._skipped_at: dict[str, int] = {}

    def job(self) -> ImportJob:
        """For the readers, so that what they skip is in the summary and is not taken as gone."""
        return ImportJob(self.skip, self.summary.left_out, self.summary.notes)

    def load(self, found: Iterable[Record]) -> Summary:
        batch: list[Cut] = []
        job = self.job()
        try:
            for record in found:
                batch.append(checked_cut(record, job))
                if not record.said or len(batch) == _MESSAGES_A_COMMIT:
                    full, batch = batch, []
                    self._store(full)
        finally:
            self._store(batch)
        return self.summary

    def skip(self, name: str, origin: str, cause: Unreadable) -> None:
        """Unless it is empty now, what it gave before stays."""
        if not isinstance(cause, Empty):
            self.spare(origin)
            self._skipped_at[origin] = len(self.summary.skipped)
        self.summary.skipped.append((name, str(cause)))

    def spare(self, origin: str) -> None:
        """It and all under it were not read, but are not gone."""
        self._spared.add(origin + "/")

    def remove_others(self, under: str) -> Summary:
        """Documents under this prefix of origins that were neither loaded nor spared. Call it only
        after a complete listing."""
        with self._holder.transaction(long=True) as tx:
            removed = records.remove_others(
                tx, self.summary.scope, under, self._kept, self._spared, uploaded=self._uploaded
            )
        self.summary.counts += Counter(removed=removed)
        return self.summary

    def tell_what_stays(self, under: str) -> None:
        with self._holder.transaction() as tx:
            held = records.files_held(tx, self.summary.scope, under)
        around = {file[: slash.start()] for file in held for slash in re.finditer("/|$", file)}
        for place in map(self._skipped_at.pop, around.intersection(self._skipped_at)):
            name, cause = self.summary.skipped[place]
            self.summary.skipped[place] = name, f"{cause}; what was imported from it is kept"

    def _store(self, batch: list[Cut]) -> None:
        if not batch:
            return
        scope = self.summary.scope
        try:
            with self._holder.transaction(long=True) as tx:
                outcomes = [records.store(tx, scope, c, uploaded=self._uploaded) for c in batch]
        except Invalid as error:
            if len(batch) == 1:
                record = batch[0].record
                self.skip(record.source, record.found_in or record.origin, Unreadable(str(error)))
            else:
                for cut in batch:
                    self._store([cut])
            return
        self._kept.update(cut.record.origin for cut in batch if not cut.record.said)
        for outcome in outcomes:
            if outcome == "deleted":
                self.job().leave_out("messages that were deleted or erased since")
            else:
                self.summary.counts[outcome] += 1
