"""How a test arranges people, roles and channels."""

from tests.fakes.discord.gateway import GUILDS, MEMBERS
from tests.fakes.discord.wire import on_server_thread
from tests.fakes.discord.world import FORUM, PRIVATE_THREAD, TEXT, VIEW, now


class People:
    """The part of `FakeDiscord` that an administrator of the server would play."""

    @on_server_thread
    def add_user(self, name, status="member", *, bot=False):
        user = self.world.add_user(name, bot=bot)
        self._admit(self.elsewhere if status == "outsider" else self.home, user)
        if status == "member":
            self.set_roles(user, [self.member_role])
        return user

    def _admit(self, server, user):
        if user not in server.members:
            server.members[user] = []
            self._announce_member("GUILD_MEMBER_ADD", server, user)

    def _announce_member(self, event, server, user):
        member = self.world.member(server, user)
        self.gateway.announce(event, member | {"guild_id": server.id}, MEMBERS)

    @on_server_thread
    def set_roles(self, user, roles):
        self.home.members[user] = list(roles)
        self._announce_member("GUILD_MEMBER_UPDATE", self.home, user)

    @on_server_thread
    def add_role(self, name):
        role = self.world.add_role(self.home, name, 0)
        self._announce_role("GUILD_ROLE_CREATE", role)
        return role

    @on_server_thread
    def set_role_permissions(self, role, permissions):
        self.home.roles[role]["permissions"] = str(permissions)
        self._announce_role("GUILD_ROLE_UPDATE", role)

    def _announce_role(self, event, role):
        change = {"guild_id": self.home.id, "role": self.home.roles[role]}
        self.gateway.announce(event, change, GUILDS)

    @on_server_thread
    def give_role(self, user, role):
        self.set_roles(user, dict.fromkeys([*self.home.members[user], role]))

    @on_server_thread
    def take_role(self, user, role):
        self.set_roles(user, [held for held in self.home.members[user] if held != role])

    @on_server_thread
    def remove_user(self, user):
        """They still share the other server with the bot, so they can go on writing to it."""
        if self.home.members.pop(user, None) is not None:
            removal = {"guild_id": self.home.id, "user": self.world.users[user]}
            self.gateway.announce("GUILD_MEMBER_REMOVE", removal, MEMBERS)
        self._admit(self.elsewhere, user)

    @on_server_thread
    def add_channel(self, name, members, *, private=False, forum=False):
        """Servers share no channels, so one with an outsider in it is in the other server."""
        server = self.home if set(members) <= set(self.home.members) else self.elsewhere
        channel = self.world.add_channel(
            FORUM if forum else TEXT,
            guild_id=server.id,
            name=name,
            position=0,
            permission_overwrites=[],
        )
        self.world.overwrite(channel, server.id, 0, VIEW)
        self.world.overwrite(channel, server.bot_role, VIEW, 0)
        if server is self.home and not private:
            self.world.overwrite(channel, self.member_role, VIEW, 0)
        self.gateway.announce("CHANNEL_CREATE", channel, GUILDS)
        for user in members:
            self._admit(server, user)
            self.join(channel["id"], user)
        return channel["id"]

    @on_server_thread
    def join(self, channel, user):
        server = self.world.servers[self.world.channels[channel]["guild_id"]]
        assert user in server.members, "on Discord, an outsider cannot join the team's channel"
        if channel in self.world.thread_members:
            self.world.thread_members[channel].add(user)
            added = {"id": channel, "user_id": user, "join_timestamp": now(), "flags": 0}
            self._announce_thread_members(channel, added_members=[added])
        elif not self.world.permissions(user, self.world.channels[channel]):
            self.overwrite(channel, user, allow=VIEW)

    @on_server_thread
    def leave(self, channel, user):
        """Nobody leaves a channel on Discord: it is closed to them."""
        if channel in self.world.thread_members:
            self.world.thread_members[channel].remove(user)
            self._announce_thread_members(channel, removed_member_ids=[user])
        else:
            self.overwrite(channel, user, deny=VIEW)

    def _announce_thread_members(self, thread, **change):
        server = self.world.channels[thread]["guild_id"]
        count = len(self.world.thread_members[thread])
        update = {"id": thread, "guild_id": server, "member_count": count, **change}
        self.gateway.announce("THREAD_MEMBERS_UPDATE", update, MEMBERS)

    @on_server_thread
    def overwrite(self, channel, target, *, allow=0, deny=0):
        self.world.overwrite(self.world.channels[channel], target, allow, deny)
        self.gateway.announce("CHANNEL_UPDATE", self.world.channels[channel], GUILDS)

    @on_server_thread
    def add_private_thread(self, channel, members):
        parent = self.world.channels[channel]
        thread = self.world.add_thread(parent, "aside", self.world.bot, PRIVATE_THREAD)
        self.world.thread_members[thread["id"]].update(members)
        self.gateway.announce("THREAD_CREATE", thread, GUILDS)
        return thread["id"]
