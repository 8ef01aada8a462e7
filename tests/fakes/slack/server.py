"""The server's life, and the controls that a test drives it with."""

import asyncio
import functools
import json
import threading
import time
from contextlib import suppress

from aiohttp import web

from scrubjay_bot.chat.slack.setup import bot_scopes, manifest
from tests.fakes.slack import reading
from tests.fakes.slack.interactions import Interactions
from tests.fakes.slack.methods import Methods
from tests.fakes.slack.sockets import Sockets
from tests.fakes.slack.web_api import APP_TOKEN, BOT_TOKEN, Http
from tests.fakes.slack.workspace import BOT_USER, DOMAIN, TEAM, Workspace


def on_server_thread(method):
    """The workspace is touched by one thread only, so it needs no locks."""

    @functools.wraps(method)
    def run(self, *arguments, **options):
        async def call():
            return method(self, *arguments, **options)

        return self._await(call())

    return run


class FakeSlack:
    """Implements `tests.fakes.chat.ChatServer`, as an app installed from our manifest."""

    name = "slack"
    bot_user = BOT_USER

    def __init__(self):
        app = json.loads(manifest())
        self._subscriptions = app["settings"]["event_subscriptions"]["bot_events"]
        self._command = app["features"]["slash_commands"][0]["command"]
        self.scopes = set(bot_scopes())
        self._shortcuts = {s["name"]: s["callback_id"] for s in app["features"]["shortcuts"]}
        self.workspace = Workspace()
        self.workspace.home_tab = app["features"]["app_home"]["home_tab_enabled"]
        self.sockets = Sockets()
        self.interactions = Interactions(self.workspace, self.sockets)
        self.methods = Methods(self.workspace, self.interactions, self.scopes)
        self._http = Http(self.methods, self.interactions, self.sockets, self._announce)
        self.violations = self._http.violations
        self.calls = self._http.calls
        self.tokens = self._http.tokens
        self.limits = self._http.limits

    def calls_made(self):
        return list(self.calls)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.interactions.base_url = url = self._await(self._start())
        self.env = {
            "SCRUBJAY_SLACK_API_URL": f"{url}/api/",
            "SCRUBJAY_SLACK_BOT_TOKEN": BOT_TOKEN,
            "SCRUBJAY_SLACK_APP_TOKEN": APP_TOKEN,
        }
        return self

    def __exit__(self, *_):
        self._await(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def wait_connected(self, timeout=60):
        deadline = time.monotonic() + timeout
        while not self.sockets.open:
            if time.monotonic() > deadline:
                raise TimeoutError("the bot did not connect to Slack")
            time.sleep(0.01)

    # People and channels

    @on_server_thread
    def add_user(self, name, status="member"):
        """Also takes the status `bot`."""
        user = self.workspace.add_user(name, status)
        if user["team_id"] == TEAM:
            self._publish("team_join", {"type": "team_join", "user": user})
        return user["id"]

    @on_server_thread
    def remove_user(self, user):
        self.workspace.users[user]["deleted"] = True
        # A deactivated account stays on the list of a private channel.
        for channel in self.workspace.channels.values():
            if channel.kind == "public_channel" and user in channel.members:
                channel.members.remove(user)
        self._publish("user_change", {"type": "user_change", "user": self.workspace.users[user]})

    @on_server_thread
    def add_channel(self, name, members, *, private=False, with_bot=True):
        kind = "private_channel" if private else "public_channel"
        everyone = [*members, BOT_USER] if with_bot else members
        return self.workspace.add_channel(name, kind, everyone).id

    @on_server_thread
    def join(self, channel, user):
        channel = self.workspace.channels[channel]
        if user not in channel.members:
            channel.members.append(user)
            text = f"<@{user}> has joined the channel"
            self.workspace.add_message(channel, user, text, subtype="channel_join")
            self._announce_member("member_joined_channel", channel, user)

    @on_server_thread
    def leave(self, channel, user):
        channel = self.workspace.channels[channel]
        channel.members.remove(user)
        if user == BOT_USER:
            kind = "channel_left" if channel.kind == "public_channel" else "group_left"
            self._publish(kind, {"type": kind, "channel": channel.id}, repeatable=False)
        self._announce_member("member_left_channel", channel, user)

    # What people do

    def mention(self, user, channel, text, thread=None):
        return self.say(user, channel, f"<@{BOT_USER}> {self._typed(text)}", thread)

    def dm(self, user, text, thread=None):
        return self.say(user, self.dm_channel(user), self._typed(text), thread)

    @on_server_thread
    def dm_channel(self, user):
        return self.workspace.dm_with(user).id

    @on_server_thread
    def say(self, user, channel, markup, thread=None, **fields):
        """Any message, given in Slack's own markup."""
        channel = self.workspace.channels[channel]
        if user not in channel.members:
            assert channel.kind == "public_channel", f"{user} is not in {channel.name}"
            channel.members.append(user)  # Nobody writes in a channel without joining it.
            self._announce_member("member_joined_channel", channel, user)
        message = self.workspace.add_message(channel, user, markup, thread, **fields)
        self._announce(channel.id, message)
        return message["ts"]

    def write(self, user, channel, text, thread=None):
        return self.say(user, channel, self._typed(text), thread)

    @on_server_thread
    def edit(self, channel, ts, text):
        message = self.workspace.channels[channel].find(ts)
        edited = {"user": message["user"], "ts": self.workspace.new_ts()}
        self._change(channel, message, text=self._typed(text), edited=edited)

    @on_server_thread
    def delete(self, channel, ts):
        place = self.workspace.channels[channel]
        if place.replies(ts):
            gone = {
                "subtype": "tombstone",
                "text": "This message was deleted.",
                "user": "USLACKBOT",
            }
            self._change(channel, place.find(ts), **gone)
        else:
            place.messages.remove(place.find(ts))
            self._announce_change(place, subtype="message_deleted", deleted_ts=ts)

    def _change(self, channel, message, **changes):
        place, previous = self.workspace.channels[channel], dict(message)
        message.update(changes)
        self._announce_change(
            place, subtype="message_changed", message=message, previous_message=previous
        )

    def _announce_change(self, channel, **change):
        ts = self.workspace.new_ts()
        self._announce_in(channel, {"type": "message", "ts": ts, "hidden": True, **change})

    @on_server_thread
    def make_private(self, channel):
        self.workspace.channels[channel].kind = "private_channel"

    def forward(self, user, channel, author, text, comment=""):
        shared = {
            "is_share": True,
            "is_msg_unfurl": True,
            "author_id": author,
            "author_name": self.workspace.users[author]["profile"]["real_name"],
            "text": self._typed(text),
            "from_url": f"https://{DOMAIN}.slack.com/archives/C0ELSEWHERE/p1700000000000100",
        }
        where = channel or self.dm_channel(user)
        return self.say(user, where, self._typed(comment), attachments=[shared])

    def drop_file(self, user, name, data, content_type="application/octet-stream", *, stub=False):
        """With `stub`, the event holds only the file's id, as it does in Slack Connect."""
        self.workspace.files[file := self.workspace.new_id("F")] = data
        url = f"{self.interactions.base_url}/files/{file}"
        shared = {"name": name, "size": len(data), "mimetype": content_type}
        shared["permalink"] = f"https://{DOMAIN}.slack.com/files/{user}/{file}"
        files = [{"id": file, "url_private_download": url, **shared}]
        self.workspace.file_details[file] = files[0]
        if stub:
            files = [{"id": file, "mode": "file_access", "file_access": "check_file_info"}]
        self.say(user, self.dm_channel(user), "", subtype="file_share", files=files)

    @on_server_thread
    def command(self, user, channel, text):
        self.interactions.command(user, self.workspace.channels[channel], self._command, text)

    def shortcut(self, user, channel, author, text, thread=None):
        by_bot = {"bot_id": "B0OTHER"} if self.workspace.users[author]["is_bot"] else {}
        ts = self.say(author, channel, self._typed(text), thread, **by_bot)
        self._pick_shortcut(user, self.workspace.channels[channel], ts)
        url = f"https://{DOMAIN}.slack.com/archives/{channel}/p{ts.replace('.', '')}"
        return f"{url}?thread_ts={thread}&cid={channel}" if thread else url

    @on_server_thread
    def _pick_shortcut(self, user, channel, ts):
        assert user in channel.members or channel.kind == "public_channel", "they cannot see it"
        self.interactions.shortcut(
            user, channel, self._shortcuts["Remember this"], channel.find(ts)
        )

    @on_server_thread
    def open_home(self, user, tab="home"):
        where = {"channel": self.workspace.dm_with(user).id, "tab": tab}
        event = {"type": "app_home_opened", "user": user, "event_ts": self.workspace.new_ts()}
        self._publish("app_home_opened", event | where)

    def click(self, user, seen, label, value=""):
        """With `value=None`, a form is left in `interactions.open_forms` for `submit`."""
        if opened := self._click(user, seen, label, value):
            with suppress(TimeoutError):
                return opened.result(self.sockets.ack_seconds)
        return None

    @on_server_thread
    def _click(self, user, seen, label, value):
        return self.interactions.click(user, seen.raw, label, value)

    @on_server_thread
    def submit(self, user, form, text):
        self.interactions.submit(user, form, text)

    @on_server_thread
    def send_event(self, event):
        """Any event, subscribed to or not."""
        self.sockets.send_event(event)

    # What people see

    @on_server_thread
    def public(self, channel):
        messages = self.workspace.channels[channel].messages
        return [reading.seen(channel, m) for m in messages if m["user"] == BOT_USER]

    @on_server_thread
    def private(self, user):
        shown = [(channel, m) for to, channel, m in self.workspace.ephemerals if to == user]
        for channel in self.workspace.channels.values():
            if channel.kind == "im" and user in channel.members:
                shown += [(channel.id, m) for m in channel.messages if m["user"] == BOT_USER]
        return sorted((reading.seen(*pair) for pair in shown), key=lambda seen: seen.id)

    @on_server_thread
    def signs_of_work(self):
        return list(self.methods.signs)

    @on_server_thread
    def home(self, user):
        view = self.workspace.homes.get(user)
        return view and reading.seen_home(view)

    # What goes wrong

    @on_server_thread
    def rate_limit_posts(self, count, retry_after):
        """Slack gives whole seconds, so `retry_after` is rounded up."""
        self._http.faults["posts"] += [("rate_limit", retry_after)] * count

    @on_server_thread
    def lose_reply_to_next_post(self):
        """Spares ephemeral messages, for which Slack offers no way to avoid a repeat."""
        self._http.faults["chat.postMessage"].append(("lose_reply", None))

    @on_server_thread
    def fail_next(self, method, fault, detail=None):
        """`outage`, `lose_reply`, `rate_limit` with its seconds, or `error` with its code."""
        self._http.faults[method].append((fault, detail))

    @on_server_thread
    def redeliver_last_event(self):
        self.sockets.redeliver_last_event()

    @on_server_thread
    def drop_connection(self):
        self.sockets.drop()

    @on_server_thread
    def freeze(self, frozen=True):
        self.sockets.freeze(frozen)

    @on_server_thread
    def hang_up(self):
        """Ends the stream without a WebSocket goodbye, as a proxy does."""
        self.sockets.hang_up()

    @on_server_thread
    def ask_to_reconnect(self):
        self.sockets.ask_to_reconnect()

    @on_server_thread
    def close_dms(self, user):
        self.workspace.closed_dms.add(user)

    @on_server_thread
    def hide_members(self, channel):
        self.workspace.channels[channel].members_hidden = True

    @on_server_thread
    def let_time_pass(self, seconds):
        """Ages triggers and response URLs."""
        self.workspace.skipped_seconds += seconds

    def _announce(self, channel, message):
        channel = self.workspace.channels[channel]
        event = {**message, "channel": channel.id, "event_ts": message["ts"]}
        # The bot hears its own DMs too, but they are not what a test means by the last event.
        repeatable = message["user"] != BOT_USER
        if channel.kind == "im":
            self._publish("message.im", {**event, "channel_type": "im"}, repeatable)
            return
        self._announce_in(channel, event)
        if BOT_USER in channel.members and f"<@{BOT_USER}" in message["text"]:
            self._publish("app_mention", {**event, "type": "app_mention"}, repeatable)

    def _announce_in(self, channel, event):
        if BOT_USER in channel.members:
            where = {"channel": channel.id, "channel_type": channel.scope_family.removesuffix("s")}
            self._publish(f"message.{channel.scope_family}", event | where, repeatable=False)

    def _announce_member(self, kind, channel, user):
        if BOT_USER in channel.members:
            event = {"type": kind, "user": user, "channel": channel.id, "team": TEAM}
            self._publish(kind, event, repeatable=False)

    def _typed(self, text):
        return reading.typed(text, self.workspace.users, self.workspace.channels)

    def _publish(self, subscription, event, repeatable=True):
        if subscription in self._subscriptions:
            self.sockets.send_event(event, repeatable=repeatable)

    def _await(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(timeout=30)

    async def _start(self):
        self._runner = web.AppRunner(self._http.application(), access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        self.sockets.drop()
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
