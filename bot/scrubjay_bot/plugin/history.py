"""Imports past conversations. It can be stopped and run again at any moment."""

from __future__ import annotations

import codecs
import sys
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..client import Refused, Server, Unreachable, say
from . import places
from .batches import batches
from .runs import Journal
from .transcripts import is_scripted, project_name, read_records, read_turns

# Together longer than a rate limit's minute.
_PAUSES = (1, 2, 4, 8, 16, 32)


class Transcript(NamedTuple):
    file: Path
    project: str
    scope: str | None
    unattended: bool


def find(paths: Sequence[Path], scopes: Mapping[str, str]) -> list[Transcript]:
    """Oldest first, so that a later decision arrives after the one it replaces."""
    config = places.claude_folder()
    files: set[Path] = set()
    for path in paths or [config / "projects"]:
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        inside = path.rglob("*.jsonl") if path.is_dir() else [path]
        files |= {f.resolve() for f in inside if f.is_file() and f.parent.name != "subagents"}
    found, projects, skipped = [], set(), Counter[str]()
    for file in sorted(files, key=lambda file: (file.stat().st_mtime, file)):
        try:
            with _open(file) as lines:
                folders, unattended = survey(lines)
            if not folders:
                raise ValueError("no conversation in the file")
            projects.add(project := project_name(folders[0]))
            scope = require_consent(folders)
        except (OSError, ValueError) as error:
            skipped[str(error)] += 1
        else:
            found.append(Transcript(file, project, scopes.get(project, scope), unattended))
    for reason, count in skipped.items():
        say(f"skipped {count}: {reason}")
    if unknown := sorted(set(scopes) - projects):
        known = ", ".join(sorted(projects)) or "none"
        raise ValueError(f"no project is named {', '.join(unknown)}. The projects are: {known}")
    return found


def describe(transcripts: Sequence[Transcript]) -> None:
    counts = Counter((t.project, t.scope or "your private scope") for t in transcripts)
    for (project, scope), count in sorted(counts.items()):
        print(f"{project}: {count} to {scope}", flush=True)


def send(server: Server, transcripts: Sequence[Transcript]) -> bool:
    """False if the server refused any of them."""
    name = places.digest(f"{server.url} {server.token}")
    journal = Journal(places.state_folder() / "imports" / f"{name}.jsonl")
    done = {entry["key"] for entry in journal.entries("sent")}
    counts = Counter[str]()
    for number, transcript in enumerate(transcripts, 1):
        try:
            stat = transcript.file.stat()
            key = f"{transcript.file} {stat.st_size} {stat.st_mtime_ns} {transcript.scope}"
            if key in done:
                counts["unchanged"] += 1
                continue
            _send_one(server, transcript, counts)
        except (OSError, Refused) as error:
            if isinstance(error, Refused) and error.status in (401, 404):
                raise
            say(f"{transcript.file} ({transcript.project}) was not imported: {error}")
            counts["failed"] += 1
            continue
        journal.add("sent", key=key)
        place = f"[{number}/{len(transcripts)}] {transcript.project}"
        print(f"{place}: {counts['added']} new turns so far", file=sys.stderr, flush=True)
    print(
        f"Turns: {counts['added']} added, {counts['known']} already there. "
        f"Conversations: {counts['unchanged']} unchanged, {counts['failed']} failed."
    )
    # Also owed by an earlier import that was stopped just short of it.
    if [entry["kind"] for entry in journal.entries("sent", "reviewed")][-1:] == ["sent"]:
        proposed = _post(server, "/v1/turns/review", {})["proposed"]
        journal.add("reviewed")
        print(f"Proposals sent to you for review: {proposed}.")
    return not counts["failed"]


def _open(file: Path) -> IO[str]:
    """Claude Code writes UTF-8, but a copy made with PowerShell's `>` is UTF-16."""
    with file.open("rb") as stream:
        wide = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return file.open(encoding="utf-16" if wide else "utf-8", errors="replace")


def survey(lines: Iterable[str]) -> tuple[list[str], bool]:
    """Every folder that it worked in, the first one first, and whether a program started it."""
    folders: dict[str, None] = {}
    unattended = False
    for _, record in read_records(lines):
        if isinstance(record.get("cwd"), str) and not record.get("isSidechain"):
            unattended = unattended if folders else is_scripted(record)
            folders[record["cwd"]] = None
    return list(folders), unattended


def require_consent(folders: Sequence[str]) -> str | None:
    """Returns the scope that the project asks for. Raises ValueError if it may have opted out."""
    wishes = places.wishes(*filter(Path.is_absolute, map(Path, folders)))
    if not wishes.record:
        raise ValueError(f"{project_name(folders[0])} has opted out of recording")
    return wishes.scope


def _send_one(server: Server, transcript: Transcript, counts: Counter[str]) -> None:
    damaged: list[int] = []
    with _open(transcript.file) as lines:
        turns = read_turns(lines, damaged)
        for body in batches(turns, transcript.scope, unattended=transcript.unattended, past=True):
            reply = _post(server, "/v1/turns", body)
            counts.update(added=reply["added"], known=reply["known"])
    if damaged:
        say(f"{transcript.file}: damaged lines left out: {len(damaged)}, from line {damaged[0]}")


def _post(server: Server, path: str, body: dict[str, Any]) -> Any:
    for pause in _PAUSES:
        try:
            return server.call("POST", path, body, timeout=120)
        except Unreachable as error:
            say(f"{error}; trying again in {pause} s")
            time.sleep(pause)
    return server.call("POST", path, body, timeout=120)
