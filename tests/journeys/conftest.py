"""One running Scrubjay, connected to both platforms, that every journey shares."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
import pytest

from scrubjay_bot.actions import people
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.support.stack import Stack, eventually, free_ports

_numbers = itertools.count(1)


@pytest.fixture(scope="package")
def servers():
    with FakeSlack() as slack, FakeDiscord() as discord:
        discord.interactions.acknowledge_seconds = 60
        yield {"slack": slack, "discord": discord}


@pytest.fixture(scope="package")
def stack(servers, tmp_path_factory):
    env = {**servers["slack"].env, **servers["discord"].env}
    env |= {"SCRUBJAY_LOG_FORMAT": "json", "SCRUBJAY_METRICS_PORT": str(free_ports(4))}
    with Stack(tmp_path_factory.mktemp("home"), env) as stack:
        stack.start()
        for server in servers.values():
            server.wait_connected()
        yield stack


@dataclass(frozen=True)
class User:
    name: str
    id: str


class World:
    """People and scopes get fresh names, so that journeys do not see each other's."""

    def __init__(self, stack, chat):
        self.stack, self.team, self.chat = stack, stack.team, chat

    def fresh(self, name):
        return f"{name}{next(_numbers)}"

    def user(self, name, status="member", grants=None, admin=False):
        name = self.fresh(name)
        user = User(name, self.chat.add_user(name, status))
        if status != "outsider":
            eventually(lambda: self.team.sql("select 1 from people where name = %s", name))
        for scope, role in (grants or {}).items():
            self.team.grant(name, scope, role)
        if admin:
            people.configure(self.team.operator, name, role="admin")
        return user

    def channel(self, *users, private=False):
        return self.chat.add_channel(self.fresh("room"), [u.id for u in users], private=private)

    def agent(self, owner):
        client = self.stack.http(self.team.token(name := self.fresh("agent"), owner.name))
        client.name = name
        return client

    def write(self, scope, source, text, **fields):
        self.team.write(scope, source, text, **fields)
        self.stack.indexed()

    def after(self, act):
        """Do something in chat, and wait until the bot has said all that it will to it."""
        [[before]] = self.team.sql("select count(*) from chat_events")
        result = act()
        # All of them, or an earlier event that ends late would pass for this one.
        done = "select count(*) > %s and count(due_at) = 0 from chat_events"
        eventually(lambda: self.team.sql(done, before)[0][0])
        return result

    def dm(self, user, text):
        """The bot's reply, rather than a card that the workers sent meanwhile."""
        self.after(lambda: self.chat.dm(user.id, text))
        seen = self.chat.private(user.id)
        eventually(lambda: not self.team.sql("select 1 from deliveries where leased_until > now()"))
        sent = {id_ for [id_] in self.team.sql("select unnest(message_ids) from deliveries")}
        return [message for message in seen if message.id not in sent][-1]

    def mention(self, user, channel, text, thread=None):
        return self.after(lambda: self.chat.mention(user.id, channel, text, thread))

    def click(self, user, seen, label, value=""):
        return self.after(lambda: self.chat.click(user.id, seen, label, value))

    def sees(self, user, *words, where=None):
        """The first message to a person, or in a channel, that comes to hold all these words."""
        read = (lambda: self.chat.public(where)) if where else lambda: self.chat.private(user.id)
        # Platforms capitalise the names that they display.
        words = [word.lower() for word in words]
        return eventually(lambda: [m for m in read() if all(w in m.text.lower() for w in words)])[0]

    @contextmanager
    def unheard(self):
        """The bot misses the events of this block, and then gets a new session."""
        gateway = psutil.Process(self.stack.children()[self.chat.name])
        gateway.suspend()
        self.chat.drop_connection(**{"resumable": False} if self.chat.name == "discord" else {})
        try:
            yield
        finally:
            gateway.resume()
        self.chat.wait_connected()

    def settle(self):
        """Until every card that is due has been sent or redrawn."""
        eventually(lambda: not self.team.sql("select 1 from deliveries where due_at <= now()"))


@pytest.fixture(params=["slack", "discord"])
def world(request, stack, servers):
    chat = servers[request.param]
    yield World(stack, chat)
    violations, chat.violations[:] = list(chat.violations), []
    assert violations == []
    stack.team.sql("update people set admin = false, deactivated_at = null")
