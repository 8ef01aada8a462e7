"""Socket Mode: envelopes, acknowledgements and retries."""

import asyncio
import itertools
import json
import socket
import struct
import uuid

from aiohttp import WSMsgType, web

from tests.fakes.slack.workspace import APP, BOT_USER, TEAM

RETRIES = 3


class Sockets:
    def __init__(self):
        self.ack_seconds = 3.0
        """Also the time between retries, which Slack spreads over six minutes."""
        self.acknowledged = []
        self.unacknowledged = []
        """Envelopes that Slack gave up on."""
        self.lost = []
        """Envelopes that found no connection open."""
        self.open = {}
        self.frozen = False
        self._tickets = set()
        self._waiting = {}
        self._tasks = set()
        self._turns = itertools.count()
        self._last_event = None

    def new_ticket(self):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return ticket

    async def serve(self, request):
        if self.frozen:
            raise web.HTTPServiceUnavailable
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        hello = {"num_connections": len(self.open) + 1, "connection_info": {"app_id": APP}}
        await connection.send_json({"type": "hello", **hello})
        self.open[connection] = request.transport
        try:
            async for frame in connection:
                if frame.type == WSMsgType.TEXT:
                    acknowledged = self._waiting.get(json.loads(frame.data).get("envelope_id"))
                    if acknowledged:
                        acknowledged.set()
        except ConnectionError:
            pass  # A ping was being answered as the connection went.
        finally:
            self.open.pop(connection, None)
        return connection

    def send_event(self, event, *, repeatable=True):
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": f"Ev{uuid.uuid4().hex[:10].upper()}",
            "event": event,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
        }
        if repeatable:
            self._last_event = payload
        self.send("events_api", payload)

    def redeliver_last_event(self):
        assert self._last_event, "no event has been sent"
        self.send("events_api", self._last_event, attempt=1)

    def send(self, kind, payload, attempt=0):
        envelope = {"type": kind, "payload": json.loads(json.dumps(payload))}
        if self.open and not self.frozen:
            self._spawn(self._deliver(envelope, attempt))
        else:
            self.lost.append(envelope)

    def ask_to_reconnect(self):
        for connection in self.open:
            self._spawn(connection.send_json({"type": "disconnect", "reason": "refresh_requested"}))

    def freeze(self, frozen):
        self.frozen = frozen
        for transport in self.open.values():
            transport.pause_reading()
        if not frozen:
            self.drop()

    def drop(self):
        for transport in self.open.values():
            reset(transport)
        self.open.clear()

    def hang_up(self):
        for transport in self.open.values():
            transport.close()
        self.open.clear()

    def _spawn(self, coroutine):
        task = asyncio.ensure_future(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _deliver(self, envelope, first_attempt):
        # Only events are retried. For a command or a click, the person is shown an error.
        is_event = envelope["type"] == "events_api"
        for attempt in range(first_attempt, RETRIES + 1 if is_event else 1):
            frame = {**envelope, "envelope_id": str(uuid.uuid4())}
            frame["accepts_response_payload"] = not is_event
            if is_event:
                frame.update(retry_attempt=attempt, retry_reason="timeout" if attempt else "")
            if await self._acknowledged(frame):
                self.acknowledged.append(frame)
                return
        self.unacknowledged.append(envelope)

    async def _acknowledged(self, frame):
        acknowledged = self._waiting[frame["envelope_id"]] = asyncio.Event()
        try:
            if connections := list(self.open):
                await connections[next(self._turns) % len(connections)].send_json(frame)
            await asyncio.wait_for(acknowledged.wait(), self.ack_seconds)
        except (TimeoutError, ConnectionError):
            return False
        finally:
            del self._waiting[frame["envelope_id"]]
        return True


def reset(transport):
    """Break a connection as a network does, with no goodbye."""
    if transport and not transport.is_closing():
        no_linger = struct.pack("ii", 1, 0)
        transport.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, no_linger
        )
        transport.abort()
