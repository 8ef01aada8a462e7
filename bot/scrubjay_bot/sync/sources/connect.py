"""The source for each kind of sync. Its client library loads only when needed."""

from contextlib import closing

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.sources.base import Source
from scrubjay_storage.syncs import Kind


def connect(settings: Settings, kind: Kind, address: str) -> closing[Source]:
    if kind == "notion":
        from scrubjay_bot.sync.sources.notion import Notion

        return closing(Notion(settings, address))
    from scrubjay_bot.sync.sources.drive import Drive

    return closing(Drive(settings, address))
