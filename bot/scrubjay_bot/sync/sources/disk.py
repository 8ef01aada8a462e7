"""A folder on the server, with every file under it. No symbolic link inside it is followed."""

import os
import stat
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from scrubjay_bot.importers import git_history
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.files import LARGEST_UPLOAD
from scrubjay_bot.sync.errors import Broken, Failed, Lost
from scrubjay_bot.sync.retry import SECONDS_A_CALL
from scrubjay_bot.sync.sources import file_tree
from scrubjay_bot.sync.sources.base import Content, Gone, Item

T = TypeVar("T")
_Parts = tuple[str, ...]


class Disk:
    def __init__(self, path: str, url: str | None) -> None:
        self._path, self._url = Path(path), url
        self._unlisted: list[str] = []
        self._empty = True

    def close(self) -> None:
        pass

    def root(self) -> Item:
        try:
            _in_time(partial(self._list, ()))
        except FileNotFoundError:
            raise Lost("The folder is not there. Check that its disk is mounted.") from None
        except NotADirectoryError:
            raise Failed("That is a file. Choose the folder that holds it.") from None
        except OSError as error:
            raise Failed(f"The folder cannot be read: {error.strerror}.") from None
        return Item("root", self._path.name, is_folder=True)

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        if not item.is_folder:
            return
        changes = _in_time(partial(git_history.last_changes, self._path))
        waiting: list[_Parts] = [()]
        while waiting:
            folder = waiting.pop()
            try:
                entries = _in_time(partial(self._list, folder))
            except OSError as error:
                if not folder:
                    raise Failed(f"The folder cannot be read: {error.strerror}.") from None
                self._unlisted.append(file_tree.identify(folder))
                refusal = f"it cannot be listed ({error.strerror})"
                yield file_tree.item(folder, refusal, refusal=refusal)
                continue
            for name, facts in entries:
                parts = (*folder, name)
                if stat.S_ISDIR(facts.st_mode):
                    waiting.append(parts)
                    continue
                self._empty = False
                change = changes.get("/".join(parts), file_tree.UNKNOWN)
                # Copying tools keep the time of modification, but cannot keep that of change.
                version = (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, change, self._url)
                refusal = _refusal(facts)
                yield file_tree.item(
                    parts, version, refusal=refusal, size=facts.st_size, change=change
                )

    def fetch(self, item: Item) -> Content:
        if item.raw["refusal"]:
            raise Unreadable(item.raw["refusal"])
        file_tree.check(item, item.raw["size"])
        try:
            data = _in_time(partial(self._read, (*item.within, item.name)))
        except FileNotFoundError:
            # The next listing will tell a file that went from a disk that did.
            self._unlisted.append(item.id)
            raise Gone from None
        except OSError as error:
            raise Broken(f"A file could not be opened: {error.strerror}.") from None
        file_tree.check(item, len(data))
        return file_tree.content(item, data, item.raw["change"], self._url)

    def holds(self, item_id: str) -> bool:
        if item_id.startswith(tuple(self._unlisted)):
            raise Broken("A part of the folder could not be listed.")
        if self._empty:
            raise Lost(
                "The folder is empty. Check that its disk is mounted: if it stays empty for a "
                "day, its copy is removed."
            )
        return False

    def _list(self, parts: _Parts) -> list[tuple[str, os.stat_result]]:
        entries = []
        with self._opened(parts) as folder, os.scandir(folder) as found:
            for entry in found:
                with suppress(FileNotFoundError):
                    if not file_tree.is_hidden(entry.name):
                        entries.append((entry.name, entry.stat(follow_symlinks=False)))
        return sorted(entries)

    def _read(self, parts: _Parts) -> bytes:
        with self._opened(parts) as file, open(file, "rb", closefd=False) as stream:
            if refusal := _refusal(os.fstat(file)):
                raise Unreadable(refusal)
            return stream.read(LARGEST_UPLOAD + 1)

    @contextmanager
    def _opened(self, parts: _Parts) -> Iterator[int]:
        """A step at a time, so that a link put in since the listing leads nowhere either."""
        with ExitStack() as stack:
            opened = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, opened)
            for part in parts:
                opened = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=opened)
                stack.callback(os.close, opened)
            yield opened


def _refusal(facts: os.stat_result) -> str:
    if stat.S_ISLNK(facts.st_mode):
        return file_tree.LINK
    return "" if stat.S_ISREG(facts.st_mode) else "it is not an ordinary file"


def _in_time(call: Callable[[], T]) -> T:
    """A network disk that has stopped answering holds its caller for ever, so a thread asks."""
    outcome: Future[T] = Future()

    def ask() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return outcome.result(SECONDS_A_CALL)
    except TimeoutError:
        raise Failed("The folder's disk took too long to answer.") from None
