"""Who last changed each file of a git checkout, when, and where it can be opened."""

import os
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(github\.com|gitlab\.com)[:/]([\w./-]+?)(?:\.git)?/?", re.ASCII
)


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
    options = ["-z", "--name-only", "--relative", "--no-renames"]
    history = _git(folder, "log", *options, "--format=%x01%H %aI %P%x02%aN", "--", ".")
    if not history:
        return {}
    shallow = _git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    prefix = _git(folder, "rev-parse", "--show-prefix").strip("\n")
    remote = _REMOTE.fullmatch(_git(folder, "remote", "get-url", "origin").strip())

    changes: dict[str, Change] = {}
    for entry in history.split("\x01")[1:]:
        header, *paths = entry.split("\0")
        facts, _, author = header.partition("\x02")
        commit, date, *parents = facts.split()
        # The oldest commit of a shallow clone seems to have written every file.
        known = bool(parents) or not shallow
        for path in filter(None, (path.lstrip("\n") for path in paths)):
            inside = quote(os.fsencode(prefix + path))
            url = remote and f"https://{remote[1]}/{remote[2]}/blob/{commit}/{inside}"
            who, when = (author, datetime.fromisoformat(date)) if known else (None, None)
            changes.setdefault(path, Change(who, when, url))
    for path in _git(folder, "diff", *options, "HEAD", "--", ".").split("\0"):
        changes.pop(path, None)
    return changes
