"""The REST routes that take the bot's token."""

import time

from tests.fakes.discord import limits, markdown
from tests.fakes.discord import world as w
from tests.fakes.discord.gateway import GUILDS
from tests.fakes.discord.world import Refusal

POST_MESSAGE = "POST /channels/{channel_id}/messages"


def write(world, message, body, *, webhook=False):
    """Apply a request's body to a new or existing message of the bot's."""
    changes = {name: body[name] for name in ("content", "components", "embeds") if name in body}
    limits.check_message(message | body)
    message |= changes
    message["content"] = (message["content"] or "").strip()
    message["flags"] = message["flags"] & w.EPHEMERAL | body.get("flags", 0) & ~w.EPHEMERAL
    allowed = body.get("allowed_mentions")
    world.pings[message["id"]] = markdown.pings(message["content"], allowed, webhook=webhook)
    return message


class Api:
    def __init__(self, world, gateway):
        self.world, self.gateway = world, gateway
        self.nonce_seconds = 180
        self._nonces = {}
        self.typed_in = []
        self.routes = {
            "GET /users/@me": lambda _: world.users[world.bot],
            "GET /users/@me/guilds": self.servers,
            "POST /users/@me/channels": self.open_dm,
            "GET /users/{user_id}": lambda _, user_id: self._user(user_id),
            "GET /oauth2/applications/@me": self.application,
            "PUT /applications/{application_id}/commands": self.set_commands,
            "GET /guilds/{guild_id}": lambda _, guild_id: world.guild(self._server(guild_id)),
            "GET /guilds/{guild_id}/channels": self.channels,
            "GET /guilds/{guild_id}/threads/active": self.threads,
            "GET /guilds/{guild_id}/members": self.members,
            "GET /guilds/{guild_id}/members/{user_id}": self.member,
            "GET /channels/{channel_id}": self.channel,
            "GET /channels/{channel_id}/thread-members": self.thread_members,
            "GET /channels/{channel_id}/threads/archived/public": self.archived_threads,
            "GET /channels/{channel_id}/messages": self.history,
            POST_MESSAGE: self.post,
            "POST /channels/{channel_id}/typing": self.typing,
            "PATCH /channels/{channel_id}/messages/{message_id}": self.edit,
            "POST /channels/{channel_id}/messages/{message_id}/threads": self.start_thread,
        }

    def _user(self, user_id):
        if user_id not in self.world.users:
            raise Refusal(404, 10013, "Unknown User")
        return self.world.users[user_id]

    def _server(self, guild_id):
        if guild_id not in self.world.servers:
            raise Refusal(404, 10004, "Unknown Guild")
        return self.world.servers[guild_id]

    def _channel(self, channel_id, needs=0):
        if channel_id not in self.world.channels:
            raise Refusal(404, 10003, "Unknown Channel")
        channel = self.world.channels[channel_id]
        granted = self.world.permissions(self.world.bot, channel)
        if not granted:
            raise Refusal(403, 50001, "Missing Access")
        if granted & needs != needs:
            raise Refusal(403, 50013, "Missing Permissions")
        return channel

    def _message(self, channel_id, message_id):
        message = self.world.messages.get(message_id)
        if not message or message["channel_id"] != channel_id or message["flags"] & w.EPHEMERAL:
            raise Refusal(404, 10008, "Unknown Message")
        return message

    def _need_members_intent(self):
        if not self.world.members_intent:
            raise Refusal(403, 50001, "Missing Access")

    def application(self, _):
        return {
            "id": self.world.application,
            "name": "Scrubjay",
            "description": "",
            "icon": None,
            "bot_public": False,
            "bot_require_code_grant": False,
            "owner": self.world.users[self.world.bot],
            "verify_key": "0" * 64,
            "flags": self.world.members_intent << 15 | self.world.content_intent << 19,
        }

    def set_commands(self, body, application_id):
        if application_id != self.world.application:
            raise Refusal(403, 50001, "Missing Access")
        for command in body:
            limits.check_command(command)
        self.world.commands = {
            c["name"]: c | {"id": self.world.new_id(), "application_id": application_id}
            for c in body
        }
        return list(self.world.commands.values())

    def servers(self, _):
        return [{"id": s.id, "name": s.name} for s in self.world.servers.values()]

    def channels(self, _, guild_id):
        return self.world.channels_in(self._server(guild_id), threads=False)

    def threads(self, _, guild_id):
        threads = self.world.channels_in(self._server(guild_id), threads=True)
        active = [thread for thread in threads if not thread["thread_metadata"]["archived"]]
        return {"threads": active, "members": []}

    def archived_threads(self, _, channel_id):
        server = self._server(self._channel(channel_id, w.READ_HISTORY)["guild_id"])
        threads = [
            thread
            for thread in self.world.channels_in(server, threads=True)
            if (thread["parent_id"], thread["type"]) == (channel_id, w.PUBLIC_THREAD)
            and thread["thread_metadata"]["archived"]
        ]
        return {"threads": threads, "members": [], "has_more": False}

    def members(self, query, guild_id):
        server = self._server(guild_id)
        self._need_members_intent()
        limit = int(query.get("limit", 1))
        limits.require(1 <= limit <= 1000, "limit must be 1 to 1000")
        users = sorted((u for u in server.members if int(u) > int(query.get("after", 0))), key=int)
        return [self.world.member(server, user) for user in users[:limit]]

    def member(self, _, guild_id, user_id):
        server = self._server(guild_id)
        if self._user(user_id)["id"] not in server.members:
            raise Refusal(404, 10007, "Unknown Member")
        return self.world.member(server, user_id)

    def open_dm(self, body):
        # Opening works even when sending will not.
        return self.world.dm_channel(self._user(str(body["recipient_id"]))["id"])

    def channel(self, _, channel_id):
        channel = self._channel(channel_id)
        if self.world.hidden & {channel_id, channel.get("parent_id")}:
            raise Refusal(403, 50001, "Missing Access")
        return channel

    def thread_members(self, _, channel_id):
        self._channel(channel_id)
        self._need_members_intent()
        return [
            {"id": channel_id, "user_id": user, "join_timestamp": w.now(), "flags": 0}
            for user in self.world.thread_members[channel_id]
        ]

    def history(self, query, channel_id):
        world, limit = self.world, int(query.get("limit", 50))
        limits.require(1 <= limit <= 100, "limit must be 1 to 100")
        if not world.permissions(world.bot, self._channel(channel_id)) & w.READ_HISTORY:
            return []
        found = [
            world.as_the_bot_reads(message, world.content_intent)
            for message in world.messages.values()
            if message["channel_id"] == channel_id
            and not message["flags"] & w.EPHEMERAL
            and int(query.get("after", -1)) < int(message["id"]) < int(query.get("before", 2**63))
        ]
        return (found[:limit] if "after" in query else found[-limit:])[::-1]

    def typing(self, _, channel_id):
        self._require_messages(channel_id)
        self.typed_in.append(channel_id)

    def _require_messages(self, channel_id):
        if self._channel(channel_id)["type"] == w.FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")

    def post(self, body, channel_id):
        world = self.world
        self._require_messages(channel_id)
        in_thread = "thread_metadata" in self._channel(channel_id)
        channel = self._channel(channel_id, w.SEND_IN_THREADS if in_thread else w.SEND)
        limits.check_message(body)
        for recipient in channel.get("recipients", ()):
            if not any(recipient["id"] in s.members for s in world.servers.values()):
                raise Refusal(403, 50278, "Cannot send messages to this user: no mutual guilds")
            if recipient["id"] in world.closed_dms or recipient["bot"]:
                raise Refusal(403, 50007, "Cannot send messages to this user")
        nonce = body.get("nonce")
        if nonce and body.get("enforce_nonce") and nonce in self._nonces:
            earlier, sent = self._nonces[nonce]
            if time.monotonic() < sent + self.nonce_seconds:
                return earlier | {"nonce": nonce}
        message = write(world, world.add_message(channel, world.bot, ""), body)
        self._nonces[nonce] = (message, time.monotonic())
        # The bot hears its own messages too, but they are not for a test to redeliver.
        last_event = self.gateway.last_event
        self.gateway.announce_message(message)
        self.gateway.last_event = last_event
        return message | {"nonce": nonce}

    def edit(self, body, channel_id, message_id):
        self._channel(channel_id)
        message = self._message(channel_id, message_id)
        if message["author"]["id"] != self.world.bot:
            raise Refusal(403, 50005, "Cannot edit a message authored by another user")
        write(self.world, message, body)["edited_timestamp"] = w.now()
        return message

    def start_thread(self, body, channel_id, message_id):
        channel = self._channel(channel_id, w.START_THREADS)
        if channel["type"] != w.TEXT:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        self._message(channel_id, message_id)
        limits.check_thread(body)
        if message_id in self.world.channels:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        thread = self.world.add_thread(channel, body["name"], self.world.bot, id=message_id)
        self.gateway.announce("THREAD_CREATE", thread, GUILDS)
        return thread
