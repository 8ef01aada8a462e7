"""Brings a scope's copy up to date. Each item is saved as it arrives, so a run can be resumed."""

import hashlib
import unicodedata
from collections import deque
from dataclasses import replace

from scrubjay_bot.importers import files
from scrubjay_bot.importers.errors import Interrupted, Unreadable
from scrubjay_bot.importers.formats import ocr
from scrubjay_bot.importers.job import ImportJob
from scrubjay_bot.importers.loader import Loader
from scrubjay_bot.sync.errors import Broken, Failed
from scrubjay_bot.sync.sources.base import Content, Gone, Item, Source
from scrubjay_bot.sync.tally import Tally
from scrubjay_storage import syncs
from scrubjay_storage.database import Database
from scrubjay_storage.records import Record
from scrubjay_storage.syncs import Known, Lease


class Mirror:
    def __init__(self, database: Database, held: Lease, source: Source, tally: Tally) -> None:
        self._database, self._held, self._source, self._tally = database, held, source, tally
        with database.transaction() as tx:
            self._known = syncs.known(tx, held)
        self._seen: set[str] = set()
        self._broken: list[Broken] = []

    def update(self) -> None:
        self._walk()
        unlisted = self._remove_what_is_gone()
        if self._broken:
            raise Failed(f"{self._broken[0]} What could not be read is kept as it was.")
        if unlisted:
            with self._database.transaction() as tx:
                syncs.doubt(tx, self._held)
            raise Failed(f"The listing left out what is still there ({unlisted}), so it is kept.")

    def _walk(self) -> None:
        waiting = deque([(self._source.root(), "")])
        self._tally.reached = True
        while waiting:
            item, above = waiting.popleft()
            if item.id in self._seen:
                continue
            self._seen.add(item.id)
            path = above + "/".join(_plain(n).replace("/", "∕") for n in (*item.within, item.name))
            noted = [] if item.is_folder else self._visit(item, path)
            try:
                for child in self._source.children(item, noted):
                    waiting.append((child, path + "/"))
            except Broken as error:
                self._broken.append(error)

    def _visit(self, item: Item, path: str) -> list[str]:
        """Returns its children."""
        known = self._known.get(item.id)
        version = hashlib.sha256(repr((path, item.version, files.READING)).encode()).hexdigest()
        readable_now = known and ocr.MISSING in (known.skipped or "") and ocr.available()
        if known and known.version == version and not readable_now:
            self._count(path, "unchanged" if known.stored else None, known.skipped)
            return known.children
        noted, found = Known(item.id, version, [], None), list[Record]()
        try:
            content = self._source.fetch(item)
            noted = Known(item.id, version if content.settled else None, content.children, None)
            found, lacking = self._read(item, path, content)
            noted = replace(noted, skipped=lacking)
        except Interrupted as error:
            # The file's name is left out, as the report may go to people who may not read it.
            self._broken.append(Broken(f"A file could not be read: {error}."))
            self._tally.count(path, "skipped", str(error))
            return noted.children
        except Unreadable as error:
            noted = replace(noted, skipped=str(error))
        except Gone:
            self._seen.remove(item.id)
            return []
        except Broken as error:
            self._broken.append(error)
            self._tally.count(path, "skipped", str(error).rstrip("."))
            return known.children if known else []
        self._store(item, path, noted, found)
        return noted.children

    def _read(self, item: Item, path: str, content: Content) -> tuple[list[Record], str | None]:
        """With why a part was left out, such as an attachment."""
        # The reader goes by the name, which need not end in the format.
        named = path if path.lower().endswith(content.suffix) else path + content.suffix
        found, author = [], _plain(content.author or "") or None
        causes: list[Unreadable] = []
        job = ImportJob(
            lambda source, origin, cause: causes.append(cause),
            self._tally.left_out,
            self._tally.notes,
        )
        for record in files.read(content.data, self._held.origin + item.id, named, job):
            if record.said:
                # A message outlives the file that it came in, so no deletion would follow.
                causes.append(Unreadable("a chat export is only for `scrubjay import`"))
                continue
            if not content.uploaded:
                record = replace(record, title=_plain(item.name), author=None, dated_at=None)
            found.append(
                replace(
                    record,
                    source=record.source.replace(named, path, 1),
                    url=content.url or record.url,
                    author=record.author or author,
                    dated_at=record.dated_at or content.dated_at,
                    outside=record.outside or content.outside,
                )
            )
        if causes:
            return found, f"not all that is inside it was read ({causes[0]})"
        return found, None if found else "it holds no text"

    def _store(self, item: Item, path: str, noted: Known, found: list[Record]) -> None:
        known = self._known.get(noted.id)
        with self._database.transaction() as tx:
            # Until this commits, removing the sync waits, and so leaves no record behind.
            syncs.renew(tx, self._held)
            loader = Loader(self._database, self._held.scopes[0])
            summary = loader.load(found)
            if known:
                loader.remove_others(f"{self._held.origin}{noted.id}/")
            if summary.skipped:
                # An admin may have erased it, so its name is not kept.
                noted = replace(noted, skipped=summary.skipped[0][1])
            elif noted.skipped and item.place:
                noted = replace(noted, place="".join(filter(str.isprintable, item.place)))
            syncs.note(tx, self._held, noted, stored=summary.stored > 0)
        if not summary.stored:
            outcome = None
        elif not (known and known.stored):
            outcome = "added"
        else:
            same = summary.counts["unchanged"] == summary.counts.total()
            outcome = "unchanged" if same else "changed"
        self._count(path, outcome, noted.skipped)

    def _count(self, path: str, outcome: str | None, skipped: str | None) -> None:
        """One that was read in part counts both ways."""
        if outcome:
            self._tally.count(path, outcome)
        if skipped:
            self._tally.count(path, "skipped", skipped)

    def _remove_what_is_gone(self) -> int:
        """A listing alone removes nothing. Returns how many it lacked that are still there."""
        unlisted = 0
        for item_id in sorted(self._known.keys() - self._seen):
            try:
                if self._source.holds(item_id):
                    unlisted += 1
                    continue
            except Broken as error:
                self._broken.append(error)
                continue
            with self._database.transaction() as tx:
                self._tally.counts["removed"] += syncs.forget(tx, self._held, item_id) > 0
        return unlisted


def _plain(name: str) -> str:
    line = " ".join(unicodedata.normalize("NFC", name).split())
    return "".join(filter(str.isprintable, line))[:200]
