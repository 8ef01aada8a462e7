"""The branch that an export pushes to, through a shallow clone."""

import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_bot.sync.git import Git


class Overtaken(Exception):
    """The branch has moved on since it was fetched."""


@contextmanager
def scratch_clone(settings: Settings, remote: str, branch: str) -> Iterator["Clone"]:
    with closing(Git(settings, remote, "export")) as git:
        yield Clone(git, remote, branch)


class Clone:
    def __init__(self, git: Git, remote: str, branch: str) -> None:
        self._git, self._remote, self._ref = git, remote, f"refs/heads/{branch}"
        self._parent: str | None = None

    def has_branch(self) -> bool:
        return self._ref in self._git.text("ls-remote", "--", self._remote, self._ref).split()

    def fetch(self) -> None:
        if self.has_branch():
            self._git.run("fetch", "--depth=1", "--no-tags", "--", self._remote, self._ref)
            self._parent = self._git.text("rev-parse", "FETCH_HEAD").strip()

    def commit(self, folder: str, files: Iterable[tuple[str, str]], message: str) -> int:
        """Replaces one folder and leaves the rest. Returns how many files differ."""
        with tempfile.TemporaryFile(dir=self._git.folder) as stream:
            who = f"Scrubjay <scrubjay@localhost> {int(time.time())} +0000"
            stream.write(f"commit {self._ref}\ncommitter {who}\n".encode() + _data(message))
            if self._parent:
                stream.write(f"from {self._parent}\nD {folder}\n".encode())
            for path, text in files:
                stream.write(f"M 100644 inline {folder}/{path}\n".encode() + _data(text))
            stream.seek(0)
            self._git.run("fast-import", "--quiet", stdin=stream)
        differing = self._git.text("diff-tree", "-r", "-z", "--root", "--no-commit-id", self._ref)
        return differing.count("\0") // 2

    def push(self) -> None:
        """Never by force."""
        try:
            self._git.run("push", "--no-verify", "--", self._remote, f"{self._ref}:{self._ref}")
        except Failed as failure:
            if re.search(r"\[rejected\]|cannot lock ref|incorrect old value", failure.detail):
                raise Overtaken from None
            raise


def _data(text: str) -> bytes:
    encoded = text.encode()
    return b"data %d\n%s\n" % (len(encoded), encoded)
