from datetime import timedelta

import pytest
from typer.testing import CliRunner

from scrubjay_bot.actions import scopes
from scrubjay_bot.cli import app
from scrubjay_bot.settings import load_settings
from scrubjay_bot.sync import runner
from scrubjay_bot.sync.errors import Failed
from tests.fakes import confluence, git, notion
from tests.fakes.drive import FakeDrive
from tests.support.escalation import Escalation


class World(Escalation):
    """Bob owns every sync. Time moves only when the test says so."""

    def cli(self, *arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output

    def follow(self, link, name="wiki", scope="team/ops", **options):
        more = [f"--{option}={value}" for option, value in options.items()]
        return self.cli("sync", "add", name, link, "--scope", scope, "--owner", "bob", *more)

    def run(self, name="wiki"):
        login = self.team.worker if name == "backup" else self.team.importer
        return runner.run(login, load_settings(), runner.take(login, name))

    def failure(self, name="wiki"):
        with pytest.raises(Failed) as caught:
            self.run(name)
        return str(caught.value)

    def wait(self, **time):
        self.set_clock(self.now + timedelta(**time))

    def records(self):
        rows = self.owner.execute("select source, title, text, author, dated_at, url from records")
        return {row.source: row for row in rows}

    def fail_for_a_day(self):
        """Returns the cause, once the owner has been told it while the copy was still whole."""
        held = self.records()
        for _ in range(3):
            cause = self.failure()
        assert held and self.records() == held and cause in self.blockers()[0]
        self.wait(days=1)
        self.failure()
        return cause

    def noted(self):
        """All that is kept about the syncs."""
        tables = ("syncs", "sync_items", "audit_log", "blockers")
        return str([self.team.sql(f"select * from {table}") for table in tables])

    def blockers(self):
        query = "select summary from blockers where status <> 'resolved'"
        return [row.summary for row in self.owner.execute(query)]


@pytest.fixture
def world(team, monkeypatch, tmp_path):
    monkeypatch.setenv("SCRUBJAY_HOME", str(tmp_path / "home"))
    # The commands get this team's logins, as they would the embedded server's.
    monkeypatch.setenv("SCRUBJAY_DATABASE_URL", team.logins.given)
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "secret").write_text(team.logins.secret)
    scopes.add_scope(team.operator, "team/ops")
    return World(team)


@pytest.fixture
def wiki(monkeypatch):
    with notion.FakeNotion() as server:
        monkeypatch.setenv("SCRUBJAY_NOTION_API_URL", server.url)
        monkeypatch.setenv("SCRUBJAY_NOTION_TOKEN", notion.TOKEN)
        yield server


@pytest.fixture
def drive(monkeypatch):
    with FakeDrive() as server:
        monkeypatch.setenv("SCRUBJAY_DRIVE_API_URL", server.api_url)
        monkeypatch.setenv("SCRUBJAY_DRIVE_KEY", server.key)
        yield server


@pytest.fixture
def site(monkeypatch):
    with confluence.FakeConfluence() as server:
        monkeypatch.setenv("SCRUBJAY_CONFLUENCE_API_URL", server.url)
        monkeypatch.setenv("SCRUBJAY_CONFLUENCE_EMAIL", confluence.EMAIL)
        monkeypatch.setenv("SCRUBJAY_CONFLUENCE_TOKEN", confluence.TOKEN)
        yield server


@pytest.fixture
def remote(monkeypatch, tmp_path):
    with git.FakeGit(tmp_path) as server:
        monkeypatch.setenv("SCRUBJAY_GIT_TOKEN", git.TOKEN)
        yield server
