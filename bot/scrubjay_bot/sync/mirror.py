"""Brings a scope's copy up to date. Each item is saved as it arrives, so a run can be resumed."""

import hashlib
import unicodedata
from collections import deque
from dataclasses import replace

from scrubjay_bot.importers import files
from scrubjay_bot.importers.errors import Interrupted, Unreadable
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
            path = above + _plain(item.name).replace("/", "∕")
            noted = [] if item.is_folder else self._visit(item, path)
            try:
                for child in self._source.children(item, noted):
                    waiting.append((child, path + "/"))
            except Broken as error:
                self._broken.append(error)

    def _visit(self, item: Item, path: str) -> list[str]:
        """Returns its children."""
        known = self._known.get(item.id)
        version = hashlib.sha256(repr((path, item.version)).encode()).hexdigest()
        if known and known.version == version:
            self._tally.count(path, "skipped" if known.skipped else "unchanged", known.skipped)
            return known.children
        noted, found = Known(item.id, version, [], None), []
        try:
            content = self._source.fetch(item)
            noted = Known(item.id, version if content.settled else None, content.children, None)
            found = self._read(item, path, content)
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
        self._store(path, noted, found)
        return noted.children

    def _read(self, item: Item, path: str, content: Content) -> list[Record]:
        # The reader goes by the name, which need not end in the format.
        named = path if path.lower().endswith(content.suffix) else path + content.suffix
        found, author = [], _plain(content.author or "") or None
        for record in files.read(content.data, self._held.origin + item.id, named):
            if not content.uploaded:
                record = replace(record, title=_plain(item.name), author=None, dated_at=None)
            found.append(
                replace(
                    record,
                    source=record.source.replace(named, path, 1),
                    url=content.url,
                    author=record.author or author,
                    dated_at=record.dated_at or content.dated_at,
                )
            )
        return found

    def _store(self, path: str, noted: Known, found: list[Record]) -> None:
        with self._database.transaction() as tx:
            # Until this commits, removing the sync waits, and so leaves no record behind.
            syncs.renew(tx, self._held)
            loader = Loader(self._database, self._held.scopes[0])
            summary = loader.load(found)
            if noted.id in self._known:
                loader.remove_others(f"{self._held.origin}{noted.id}/")
            if summary.skipped:
                noted = replace(noted, skipped=summary.skipped[0][1])
            syncs.note(tx, self._held, noted, stored=summary.stored > 0)
        if noted.skipped:
            outcome = "skipped"
        elif noted.id not in self._known:
            outcome = "added"
        else:
            same = summary.counts["unchanged"] == summary.counts.total()
            outcome = "unchanged" if same else "changed"
        self._tally.count(path, outcome, noted.skipped)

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
