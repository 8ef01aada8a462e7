"""Commands, clicks and forms: one acknowledgement within seconds, then a short-lived token."""

import secrets
import time
from concurrent.futures import Future
from dataclasses import dataclass, field

from tests.fakes.discord import limits
from tests.fakes.discord.api import write
from tests.fakes.discord.world import EPHEMERAL, LOADING, Refusal

COMMAND, COMPONENT, SUBMISSION = 2, 3, 5
REPLY, DEFER_REPLY, DEFER_UPDATE, MODAL = 4, 5, 6, 9
EDIT_ORIGINAL = "PATCH /webhooks/{webhook_id}/{webhook_token}/messages/@original"
FOLLOW_UP = "POST /webhooks/{webhook_id}/{webhook_token}"


@dataclass
class Interaction:
    id: str
    kind: int
    user: str
    channel: dict
    card: dict | None
    form_text: str
    began: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    original: dict | None = None
    opened: Future = field(default_factory=Future)
    """Once acknowledged: the text that its form starts with, or None if it opened none."""


class Interactions:
    def __init__(self, world, gateway):
        self.world, self.gateway = world, gateway
        self.acknowledge_seconds = 3
        self.token_seconds = 15 * 60
        self.by_token = {}
        self.forms = []
        self.routes = {
            "POST /interactions/{interaction_id}/{interaction_token}/callback": self.callback,
            FOLLOW_UP: self.follow_up,
            "GET /webhooks/{webhook_id}/{webhook_token}/messages/@original": self.original,
            EDIT_ORIGINAL: self.edit_original,
        }

    def begin(self, kind, user, channel, data, card=None, form_text=""):
        world, token = self.world, secrets.token_urlsafe(24)
        interaction = Interaction(world.new_id(), kind, user, channel, card, form_text)
        self.by_token[token] = interaction
        payload = {
            "id": interaction.id,
            "application_id": world.application,
            "type": kind,
            "token": token,
            "version": 1,
            "data": data,
            "channel": channel,
            "channel_id": channel["id"],
            "attachment_size_limit": 10 * 2**20,
        }
        if server := world.servers.get(channel.get("guild_id")):
            payload |= {"guild_id": server.id, "member": world.member(server, user), "context": 0}
        else:
            payload |= {"user": world.users[user], "context": 1}
        self.gateway.announce("INTERACTION_CREATE", payload | ({"message": card} if card else {}))
        return interaction

    def callback(self, body, interaction_id, interaction_token):
        interaction = self.by_token.get(interaction_token)
        if interaction and interaction.acknowledged:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if (
            interaction is None
            or interaction.id != interaction_id
            or time.monotonic() > interaction.began + self.acknowledge_seconds
        ):
            raise Refusal(404, 10062, "Unknown interaction")
        kind, data = body.get("type"), body.get("data") or {}
        if kind == REPLY:
            interaction.original = self._say(interaction, data)
        elif kind == DEFER_REPLY:
            interaction.original = self._new_message(interaction, data)
            interaction.original["flags"] |= LOADING
        elif kind == DEFER_UPDATE:
            limits.require(interaction.card, "there is no message to update")
            interaction.original = interaction.card
        else:
            limits.require(kind == MODAL and interaction.kind != SUBMISSION, "wrong callback type")
            limits.check_modal(data)
            self._submit(interaction, data)
        interaction.acknowledged = True
        start = data["components"][0]["component"].get("value", "") if kind == MODAL else None
        interaction.opened.set_result(start)
        return {"interaction": {"id": interaction.id, "type": interaction.kind}}

    def _submit(self, interaction, modal):
        self.forms.append(modal)
        labels = []
        for label in modal["components"]:
            text = label["component"]
            typed = interaction.form_text[: text.get("max_length", 4000)]
            filled = {"type": 4, "custom_id": text["custom_id"], "value": typed}
            labels.append({"type": 18, "component": filled})
        data = {"custom_id": modal["custom_id"], "components": labels}
        self.begin(SUBMISSION, interaction.user, interaction.channel, data, interaction.card)

    def _new_message(self, interaction, body):
        flags = body.get("flags", 0) & EPHEMERAL
        only_to = interaction.user if flags else None
        return self.world.add_message(
            interaction.channel, self.world.bot, "", only_to=only_to, flags=flags
        )

    def _say(self, interaction, body):
        limits.check_message(body)
        return write(self.world, self._new_message(interaction, body), body, webhook=True)

    def _acknowledged(self, webhook_id, token):
        interaction = self.by_token.get(token)
        if webhook_id != self.world.application or not (interaction and interaction.acknowledged):
            raise Refusal(404, 10015, "Unknown Webhook")
        if time.monotonic() > interaction.began + self.token_seconds:
            raise Refusal(401, 50027, "Invalid Webhook Token")
        return interaction

    def follow_up(self, body, webhook_id, webhook_token):
        interaction = self._acknowledged(webhook_id, webhook_token)
        # The first follow-up replaces "thinking…", and is as public or private as that was.
        if interaction.original and interaction.original["flags"] & LOADING:
            return write(self.world, interaction.original, body, webhook=True)
        return self._say(interaction, body)

    def edit_original(self, body, webhook_id, webhook_token):
        return write(self.world, self.original(None, webhook_id, webhook_token), body, webhook=True)

    def original(self, _, webhook_id, webhook_token):
        original = self._acknowledged(webhook_id, webhook_token).original
        if original is None:
            raise Refusal(404, 10008, "Unknown Message")
        return original
