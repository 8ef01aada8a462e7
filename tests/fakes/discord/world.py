"""Users, servers, channels and messages, kept in the shapes Discord sends them."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

ADMINISTRATOR = 1 << 3
VIEW = 1 << 10
SEND = 1 << 11
READ_HISTORY = 1 << 16
MANAGE_THREADS = 1 << 34
START_THREADS = 1 << 35
SEND_IN_THREADS = 1 << 38
BOT_PERMISSIONS = VIEW | SEND | READ_HISTORY | START_THREADS | SEND_IN_THREADS

TEXT, DM, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 11, 12, 15
EPHEMERAL, LOADING = 1 << 6, 1 << 7
EPOCH_MS = 1_420_070_400_000


class Refusal(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code = status, code


def now():
    return datetime.now(UTC).isoformat()


@dataclass
class Server:
    id: str
    name: str
    owner: str
    roles: dict = field(default_factory=dict)
    members: dict = field(default_factory=dict)
    """Each member's role ids."""
    bot_role: str = ""


class World:
    def __init__(self):
        self._last_id = 0
        self.users, self.servers, self.channels, self.messages = {}, {}, {}, {}
        self.thread_members = {}
        self.pings = {}
        self.shown_only_to = {}
        self.closed_dms, self.hidden = set(), set()
        self.members_intent = self.content_intent = True
        self.commands = {}
        self.bot = self.add_user("scrubjay", bot=True)
        self.application = self.new_id()
        # An owner sees every channel. As a human it would be in every audience of every test.
        self._founder = self.add_user("founder", bot=True)

    def new_id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - EPOCH_MS) << 22)
        return str(self._last_id)

    def add_user(self, name, *, bot=False):
        user = {"id": self.new_id(), "username": name, "global_name": name.title(), "bot": bot}
        self.users[user["id"]] = user | {"discriminator": "0", "avatar": None}
        return user["id"]

    def add_server(self, name):
        server = Server(self.new_id(), name, self._founder)
        # @everyone may only look, so that the bot has nothing beyond what its invite asks for.
        self.add_role(server, "@everyone", VIEW, id=server.id)
        server.bot_role = self.add_role(
            server, "scrubjay", BOT_PERMISSIONS, managed=True, tags={"bot_id": self.bot}
        )
        server.members = {self._founder: [], self.bot: [server.bot_role]}
        self.servers[server.id] = server
        return server

    def add_role(self, server, name, permissions, **more):
        role = {"id": self.new_id(), "name": name, "permissions": str(permissions)} | more
        server.roles[role["id"]] = role | {"position": len(server.roles)}
        return role["id"]

    def add_channel(self, kind, **fields):
        channel = {"id": self.new_id(), "type": kind, "last_message_id": None} | fields
        self.channels[channel["id"]] = channel
        return channel

    def add_thread(self, parent, name, owner, kind=PUBLIC_THREAD, **more):
        metadata = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": now()}
        thread = self.add_channel(
            kind,
            guild_id=parent["guild_id"],
            parent_id=parent["id"],
            name=name,
            owner_id=owner,
            message_count=0,
            member_count=1,
            thread_metadata=metadata,
            **more,
        )
        self.thread_members[thread["id"]] = {owner}
        return thread

    def dm_channel(self, user):
        for channel in self.channels.values():
            if channel["type"] == DM and channel["recipients"][0]["id"] == user:
                return channel
        return self.add_channel(DM, recipients=[self.users[user]])

    def add_message(self, channel, author, content, *, only_to=None, **more):
        message = {
            "id": self.new_id(),
            "type": 0,
            "channel_id": channel["id"],
            "author": self.users[author],
            "content": content,
            "timestamp": now(),
            "edited_timestamp": None,
            "flags": 0,
            **dict.fromkeys(("tts", "mention_everyone", "pinned"), False),
            **{name: [] for name in ("mentions", "mention_roles", "embeds", "attachments")},
            "components": [],
        } | more
        self.messages[message["id"]] = message
        if only_to:
            self.shown_only_to[message["id"]] = only_to
        else:
            channel["last_message_id"] = message["id"]
        return message

    def overwrite(self, channel, target, allow, deny):
        kept = [o for o in channel["permission_overwrites"] if o["id"] != target]
        kind = int(target in self.users)
        new = {"id": target, "type": kind, "allow": str(allow), "deny": str(deny)}
        channel["permission_overwrites"] = [*kept, new]

    def permissions(self, user, channel):
        if channel["type"] == DM:
            return VIEW | SEND | READ_HISTORY
        if "thread_metadata" in channel:
            granted = self.permissions(user, self.channels[channel["parent_id"]])
            invited = user in self.thread_members[channel["id"]] or granted & MANAGE_THREADS
            return granted if invited or channel["type"] == PUBLIC_THREAD else 0
        server = self.servers[channel["guild_id"]]
        if user not in server.members:
            return 0
        granted = 0
        for role in (server.id, *server.members[user]):
            granted |= int(server.roles[role]["permissions"])
        if user == server.owner or granted & ADMINISTRATOR:
            return (1 << 53) - 1
        for tier in ([server.id], server.members[user], [user]):
            applying = [o for o in channel["permission_overwrites"] if o["id"] in tier]
            for overwrite in applying:
                granted &= ~int(overwrite["deny"])
            for overwrite in applying:
                granted |= int(overwrite["allow"])
        return granted if granted & VIEW else 0

    def member(self, server, user):
        return {
            "user": self.users[user],
            "roles": list(server.members[user]),
            "joined_at": "2024-01-01T00:00:00+00:00",
            "flags": 0,
            "deaf": False,
            "mute": False,
        }

    def guild(self, server):
        roles = list(server.roles.values())
        return {"id": server.id, "name": server.name, "owner_id": server.owner, "roles": roles}

    def channels_in(self, server, *, threads):
        return [
            channel
            for channel in self.channels.values()
            if channel.get("guild_id") == server.id
            and ("thread_metadata" in channel) == threads
            and (not threads or self.permissions(self.bot, channel))
        ]

    def as_the_bot_reads(self, message, content_intent):
        exempt = self.channels[message["channel_id"]]["type"] == DM or any(
            user["id"] == self.bot for user in (message["author"], *message["mentions"])
        )
        return message if content_intent or exempt else message | {"content": ""}
