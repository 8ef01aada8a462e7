"""The `ChatServer` that tests drive."""

import copy
import re
import time
from contextlib import suppress

from scrubjay_bot.chat.discord.controls import Control
from tests.fakes.chat import Seen
from tests.fakes.discord import markdown
from tests.fakes.discord.api import Api
from tests.fakes.discord.gateway import GUILD_MESSAGES, GUILDS, Gateway
from tests.fakes.discord.interactions import COMMAND, COMPONENT, Interactions
from tests.fakes.discord.limits import STRING_SELECT, USER_SELECT
from tests.fakes.discord.people import People
from tests.fakes.discord.wire import PREFIX, Wire, on_server_thread
from tests.fakes.discord.world import LOADING, VIEW, World, now

TOKEN = "local.discord.token"


def _label(control):
    return control.get("label") or control["placeholder"]


def _controls(message):
    return [control for row in message["components"] for control in row["components"]]


class FakeDiscord(People):
    """The bot is in two servers: the team's, with a member role, and one for outsiders."""

    name = "discord"

    def __init__(self):
        self.world = World()
        self.home = self.world.add_server("Team")
        self.elsewhere = self.world.add_server("Elsewhere")
        self.member_role = self.world.add_role(self.home, "Member", 0)
        self.gateway = Gateway(self.world, TOKEN)
        self.api = Api(self.world, self.gateway)
        self.interactions = Interactions(self.world, self.gateway)
        self.wire = Wire(self.gateway, self.api.routes | self.interactions.routes)
        self.violations = self.wire.violations
        self.limits = self.wire.limits

    def calls_made(self):
        return [route for route, _ in self.wire.requests]

    def __enter__(self):
        self.wire.start()
        self.gateway.url = f"ws://127.0.0.1:{self.wire.port}/gateway"
        self.env = {
            "SCRUBJAY_DISCORD_TOKEN": TOKEN,
            "SCRUBJAY_DISCORD_SERVER": self.home.id,
            "SCRUBJAY_DISCORD_ROLE": self.member_role,
            "SCRUBJAY_DISCORD_API_URL": f"http://127.0.0.1:{self.wire.port}{PREFIX}",
            "SCRUBJAY_DISCORD_GATEWAY_URL": self.gateway.url,
        }
        return self

    def __exit__(self, *_):
        self.wire.stop()

    def wait_connected(self, timeout=60):
        deadline = time.monotonic() + timeout
        while not self.wire.call(lambda: self.gateway.ready and self.world.commands):
            if time.monotonic() > deadline:
                raise TimeoutError("the bot did not connect to the local Discord")
            time.sleep(0.01)

    # What people do

    def mention(self, user, channel, text, thread=None):
        return self.say(user, channel, f"<@{self.world.bot}> {self._typed(text)}", thread)

    @on_server_thread
    def dm(self, user, text):
        return self.say(user, self.world.dm_channel(user)["id"], self._typed(text))

    def _typed(self, text):
        """`@` or `#` and an id stands for picking that person or channel."""
        known = {*self.world.users, *self.world.channels}
        return re.sub(
            r"(?<![\w</])[@#](\d+)", lambda at: f"<{at[0]}>" if at[1] in known else at[0], text
        )

    @on_server_thread
    def start_post(self, user, forum, title, text):
        """In a forum. The post and its first message share an id."""
        thread = self.world.add_thread(self.world.channels[forum], title, user)
        self.gateway.announce("THREAD_CREATE", thread, GUILDS)
        return self.say(user, forum, self._typed(text), thread["id"], id=thread["id"])

    @on_server_thread
    def say(self, user, channel, content, thread=None, **fields):
        world = self.world
        if thread and thread not in world.channels:
            started = world.add_thread(world.channels[channel], "thread", user, id=thread)
            self.gateway.announce("THREAD_CREATE", started, GUILDS)
        place = self._visible(user, thread or channel)
        named = [world.users[u] for u in re.findall(r"<@!?(\d+)>", content) if u in world.users]
        message = world.add_message(place, user, content.strip(), mentions=named, **fields)
        self.gateway.announce_message(message)
        return message["id"]

    def write(self, user, channel, text, thread=None):
        return self.say(user, channel, self._typed(text), thread)

    @on_server_thread
    def forward(self, user, channel, author, text, comment=""):
        """Discord names no author."""
        assert not comment, "Discord sends a comment as a message of its own"
        snapshot = {"type": 0, "content": self._typed(text), "timestamp": now(), "flags": 0}
        snapshot |= {"edited_timestamp": None, "embeds": [], "attachments": [], "mentions": []}
        source = {"type": 1, "message_id": self.world.new_id(), "channel_id": self.world.new_id()}
        return self.say(
            *(user, channel or self.world.dm_channel(user)["id"], ""),
            message_snapshots=[{"message": snapshot}],
            message_reference=source,
        )

    @on_server_thread
    def edit(self, channel, message, text):
        edited = self.world.messages[message]
        edited |= {"content": self._typed(text), "edited_timestamp": now()}
        self.gateway.announce_message(edited, "MESSAGE_UPDATE")

    @on_server_thread
    def delete(self, channel, message):
        place = self.world.messages.pop(message)["channel_id"]
        gone = {"id": message, "channel_id": place, "guild_id": self.home.id}
        self.gateway.announce("MESSAGE_DELETE", gone, GUILD_MESSAGES)

    def make_private(self, channel):
        for message in list(self.world.messages.values()):
            if message["channel_id"] == channel:
                self.overwrite(channel, message["author"]["id"], allow=VIEW)
        self.overwrite(channel, self.member_role)

    @on_server_thread
    def drop_file(self, user, name, data, content_type="application/octet-stream"):
        self.wire.files[file := self.world.new_id()] = data
        url = f"http://127.0.0.1:{self.wire.port}/attachments/{file}"
        attached = {"id": file, "filename": name, "size": len(data), "content_type": content_type}
        attachments = [attached | {"url": url, "proxy_url": url}]
        self.say(user, self.world.dm_channel(user)["id"], "", attachments=attachments)

    def _visible(self, user, channel):
        place = self.world.channels[channel]
        assert self.world.permissions(user, place), "this person cannot see that channel"
        return place

    @on_server_thread
    def command(self, user, channel, text):
        """With no channel, in the person's DM with the bot."""
        [option] = self.world.commands["scrubjay"]["options"]
        given = {"name": option["name"], "type": option["type"], "value": self._typed(text)}
        return self._invoke("scrubjay", user, channel, options=[given])

    @on_server_thread
    def queue(self, user, channel=None):
        return self._invoke("queue", user, channel)

    @on_server_thread
    def open_home(self, user):
        return self._invoke("home", user, None)

    @on_server_thread
    def signs_of_work(self):
        return list(self.api.typed_in)

    @on_server_thread
    def shortcut(self, user, channel, author, text, thread=None, *, forwarded=False):
        if forwarded:
            said = self.forward(author, channel, None, text)
        else:
            said = self.say(author, channel, self._typed(text), thread)
        resolved = {"messages": {said: self.world.messages[said]}}
        self._invoke("Remember this", user, thread or channel, target_id=said, resolved=resolved)
        server = self.world.channels[channel].get("guild_id", "@me")
        return f"https://discord.com/channels/{server}/{thread or channel}/{said}"

    def _invoke(self, name, user, channel, **details):
        command = self.world.commands.get(name)
        assert command, f"the bot has not registered {name}"
        place = self._visible(user, channel) if channel else self.world.dm_channel(user)
        context = 0 if "guild_id" in place else 1
        assert context in command.get("contexts", (0, 1)), f"{name} is not offered here"
        data = {"id": command["id"], "name": name, "type": command["type"], **details}
        return self.interactions.begin(COMMAND, user, place, data).id

    def click(self, user, seen, label, value=""):
        """Waits for the bot only if the button opens a form."""
        if opened := self._click(user, seen, label, value):
            with suppress(TimeoutError):
                return opened.result(self.interactions.acknowledge_seconds)
        return None

    @on_server_thread
    def _click(self, user, seen, label, value):
        matching = [control for control in _controls(seen.raw) if _label(control) == label]
        assert matching, f"no control {label!r} among {seen.controls}"
        data = {"custom_id": matching[0]["custom_id"], "component_type": matching[0]["type"]}
        if matching[0]["type"] == USER_SELECT:
            data |= {"values": [value], "resolved": {"users": {value: self.world.users[value]}}}
        elif matching[0]["type"] == STRING_SELECT:
            options = {option["label"]: option["value"] for option in matching[0]["options"]}
            assert value in options, f"no option {value!r} among {list(options)}"
            data["values"] = [options[value]]
        # Who may click is for the bot to decide, so a card can be clicked by anyone a test names.
        place = self.world.channels[seen.raw["channel_id"]]
        if "guild_id" in place and user not in self.world.servers[place["guild_id"]].members:
            place = self.world.dm_channel(user)
        interaction = self.interactions.begin(COMPONENT, user, place, data, seen.raw, value)
        has_form = Control.parse(data["custom_id"]).prompt
        return interaction.opened if has_form and self.gateway.ready else None

    # What people see

    @on_server_thread
    def public(self, channel):
        return [
            self._seen(message, place)
            for message, place, only_to in self._sent()
            if not only_to and channel in (place["id"], place.get("parent_id"))
        ]

    @on_server_thread
    def private(self, user):
        return [
            self._seen(message, place)
            for message, place, only_to in self._sent()
            if user in ([only_to] if only_to else [r["id"] for r in place.get("recipients", ())])
        ]

    def _sent(self):
        for message in self.world.messages.values():
            if message["author"]["id"] == self.world.bot and not message["flags"] & LOADING:
                place = self.world.channels[message["channel_id"]]
                yield message, place, self.world.shown_only_to.get(message["id"])

    def _seen(self, message, place):
        return Seen(
            id=message["id"],
            text=markdown.read(message["content"]),
            controls=tuple(map(_label, _controls(message))),
            thread=place["id"] if "thread_metadata" in place else None,
            pings=self.world.pings[message["id"]],
            raw=copy.deepcopy(message),
            stressed=tuple(
                map(markdown.read, re.findall(r"(?m)^> .*?\*\*(.+?)\*\*", message["content"]))
            ),
            links=tuple(re.findall(r"\]\(<([^>]+)>\)", message["content"])),
        )

    # Faults

    @on_server_thread
    def rate_limit_posts(self, count, retry_after):
        self.wire.rate_limits += [retry_after] * count

    def lose_reply_to_next_post(self):
        self.wire.lose_next_reply = True

    @on_server_thread
    def redeliver_last_event(self):
        self.gateway.announce(*self.gateway.last_event)

    @on_server_thread
    def drop_connection(self, *, resumable=True):
        """Until the bot is back, events wait for it to resume, or are lost if it cannot."""
        self.gateway.cut()
        if not resumable:
            self.gateway.sessions.clear()

    @on_server_thread
    def freeze(self, frozen=True):
        (self.gateway.thawed.clear if frozen else self.gateway.thawed.set)()

    @on_server_thread
    def close_dms(self, user):
        self.world.closed_dms.add(user)

    @on_server_thread
    def hide_members(self, channel):
        self.world.hidden.add(channel)
