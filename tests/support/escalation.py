"""Runs the workers' part of escalation by hand, on a clock that the test moves."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import uvicorn

from scrubjay_bot.actions import blockers, chains, rotations
from scrubjay_bot.api.app import create_app
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_bot.settings import Settings
from scrubjay_storage.blockers import Move
from scrubjay_storage.deliveries import Delivery


@dataclass(frozen=True)
class Ping:
    at: datetime
    delivery: Delivery
    text: str


class Escalation:
    """Ada owns the agent, and Root is the admin. Each of the four has an email address."""

    def __init__(self, team):
        self.team, self.pings, self.failing = team, [], {}
        self.owner = team.enter_context(team.connect())
        self.outbox = Outbox(team.worker, {}, dict.fromkeys(["email", "webhook"], self._send))
        self.set_clock(datetime(2040, 1, 10, 12, tzinfo=UTC))
        self.people = {
            name: team.add(name, admin=name == "root", email=f"{name}@example.com")
            for name in ("ada", "bob", "cyd", "root")
        }
        self.token = team.token("nightly", "ada")
        self.agent = team.api.as_agent(self.token)

    def _send(self, delivery, card):
        if error := self.failing.get(delivery.address):
            raise error
        self.pings.append(Ping(self.now, delivery, as_text(card)))

    def set_clock(self, moment):
        self.now = moment.astimezone(UTC)
        self.team.set_clock(self.now)

    def work(self):
        """Does all that is due, and returns who was told."""
        before = len(self.pings)
        rotations.announce_shifts(self.team.worker)
        while blockers.escalate_batch(self.team.worker):
            pass
        while self.outbox.deliver_one():
            pass
        return sorted((ping.delivery.person for ping in self.pings[before:]), key=str)

    def after(self, **time):
        self.set_clock(self.now + timedelta(**time))
        return self.work()

    def at(self, moment):
        self.set_clock(datetime.fromisoformat(moment))
        return self.work()

    def chain(self, *steps, target="nightly"):
        chains.set_chain(self.team.operator, target, steps)

    def report(self, summary="I lost access.", **fields):
        return blockers.raise_blocker(self.agent, summary, **fields).id

    def read(self, blocker):
        return blockers.look_up(self.agent, blocker)

    def act(self, name, blocker, verb, **fields):
        return blockers.act(self.people[name], blocker, Move(verb, **fields))


@contextmanager
def serving(team, port=0, answerer=None, models=None, **settings):
    """The HTTP API on a local port, by default without the models. Yields its URL."""
    answerer = answerer or SimpleNamespace(warm_up=lambda: None, models=models)
    with socket.create_server(("127.0.0.1", port)) as listener:
        settings = Settings(_env_file=None, port=listener.getsockname()[1], **settings)
        app = create_app(team.api, answerer, settings)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
