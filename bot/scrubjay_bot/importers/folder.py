"""Imports a file or a folder from a disk."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import quote, unquote_to_bytes

from scrubjay_bot.actions import conversations
from scrubjay_bot.importers import files, git_history
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import claude_code
from scrubjay_bot.importers.formats.zip import is_hidden
from scrubjay_bot.importers.job import File
from scrubjay_bot.importers.loader import Loader, Summary
from scrubjay_storage import records
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.records import ImportedPath, Record

_WORKSPACE = re.compile(r"https://[\w.-]+\.slack\.com(?=/|$)")


def import_path(
    database: Database,
    path: Path,
    scope: str,
    *,
    link_base: str | None = None,
    outside: str | None = None,
    channels: Collection[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    if not path.exists():
        raise NotFound(f"There is no file or folder {path}.")
    loader, path = Loader(database, scope), path.resolve()
    root, url = path, link_base and link_base.rstrip("/")
    if not path.is_dir():
        root, url = path.parent, url and f"{url}/{quote(os.fsencode(path.name))}"
    with database.transaction() as tx:
        known = records.note_path(tx, scope, _origin(path), url)
    # Named as it was when a folder around it was imported.
    top = min([_origin(root), *(p.origin for p in known)], key=len).rpartition("/")[0]
    job = replace(loader.job(), channels=frozenset(channels), progress=progress)
    if workspace := next(filter(None, (_WORKSPACE.match(p.url or "") for p in known)), None):
        job.workspace = workspace[0]

    listed = []
    found = list(_walk(path, top, loader)) if path.is_dir() else [path]
    for entry in found:
        origin = _origin(entry)
        file = File(origin, _name(origin, top), _size(entry), partial(_open, entry, root))
        if entry.suffix.lower() != claude_code.SUFFIX:
            listed.append(file)
        elif not channels:
            _import_transcript(database, loader, entry, file)

    changes = {_origin(root / name): c for name, c in git_history.last_changes(root).items()}
    on_disk = {f.origin: _linked(changes.get(f.origin), f.origin, known) for f in listed}
    loader.load(_placed(record, on_disk, outside) for record in files.read_all(listed, job))

    summary = loader.summary
    if scope.startswith("private/"):
        summary.proposed = conversations.offer_findings(database, scope)
    # An empty listing may be an unmounted disk, so it removes nothing.
    if found and not channels:
        loader.remove_others(_origin(path) + "/")
    loader.tell_what_stays(_origin(path) + "/")
    inside = _name(_origin(root), top) + "/"
    summary.skipped = [(name.removeprefix(inside), cause) for name, cause in summary.skipped]
    return summary


def _linked(
    change: git_history.Change | None, origin: str, known: Sequence[ImportedPath]
) -> git_history.Change:
    """With the link that the nearest folder around it was given."""
    change = change or git_history.Change(None, None, None)
    around = [p for p in known if p.url and f"{origin}/".startswith(f"{p.origin}/")]
    nearest = max(around, key=lambda p: len(p.origin), default=None)
    if nearest is None or _WORKSPACE.match(nearest.url or ""):
        return change
    return replace(change, url=f"{nearest.url}{origin[len(nearest.origin) :]}")


def _placed(record: Record, on_disk: dict[str, git_history.Change], outside: str | None) -> Record:
    """With what the disk knows, where the file itself did not say."""
    record = replace(record, outside=record.outside or outside)
    if record.said:
        return record
    outer = record.found_in or record.origin
    while outer and outer not in on_disk:
        outer = outer.rpartition("/")[0]
    change = on_disk[outer]
    record = replace(record, url=record.url or change.url)
    # Whoever committed an archive or a mailbox did not write what is in it.
    if outer != record.origin:
        return record
    return replace(
        record, author=record.author or change.author, dated_at=record.dated_at or change.date
    )


def _import_transcript(database: Database, loader: Loader, path: Path, file: File) -> None:
    scope, new = loader.summary.scope, list[bool]()
    try:
        file.open().close()
        for turn in claude_code.read(path, file.source, loader.job()):
            new.append(conversations.import_turn(database, scope, turn))
    except (Unreadable, Invalid, OSError) as error:
        cause = Unreadable(str(error)) if isinstance(error, Invalid) else Unreadable.of(error)
        loader.skip(file.source, file.origin, cause.midway() if new else cause)
    if new:
        loader.summary.counts["added" if all(new) else "changed" if any(new) else "unchanged"] += 1


def _walk(folder: Path, top: str, loader: Loader) -> Iterator[Path]:
    """What is hidden or cannot be listed is spared: it may have been imported on its own."""

    def unlisted(error: OSError) -> None:
        origin = _origin(Path(error.filename))
        loader.skip(_name(origin, top), origin, Unreadable.of(error))

    for parent, folders, names in os.walk(folder, onerror=unlisted):
        for name in filter(is_hidden, folders + names):
            loader.spare(_origin(Path(parent, name)))
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(names + linked) if not is_hidden(name))


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _open(file: Path, root: Path) -> IO[bytes]:
    if file.is_symlink() and (file.is_dir() or not file.resolve().is_relative_to(root)):
        raise Unreadable("it is a link to somewhere else")
    if not file.is_file():
        raise Unreadable("it is not an ordinary file")
    return file.open("rb")


def _origin(path: Path) -> str:
    return path.as_uri().rstrip("/")


def _name(origin: str, top: str) -> str:
    """File names need not be valid UTF-8."""
    name = unquote_to_bytes(origin[len(top) + 1 :]).decode(errors="replace")
    return unicodedata.normalize("NFC", name)
