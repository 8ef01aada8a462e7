"""The WebSocket side: sessions, intents and resuming."""

import asyncio
import json
import secrets
from contextlib import suppress

from aiohttp import WSMsgType, web

GUILDS, MEMBERS, GUILD_MESSAGES, DIRECT_MESSAGES = 1, 1 << 1, 1 << 9, 1 << 12
PRESENCES, CONTENT = 1 << 8, 1 << 15
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, REQUEST_MEMBERS = 0, 1, 2, 6, 8
INVALID_SESSION, HELLO, HEARTBEAT_ACK = 9, 10, 11


class Connection:
    def __init__(self, request, socket, thawed):
        self.session = None
        self._thawed = thawed
        self._transport = request.transport
        self._socket = socket
        self._frames = asyncio.Queue()
        self.writer = asyncio.create_task(self._write())

    def send(self, op, data=None, **more):
        self._frames.put_nowait(json.dumps({"op": op, "d": data, **more}))

    async def _write(self):
        with suppress(ConnectionError):
            while True:
                frame = await self._frames.get()
                await self._thawed.wait()
                await self._socket.send_str(frame)

    def cut(self):
        if self.session and self.session.connection is self:
            self.session.connection = None
        self.writer.cancel()
        self._transport.abort()


class Session:
    def __init__(self, intents):
        self.id = secrets.token_hex(8)
        self.intents = intents
        self.connection = None
        self.awaits_members = set()
        self._log = []

    def dispatch(self, name, data):
        self._log.append((name, json.loads(json.dumps(data))))
        self.replay(len(self._log) - 1)

    def replay(self, after):
        if self.connection:
            for sequence, (name, data) in enumerate(self._log[after:], after + 1):
                self.connection.send(DISPATCH, data, t=name, s=sequence)


class Gateway:
    def __init__(self, world, token):
        self.world, self.token = world, token
        self.url = ""
        self.reachable = True
        self.thawed = asyncio.Event()
        self.thawed.set()
        self.sessions = {}
        self.identified = []
        """The intents of each fresh session."""
        self.connections = set()
        self.last_event = None

    @property
    def ready(self):
        return any(s.connection and not s.awaits_members for s in self.sessions.values())

    def announce(self, name, data, intent=0):
        """With no session, live or waiting to be resumed, the event is lost."""
        if name in ("MESSAGE_CREATE", "INTERACTION_CREATE"):
            self.last_event = (name, data, intent)
        for session in self.sessions.values():
            if session.intents & intent == intent:
                if name in ("MESSAGE_CREATE", "MESSAGE_UPDATE"):
                    seen = self.world.as_the_bot_reads(data, session.intents & CONTENT)
                    session.dispatch(name, seen)
                else:
                    session.dispatch(name, data)

    def announce_message(self, message, name="MESSAGE_CREATE"):
        channel = self.world.channels[message["channel_id"]]
        if "guild_id" not in channel:
            self.announce(name, message, DIRECT_MESSAGES)
        elif self.world.permissions(self.world.bot, channel):
            server = self.world.servers[channel["guild_id"]]
            member = self.world.member(server, message["author"]["id"])
            context = {"guild_id": server.id, "member": member}
            self.announce(name, message | context, GUILD_MESSAGES)

    def cut(self):
        for connection in self.connections:
            connection.cut()

    async def serve(self, request):
        if not self.reachable:
            return web.Response(status=503)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connection = Connection(request, socket, self.thawed)
        self.connections.add(connection)
        connection.send(HELLO, {"heartbeat_interval": 41250})
        try:
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                if code := self._receive(connection, **json.loads(frame.data)):
                    await socket.close(code=code)
            goodbye = frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001)
            if goodbye and connection.session:
                self.sessions.pop(connection.session.id, None)
        finally:
            self.connections.discard(connection)
            connection.cut()
        return socket

    def _receive(self, connection, op, d):
        """Returns the code to close with, if any."""
        if op == HEARTBEAT:
            return connection.send(HEARTBEAT_ACK)
        if op in (IDENTIFY, RESUME):
            if d["token"] != self.token:
                return 4004
            return (self._identify if op == IDENTIFY else self._resume)(connection, d)
        if connection.session is None:
            return 4003
        return self._list_members(connection.session, d) if op == REQUEST_MEMBERS else 4001

    def _identify(self, connection, request):
        world = self.world
        refused = PRESENCES
        refused |= 0 if world.members_intent else MEMBERS
        refused |= 0 if world.content_intent else CONTENT
        if request["intents"] & refused:
            return 4014
        session = connection.session = Session(request["intents"])
        session.connection = connection
        session.awaits_members = set(world.servers) if session.intents & MEMBERS else set()
        self.sessions[session.id] = session
        self.identified.append(session.intents)
        ready = {
            "v": 10,
            "user": world.users[world.bot],
            "session_id": session.id,
            "resume_gateway_url": self.url,
            "application": {"id": world.application, "flags": 0},
            "guilds": [{"id": server, "unavailable": True} for server in world.servers],
        }
        session.dispatch("READY", ready)
        for server in world.servers.values():
            contents = {
                "unavailable": False,
                "member_count": len(server.members),
                "members": [world.member(server, world.bot)],
                "channels": world.channels_in(server, threads=False),
                "threads": world.channels_in(server, threads=True),
            }
            session.dispatch("GUILD_CREATE", world.guild(server) | contents)
        return None

    def _resume(self, connection, request):
        session = connection.session = self.sessions.get(request["session_id"])
        if session is None:
            connection.send(INVALID_SESSION, False)
            return
        session.connection = connection
        session.replay(request["seq"] or 0)
        session.dispatch("RESUMED", {})

    def _list_members(self, session, request):
        if not session.intents & MEMBERS:
            return 4014
        server = self.world.servers[str(request["guild_id"])]
        chunk = {
            "guild_id": server.id,
            "members": [self.world.member(server, user) for user in server.members],
            "chunk_index": 0,
            "chunk_count": 1,
            "nonce": request.get("nonce"),
        }
        session.dispatch("GUILD_MEMBERS_CHUNK", chunk)
        session.awaits_members.discard(server.id)
        return None
