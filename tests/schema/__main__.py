"""Rewrites migrations/schema.sql."""

import tempfile
from pathlib import Path

from scrubjay_bot.runtime import embedded
from scrubjay_bot.runtime.logins import Logins
from tests.schema import FILE, described
from tests.support.servers import server

with tempfile.TemporaryDirectory() as folder, server(Path(folder)) as started:
    logins = Logins(embedded.owner_url(started.home), started.home.secret)
    logins.migrate()
    FILE.write_text(described(logins.given), encoding="utf-8")
