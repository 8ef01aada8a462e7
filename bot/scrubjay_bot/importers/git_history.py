"""Who last changed each file of a git checkout, when, and where it can be opened."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(github\.com|gitlab\.com)[:/]([\w./-]+?)(?:\.git)?/?", re.ASCII
)
_NAMES = ("-z", "--name-only", "--no-renames")
# With `-c` a merge names the files that it blended, whose lines are those of neither side.
LOG = ("log", *_NAMES, "-c", "--format=%x01%H %aI %P%x02%aN")


@dataclass(frozen=True)
class Change:
    author: str | None
    date: datetime | None
    url: str | None


def _git(folder: Path, *arguments: str) -> str:
    """Empty where git is missing or the folder is no checkout."""
    # A checkout's own settings could otherwise name programs to run.
    safe = ["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
    try:
        done = subprocess.run(["git", *safe, *arguments], cwd=folder, capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout)


def last_changes(folder: Path) -> dict[str, Change]:
    """By path inside the folder. A file edited since its last commit is left out."""
    history = _git(folder, *LOG, "--relative", "--", ".")
    if not history:
        return {}
    shallow = _git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    prefix = _git(folder, "rev-parse", "--show-prefix").strip("\n")
    remote = _git(folder, "remote", "get-url", "origin").strip()
    changes = parse_log(history, shallow, lambda commit, path: link(remote, commit, prefix + path))
    for path in _git(folder, "diff", *_NAMES, "--relative", "HEAD", "--", ".").split("\0"):
        changes.pop(path, None)
    return changes


def parse_log(
    history: str, shallow: bool, linked: Callable[[str, str], str | None]
) -> dict[str, Change]:
    """Of what `LOG` printed. `linked` is given a commit and a path."""
    changes: dict[str, Change] = {}
    for entry in history.split("\x01")[1:]:
        header, *paths = entry.split("\0")
        facts, _, author = header.partition("\x02")
        commit, date, *parents = facts.split()
        # The oldest commit of a shallow clone seems to have written every file.
        known = bool(parents) or not shallow
        for path in (path.lstrip("\n") for path in paths):
            if path and path not in changes:
                who, when = (author, datetime.fromisoformat(date)) if known else (None, None)
                changes[path] = Change(who, when, linked(commit, path))
    return changes


def link(remote: str, commit: str, path: str) -> str | None:
    known = _REMOTE.fullmatch(remote)
    return known and f"https://{known[1]}/{known[2]}/blob/{commit}/{quote(os.fsencode(path))}"
