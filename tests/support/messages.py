"""Chat messages, stored as a captured channel's are."""

from datetime import UTC, datetime

from scrubjay_storage.records import MessageLinks, Record


def post(team, *messages):
    for minute, (author, text) in enumerate(messages):
        at, said = (
            datetime(2025, 3, 3, 9, minute, tzinfo=UTC),
            MessageLinks("C1", None, author, None),
        )
        fields = {"author": author, "dated_at": at, "said": said}
        team.store("system", Record(f"m{minute}", "slack/#ops", "#ops", text, "thread", **fields))
