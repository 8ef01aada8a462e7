"""Claude Code transcripts, as turns."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from scrubjay_bot.actions.conversations import Turn
from scrubjay_bot.importers.charsets import open_text
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.job import ImportJob
from scrubjay_bot.plugin.history import require_consent, survey
from scrubjay_bot.plugin.transcripts import project_name, read_turns

SUFFIX = ".jsonl"


def read(file: Path, source: str, job: ImportJob) -> Iterator[Turn]:
    """Line by line, since a transcript can be far larger than its turns."""
    with open_text(file) as lines:
        folders, _ = survey(lines)
    try:
        require_consent(folders)
    except ValueError as refusal:
        raise Unreadable(str(refusal)) from None
    count, damaged = 0, list[int]()
    with open_text(file) as lines:
        for count, turn in enumerate(read_turns(lines, damaged), 1):  # noqa: B007
            at = datetime.fromisoformat(turn.at) if turn.at else None
            by_person, attended = turn.role == "person", not turn.scripted
            yield Turn(turn.conversation, source, by_person, turn.text, at, turn.line, attended)
    if not count:
        raise Unreadable("it holds no turns of a Claude Code conversation")
    if damaged:
        job.left_out[f"damaged lines in {source}, from line {damaged[0]}"] += len(damaged)
    if folders and not Path(folders[0]).is_dir():
        job.notes.add(
            f"The folder of {project_name(folders[0])} is not on this machine, so its "
            "conversations were imported without seeing whether it has opted out."
        )
