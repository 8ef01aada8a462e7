"""A branch of a git repository, or one folder of it. Nothing is checked out, so nothing runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from scrubjay_bot.importers import git_history
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.errors import Failed, Lost
from scrubjay_bot.sync.git import Git
from scrubjay_bot.sync.sources import file_tree
from scrubjay_bot.sync.sources.base import Content, Item
from scrubjay_storage.syncs import Lease, Plan

_NOT_THERE = re.compile(r"repository (?:'.*' )?not found|not appear to be a git repo", re.I)
_REFUSED = {"120000": file_tree.LINK, "160000": "it is a submodule, which needs a sync of its own"}
_LFS = b"version https://git-lfs."


class Repository:
    def __init__(self, settings: Settings, sync: Plan | Lease) -> None:
        self._git = Git(settings, sync.address, "sync")
        self._remote, self._url = sync.address, sync.url
        self._ref = f"refs/heads/{sync.branch}" if sync.branch else "HEAD"
        self._prefix = sync.folder and f"{sync.folder}/"
        self._commit = ""
        self._files: list[Item] = []

    def close(self) -> None:
        self._git.close()

    def root(self) -> Item:
        try:
            listed = self._git.text("ls-remote", "--", self._remote, self._ref)
        except Failed as failure:
            if _NOT_THERE.search(failure.detail):
                raise Lost(str(failure), failure.detail) from None
            raise
        if self._ref not in listed.split():
            raise Lost("The repository has no such branch. Choose one with --branch.")
        self._git.run("fetch", "--depth=1", "--no-tags", "--", self._remote, self._ref)
        self._commit = self._git.text("rev-parse", "FETCH_HEAD").strip()
        self._files = list(self._list())
        if not self._files:
            raise Lost(f"The branch has no {'such folder' if self._prefix else 'files'}.")
        name = re.split("[/:]", self._remote.removesuffix(".git").rstrip("/"))[-1]
        within = (name, *self._prefix.split("/")[:-1])
        return Item("root", within[-1], is_folder=True, within=within[:-1])

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        return iter(self._files if item.is_folder else ())

    def fetch(self, item: Item) -> Content:
        if refusal := _REFUSED.get(item.raw["mode"]):
            raise Unreadable(refusal)
        file_tree.check(item, int(item.raw["size"]))
        data = self._git.run("cat-file", "blob", item.raw["blob"])
        if data.startswith(_LFS):
            raise Unreadable("it is kept in Git LFS, which is not read")
        path = item.raw["path"]
        # To the commit that was read, whose lines stay where they are.
        url = git_history.link(self._remote, self._commit, path)
        change = replace(self._changes.get(path, file_tree.UNKNOWN), url=url)
        return file_tree.content(item, data, change, self._url)

    def holds(self, item_id: str) -> bool:
        """A commit's listing is whole."""
        return False

    def _list(self) -> Iterator[Item]:
        for entry in self._git.text("ls-tree", "-r", "-l", "-z", self._commit).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            mode, _, blob, size = facts.split()
            parts = path.removeprefix(self._prefix).split("/")
            if path.startswith(self._prefix) and not any(map(file_tree.is_hidden, parts)):
                version = (mode, blob, self._url)
                yield file_tree.item(parts, version, mode=mode, blob=blob, size=size, path=path)

    @cached_property
    def _changes(self) -> dict[str, git_history.Change]:
        """The history is fetched only by a run that has a file to date, and without old files."""
        if self._is_shallow():
            deepen = ("fetch", "--unshallow", "--filter=blob:none", "--no-tags")
            self._git.run(*deepen, "--", self._remote, self._ref)
        only = [f":(literal){self._prefix}"] if self._prefix else []
        history = self._git.text(*git_history.LOG, self._commit, "--", *only)
        return git_history.parse_log(history, self._is_shallow(), lambda commit, path: None)

    def _is_shallow(self) -> bool:
        return self._git.text("rev-parse", "--is-shallow-repository").strip() == "true"
