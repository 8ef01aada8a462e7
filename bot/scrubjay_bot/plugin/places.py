"""Where things are on this computer, and what a project asks of the plugin."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

PROJECT_FILE = ".scrubjay.json"


class Wishes(NamedTuple):
    record: bool
    scope: str | None


def state_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(state or Path.home() / ".local/state", "scrubjay", "claude-code")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def digest(text: str) -> str:
    """A safe file name for any text."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def checkout(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if (f / ".git").exists()), None)


def wishes(*folders: Path) -> Wishes:
    """From these folders and those above them. The nearest scope counts, and any opt-out.

    A file that cannot be understood raises ValueError: it may have been meant as an opt-out.
    """
    record, scope = True, None
    for file in (above / PROJECT_FILE for f in folders for above in (f, *f.parents)):
        try:
            given = json.loads(file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot read {file} ({error})") from None
        kinds = {"record": bool, "scope": str}
        if not isinstance(given, dict) or any(
            type(v) is not kinds.get(k) for k, v in given.items()
        ):
            raise ValueError(f'{file} may hold only "record" (true or false) and "scope" (a name)')
        record, scope = record and given.get("record", True), scope or given.get("scope")
    return Wishes(record, scope or None)
