"""What the imitation workspace holds: people, channels and messages."""

import itertools
import time
from dataclasses import dataclass, field

TEAM = "T0HOME"
DOMAIN = "home"
OTHER_TEAM = "T0AWAY"
APP = "A0SCRUBJAY"
BOT = "B0SCRUBJAY"
BOT_USER = "U0SCRUBJAY"


class Refused(Exception):
    """Becomes `{"ok": false, "error": code}`."""

    def __init__(self, code, detail=""):
        super().__init__(f"{code} {detail}".strip())
        self.code = code


@dataclass
class Channel:
    id: str
    name: str
    kind: str
    """`public_channel`, `private_channel` or `im`."""
    members: list[str]
    messages: list[dict] = field(default_factory=list)
    updated: int = field(default_factory=lambda: time.time_ns() // 1_000_000)
    archived: bool = False
    members_hidden: bool = False
    flags: dict = field(default_factory=dict)
    """Extra fields for conversations.info."""

    @property
    def scope_family(self):
        return {"public_channel": "channels", "private_channel": "groups", "im": "im"}[self.kind]

    def find(self, ts):
        return next((message for message in self.messages if message["ts"] == ts), None)

    def replies(self, ts):
        return [message for message in self.messages if message.get("thread_ts") == ts]

    def as_listed(self, message):
        """A parent learns of its thread from its replies."""
        if replies := self.replies(message["ts"]):
            thread = {"reply_count": len(replies), "latest_reply": replies[-1]["ts"]}
            return {**message, **thread, "thread_ts": message["ts"]}
        return dict(message)


class Workspace:
    def __init__(self):
        self.users = {}
        self.channels = {}
        self.ephemerals = []
        """(user, channel id, message) for each one that was really shown."""
        self.home_tab = False
        self.homes = {}
        self.files = {}
        self.file_details = {}
        self.closed_dms = set()
        self.skipped_seconds = 0
        self._numbers = itertools.count(1)
        self._last_microsecond = 0
        self.add_user("slackbot", id="USLACKBOT")  # Slack does not mark it as a bot.
        self.add_user("scrubjay", "bot", id=BOT_USER)

    def now(self):
        """The clock for lifetimes, which a test may move on."""
        return time.monotonic() + self.skipped_seconds

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):08d}"

    def new_ts(self):
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 1_000_000))

    def add_user(self, name, status="member", id=None):
        assert status in ("member", "guest", "outsider", "bot"), status
        user = {
            "id": id or self.new_id("U"),
            "team_id": OTHER_TEAM if status == "outsider" else TEAM,
            "name": name,
            "deleted": False,
            "is_bot": status == "bot",
            "is_restricted": status == "guest",
            "is_ultra_restricted": False,
            "is_stranger": False,
            "tz": "Europe/Warsaw",
            "profile": {"real_name": name.title(), "display_name": ""},
        }
        if status != "bot":
            user["profile"]["email"] = f"{name}@example.com"
        self.users[user["id"]] = user
        return user

    def add_channel(self, name, kind, members):
        channel = Channel(self.new_id("D" if kind == "im" else "C"), name, kind, list(members))
        self.channels[channel.id] = channel
        return channel

    def dm_with(self, user):
        for channel in self.channels.values():
            if channel.kind == "im" and user in channel.members:
                return channel
        return self.add_channel("directmessage", "im", [user, BOT_USER])

    def add_message(self, channel, user, text, thread=None, **fields):
        message = {"type": "message", "user": user, "text": text, "ts": self.new_ts(), **fields}
        # With no such parent, Slack posts to the channel instead.
        if parent := channel.find(thread):
            message["thread_ts"] = parent.get("thread_ts", thread)
        channel.messages.append(message)
        return message

    def show_ephemeral(self, channel, user, content, thread=None):
        message = {**content, "user": BOT_USER, "ts": self.new_ts(), "is_ephemeral": True}
        if thread:
            message["thread_ts"] = thread
        if not thread or channel.replies(thread):
            self.ephemerals.append((user, channel.id, message))
        return message

    def describe(self, channel):
        teams = {self.users[member]["team_id"] for member in channel.members}
        info = {
            "id": channel.id,
            "updated": channel.updated,
            "is_archived": channel.archived,
            "is_im": channel.kind == "im",
            "is_org_shared": False,
        }
        if channel.kind == "im":
            partner = self.users[channel.members[0]]
            return {**info, "user": partner["id"], "is_user_deleted": partner["deleted"]}
        return {
            **info,
            "name": channel.name,
            "is_channel": True,
            "is_mpim": False,
            "is_private": channel.kind == "private_channel",
            "is_member": BOT_USER in channel.members,
            "is_shared": OTHER_TEAM in teams,
            "is_ext_shared": OTHER_TEAM in teams,
            **channel.flags,
        }
