"""The Web API's methods that a bot token may call."""

import json
import re

from tests.fakes.slack import block_kit, reading
from tests.fakes.slack.workspace import BOT, BOT_USER, DOMAIN, TEAM, Refused

SCOPES = {
    "assistant.threads.setStatus": "chat:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "auth.test": None,
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    # For these the scope depends on the kind of channel.
    "conversations.history": None,
    "conversations.info": None,
    "conversations.members": None,
    "conversations.replies": None,
    "users.conversations": None,
    "conversations.open": "im:write",
    "files.info": "files:read",
    "users.info": "users:read",
    "users.list": "users:read",
    "views.open": None,
    "views.publish": None,
}


def checked_content(arguments, default_parse="none"):
    if isinstance(arguments.get("blocks"), str):
        arguments = {**arguments, "blocks": json.loads(arguments["blocks"])}
    if arguments.get("blocks"):
        block_kit.check_message(arguments["blocks"])
    elif not arguments.get("text"):
        raise Refused("no_text")
    return reading.content(arguments, default_parse)


class Methods:
    def __init__(self, workspace, interactions, scopes):
        self.workspace = workspace
        self.interactions = interactions
        self.scopes = scopes
        self.signs = []
        """Each channel in which the bot showed that it was working."""
        self.showing = set()
        self.page_size = 3
        """Far below any `limit`: a short page is not the last one."""

    def call(self, method, arguments):
        if method not in SCOPES:
            raise Refused("unknown_method")
        self._need(SCOPES[method])
        name = re.sub(r"[A-Z]", lambda capital: "_" + capital[0].lower(), method.replace(".", "_"))
        return getattr(self, name)(_Arguments(arguments))

    def auth_test(self, _):
        team = {"team": "Home", "team_id": TEAM, "url": f"https://{DOMAIN}.slack.com/"}
        return {**team, "user_id": BOT_USER, "bot_id": BOT}

    def assistant_threads_set_status(self, arguments):
        channel = self._writable({"channel": arguments["channel_id"]})
        self._sign(channel, arguments["thread_ts"], "status", bool(arguments["status"]))
        return {}

    def reactions_add(self, arguments):
        self._sign(self._joined(arguments), arguments["timestamp"], arguments["name"], True)
        return {}

    def reactions_remove(self, arguments):
        self._sign(self._joined(arguments), arguments["timestamp"], arguments["name"], False)
        return {}

    def _sign(self, channel, ts, kind, on):
        if channel.find(ts) is None:
            raise Refused("message_not_found")
        self.signs += [channel.id] * on
        (self.showing.add if on else self.showing.discard)((channel.id, ts, kind))

    def chat_post_message(self, arguments):
        channel = self._writable(arguments)
        content = checked_content(arguments)
        if metadata := arguments.get("metadata"):
            if not re.fullmatch(r"[\w-]+", metadata.get("event_type", "")):
                raise Refused("invalid_metadata_schema")
            content["metadata"] = metadata
        unfurls = arguments.get("unfurl_links", False) or arguments.get("unfurl_media", True)
        message = self.workspace.add_message(
            channel, BOT_USER, thread=arguments.get("thread_ts"), bot_id=BOT, **content
        )
        self.showing.discard((channel.id, arguments.get("thread_ts"), "status"))
        message["unfurls"] = bool(unfurls)
        return {"channel": channel.id, "ts": message["ts"], "message": dict(message)}

    def chat_post_ephemeral(self, arguments):
        channel = self._writable(arguments)
        if arguments["user"] not in channel.members:
            raise Refused("user_not_in_channel")
        message = self.workspace.show_ephemeral(
            channel, arguments["user"], checked_content(arguments), arguments.get("thread_ts")
        )
        return {"message_ts": message["ts"]}

    def chat_update(self, arguments):
        channel = self._channel(arguments)
        message = channel.find(arguments["ts"])
        if channel.archived:
            raise Refused("is_inactive")
        if message is None:
            raise Refused("message_not_found")
        if message["user"] != BOT_USER:
            raise Refused("cant_update_message")
        if len(arguments.get("text", "").encode(errors="replace")) > 4000:
            raise Refused("msg_too_long")
        content = checked_content(arguments, default_parse="client")
        if _has_rich_text(message) and content["blocks"] and not _has_rich_text(content):
            raise Refused("block_mismatch")
        message.update(content, edited={"user": BOT_USER, "ts": self.workspace.new_ts()})
        return {"channel": channel.id, "ts": message["ts"]}

    def conversations_open(self, arguments):
        user = self._user(arguments["users"])
        if user["deleted"]:
            raise Refused("user_disabled")
        if user["is_bot"]:
            raise Refused("cannot_dm_bot")
        if user["id"] in self.workspace.closed_dms:
            raise Refused("user_not_visible")
        return {"channel": {"id": self.workspace.dm_with(user["id"]).id}}

    def conversations_info(self, arguments):
        channel = self._channel(arguments, "read")
        counted = _true(arguments.get("include_num_members"))
        count = {"num_members": len(channel.members)} if counted else {}
        return {"channel": self.workspace.describe(channel) | count}

    def files_info(self, arguments):
        if arguments["file"] not in self.workspace.file_details:
            raise Refused("file_not_found")
        return {"file": self.workspace.file_details[arguments["file"]]}

    def conversations_members(self, arguments):
        channel = self._channel(arguments, "read")
        if channel.members_hidden:
            raise Refused("fetch_members_failed")
        return self._page("members", channel.members, arguments)

    def conversations_history(self, arguments):
        channel = self._joined(arguments, "history")
        top = [m for m in channel.messages if "thread_ts" not in m or _is_broadcast(m)]
        if "latest" in arguments or "oldest" not in arguments:
            top.reverse()
        return self._messages(channel, _after(top, arguments), arguments)

    def conversations_replies(self, arguments):
        channel = self._joined(arguments, "history")
        if (parent := channel.find(arguments["ts"])) is None:
            raise Refused("thread_not_found")
        # The parent comes first, however old it is.
        thread = [parent, *_after(channel.replies(parent["ts"]), arguments)]
        return self._messages(channel, thread, arguments)

    def users_conversations(self, arguments):
        kinds = arguments.get("types", "public_channel").split(",")
        families = {"public_channel": "channels", "private_channel": "groups"}
        for kind in kinds:
            self._need(f"{families.get(kind, kind)}:read")
        channels = [
            self.workspace.describe(channel)
            for channel in self.workspace.channels.values()
            if channel.kind in kinds and BOT_USER in channel.members
            if not (channel.archived and _true(arguments.get("exclude_archived")))
        ]
        return self._page("channels", channels, arguments)

    def users_info(self, arguments):
        return {"user": self._shown(self._user(arguments["user"]))}

    def users_list(self, arguments):
        ours = [self._shown(u) for u in self.workspace.users.values() if u["team_id"] == TEAM]
        return self._page("members", ours, arguments)

    def views_open(self, arguments):
        block_kit.check_view(arguments["view"])
        return {"view": self.interactions.open_view(arguments["trigger_id"], arguments["view"])}

    def views_publish(self, arguments):
        user = self._user(arguments["user_id"])["id"]
        if not self.workspace.home_tab:
            raise Refused("not_enabled")
        block_kit.check_home(arguments["view"])
        view = {**arguments["view"], "id": self.workspace.new_id("V"), "team_id": TEAM}
        self.workspace.homes[user] = view
        return {"view": view}

    def _need(self, scope):
        if scope and scope not in self.scopes:
            raise Refused("missing_scope", scope)

    def _user(self, user):
        if user not in self.workspace.users:
            raise Refused("user_not_found")
        return self.workspace.users[user]

    def _shown(self, user):
        hidden = () if "users:read.email" in self.scopes else ("email",)
        return {**user, "profile": {k: v for k, v in user["profile"].items() if k not in hidden}}

    def _channel(self, arguments, access=None):
        channel = self.workspace.channels.get(arguments["channel"])
        if not channel or (channel.kind != "public_channel" and BOT_USER not in channel.members):
            raise Refused("channel_not_found")
        self._need(access and f"{channel.scope_family}:{access}")
        return channel

    def _joined(self, arguments, access=None):
        channel = self._channel(arguments, access)
        if BOT_USER not in channel.members:
            raise Refused("not_in_channel")
        return channel

    def _writable(self, arguments):
        channel = self._joined(arguments)
        if channel.archived:
            raise Refused("is_archived")
        if channel.kind == "im" and channel.members[0] in self.workspace.closed_dms:
            raise Refused("restricted_action")
        return channel

    def _messages(self, channel, messages, arguments):
        page = self._page("messages", messages, arguments)
        page["messages"] = [channel.as_listed(message) for message in page["messages"]]
        if not _true(arguments.get("include_all_metadata")):
            for message in page["messages"]:
                message.pop("metadata", None)
        return page

    def _page(self, name, items, arguments):
        cursor, limit = arguments.get("cursor") or "at:0", int(arguments.get("limit", 100))
        if not re.fullmatch(r"at:\d+", cursor):
            raise Refused("invalid_cursor")
        if not 0 < limit < 1000:
            raise Refused("invalid_limit")
        start = int(cursor[3:])
        end = start + min(limit, self.page_size)
        following = f"at:{end}" if end < len(items) else ""
        return {name: items[start:end], "response_metadata": {"next_cursor": following}}


class _Arguments(dict):
    def __missing__(self, name):
        raise Refused("invalid_arguments", f"missing {name}")


def _is_broadcast(message):
    return message.get("subtype") == "thread_broadcast"


def _true(value):
    return value in (True, "1", "true")


def _after(messages, arguments):
    oldest = arguments.get("oldest", "0")
    if not re.fullmatch(r"\d+(\.\d{1,6})?", oldest):
        raise Refused("invalid_ts_oldest")
    latest = float(arguments.get("latest", "inf"))
    return [message for message in messages if float(oldest) < float(message["ts"]) < latest]


def _has_rich_text(message):
    return any(block["type"] == "rich_text" for block in message["blocks"])
