"""The client that holds the gateway connection."""

import asyncio
import logging
import sys

import discord

from scrubjay_bot.chat.discord import controls, events, history
from scrubjay_bot.chat.discord.audience import is_public
from scrubjay_bot.chat.discord.catch_up import catch_up
from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.commands import COMMANDS
from scrubjay_bot.chat.discord.errors import ALREADY_ACKNOWLEDGED, delivery_error
from scrubjay_bot.chat.discord.intake import Intake
from scrubjay_bot.chat.discord.members import account_of, outsider
from scrubjay_bot.chat.discord.retry import persist
from scrubjay_bot.chat.gateway import CaptureSink, Event
from scrubjay_bot.settings import Settings
from scrubjay_bot.translations import later, say, written_for

log = logging.getLogger(__name__)

TRY_AGAIN = later("I couldn't take that in just now. Please try again in a moment.")
# Discord allows three seconds for an acknowledgement, the way there and back included.
_TIME_TO_STORE = 1.5
# A form cannot be deferred.
_TIME_TO_FILL = 2.0


def _try_again(interaction: discord.Interaction) -> str:
    with written_for(interaction.locale.value.partition("-")[0]):
        return say(TRY_AGAIN)


class Listener(Client):
    def __init__(self, settings: Settings, intake: Intake, *, read_content: bool) -> None:
        super().__init__(settings, read_content=read_content)
        self._intake = intake
        self._catching_up: asyncio.Task[object] | None = None

    async def setup_hook(self) -> None:
        assert self.application_id is not None
        # Only global commands are offered in DMs.
        await self.http.bulk_upsert_global_commands(self.application_id, COMMANDS)

    async def close(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()
        await super().close()

    async def on_connect(self) -> None:
        """A fresh session. A resumed one does not come here: Discord replays what it missed."""
        link = self._intake.link
        if self._catching_up:
            self._catching_up.cancel()
        self._catching_up = asyncio.current_task()
        link.caught_up.clear()
        link.up.set()
        await self._intake.connected()
        if self._intake.behind_since:
            dms = await self._intake.recent_dms()
            await catch_up(self, self._intake.behind_since, dms, self._hear_question)
            self._intake.behind_since = None
        link.caught_up.set()

    async def on_resumed(self) -> None:
        self._intake.link.up.set()

    async def on_disconnect(self) -> None:
        self._intake.link.up.clear()

    async def on_error(self, event_method: str, /, *_: object, **__: object) -> None:
        log.exception("Could not handle %s", event_method)
        await self._intake.report(
            f"Scrubjay gave up on something that happened on Discord ({event_method}, "
            f"{type(sys.exception()).__name__}). The log has the details."
        )

    async def on_message(self, message: discord.Message) -> None:
        await self._hear_question(message)
        await self._capture(message)

    async def on_raw_message_edit(self, edit: discord.RawMessageUpdateEvent) -> None:
        await self._capture(edit.message)

    async def on_raw_message_delete(self, gone: discord.RawMessageDeleteEvent) -> None:
        await self._forget(gone.guild_id, gone.channel_id, {gone.message_id})

    async def on_raw_bulk_message_delete(self, gone: discord.RawBulkMessageDeleteEvent) -> None:
        await self._forget(gone.guild_id, gone.channel_id, gone.message_ids)

    async def on_raw_thread_delete(self, gone: discord.RawThreadDeleteEvent) -> None:
        channel, thread = str(gone.parent_id), str(gone.thread_id)
        await self._intake.captures(lambda captures: captures.thread_deleted(channel, thread))

    async def _forget(self, server: int | None, channel: int, messages: set[int]) -> None:
        if server == self.settings.discord_server:
            ids = [str(message) for message in messages]
            await self._intake.captures(lambda captures: captures.deleted(str(channel), ids))

    async def _capture(self, message: discord.Message) -> None:
        channel: object = message.channel
        if isinstance(channel, discord.Thread):
            channel = None if channel.is_private() else channel.parent
        # Without the intent every message would seem to have been emptied.
        if not (isinstance(channel, history.KEPT) and self.intents.message_content):
            return
        id_, public = str(channel.id), is_public(channel, self.settings)

        def keep(captures: CaptureSink) -> None:
            if captures.holds(id_):
                captures.heard(id_, history.said(self, message), public=public)

        await self._intake.captures(keep)

    async def _hear_question(self, message: discord.Message) -> None:
        if events.is_for_us(self, message):
            event = await persist("find a channel", lambda: events.from_message(self, message))
            await self._intake.accept(event)
        elif events.may_be_for_us(self, message):
            event = await persist("find a channel", lambda: events.from_message(self, message))
            await self._intake.overhear(event)

    async def on_member_join(self, member: discord.Member) -> None:
        await self._observe(member)
        self._regrouped(member.guild.id)

    async def on_member_update(self, before: discord.Member, after: discord.Member) -> None:
        # Roles are compared first: `after` is the cached member, which later events change.
        regrouped = before.roles != after.roles
        if account_of(before, self.settings) != account_of(after, self.settings):
            await self._observe(after)
        if regrouped:
            self._regrouped(after.guild.id)

    async def on_raw_member_remove(self, removal: discord.RawMemberRemoveEvent) -> None:
        if removal.guild_id == self.settings.discord_server and not removal.user.bot:
            await self._intake.observe(outsider(removal.user))
        self._regrouped(removal.guild_id)

    async def on_guild_update(self, before: discord.Guild, after: discord.Guild) -> None:
        if before.owner_id != after.owner_id:
            self._regrouped(after.id)

    async def on_guild_role_update(self, before: discord.Role, after: discord.Role) -> None:
        if before.permissions != after.permissions:
            self._regrouped(after.guild.id)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        self._regrouped(role.guild.id)

    async def on_guild_channel_update(
        self, before: discord.abc.GuildChannel, after: discord.abc.GuildChannel
    ) -> None:
        if before.overwrites != after.overwrites:
            self._regrouped(after.guild.id)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self._regrouped(channel.guild.id)

    async def on_thread_member_join(self, member: discord.ThreadMember) -> None:
        self._regrouped(member.thread.guild.id)

    async def on_raw_thread_member_remove(self, removal: discord.RawThreadMembersUpdate) -> None:
        self._regrouped(removal.guild_id)

    async def _observe(self, member: discord.Member) -> None:
        if member.guild.id == self.settings.discord_server and not member.bot:
            await self._intake.observe(account_of(member, self.settings))

    def _regrouped(self, server: int) -> None:
        if server == self.settings.discord_server:
            self._intake.regrouped()

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        control = events.control_of(interaction)
        try:
            if control and control.prompt:
                await self._open_form(interaction, control)
            elif event := events.from_interaction(self, interaction):
                await self._acknowledge(interaction, event)
        except Exception as error:
            # A replayed interaction was acknowledged the first time.
            if getattr(error, "code", None) != ALREADY_ACKNOWLEDGED:
                log.warning("Could not acknowledge an interaction. %s", delivery_error(error))

    async def _open_form(self, interaction: discord.Interaction, control: controls.Control) -> None:
        text = ""
        if control.prefilled:
            try:
                async with asyncio.timeout(_TIME_TO_FILL):
                    text = await self._intake.form_text(str(interaction.user.id), control.action)
            except Exception as error:
                log.warning("Could not fill a form (%s)", type(error).__name__)
                await interaction.response.send_message(_try_again(interaction), ephemeral=True)
                return
        await interaction.response.send_modal(controls.form(control, interaction.message, text))

    async def _acknowledge(self, interaction: discord.Interaction, event: Event) -> None:
        storing = asyncio.create_task(self._store(event))
        await asyncio.wait([storing], timeout=_TIME_TO_STORE)
        if storing.done() and not storing.result():
            await interaction.response.send_message(_try_again(interaction), ephemeral=True)
            return
        try:
            # A click may be answered by an edit of its card alone, so it shows no "thinking…".
            await interaction.response.defer(ephemeral=True, thinking=event.kind != "click")
        finally:
            stored = await storing
        if not stored:
            await interaction.followup.send(_try_again(interaction), ephemeral=True)

    async def _store(self, event: Event) -> bool:
        try:
            await self._intake.accept_once(event)
        except Exception as error:
            log.warning("Could not store an interaction (%s)", type(error).__name__)
            return False
        return True
