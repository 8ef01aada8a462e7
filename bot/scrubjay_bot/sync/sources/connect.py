"""The source for each kind of sync. Its client library loads only when needed."""

from contextlib import closing

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.sources.base import Source
from scrubjay_storage.syncs import Lease, Plan


def connect(settings: Settings, sync: Plan | Lease) -> closing[Source]:
    match sync.kind:
        case "notion":
            from scrubjay_bot.sync.sources.notion import Notion

            return closing(Notion(settings, sync.address))
        case "drive":
            from scrubjay_bot.sync.sources.drive import Drive

            return closing(Drive(settings, sync.address))
        case "confluence":
            from scrubjay_bot.sync.sources.confluence import Confluence

            return closing(Confluence(settings, sync.address))
        case "mailbox":
            from scrubjay_bot.sync.sources.mailbox import Mailbox

            return closing(Mailbox(settings, sync.address))
        case "repository":
            from scrubjay_bot.sync.sources.repository import Repository

            return closing(Repository(settings, sync))
        case "folder":
            from scrubjay_bot.sync.sources.disk import Disk

            return closing(Disk(sync.address, sync.url))
        case "git":
            raise ValueError("An export has no source.")
