"""The Socket.IO endpoint. Every message is rate-limited and validated here before a connection sees it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
import socketio
from aiohttp import web

from headstart.app.allowance import Allowance, address_of
from headstart.app.connection import Connection, Services
from headstart.app.messages import Looks, RefusedError, Screen, Watch
from headstart.recordings.records import Upload

_LINGER_S = 2.0


class _Event(NamedTuple):
    handler: Callable[[Connection, Any], Awaitable[None]]
    shape: Any
    cost: int
    """Against the connection's allowance of messages: roughly the work that it can cause."""


_EVENTS = {
    "watch": _Event(Connection.watch, Watch, 50),
    "screen": _Event(Connection.screen, Screen, 10),
    "look": _Event(Connection.look, Looks, 1),
    "restart": _Event(Connection.restart, Looks, 1),
    "ack": _Event(Connection.ack, None, 0),
    "insight": _Event(Connection.insight, None, 5),
    "record": _Event(Connection.record, Upload, 5),
}
_REFUSAL_COST = 30


class _Client(NamedTuple):
    connection: Connection
    allowance: Allowance
    unsent: asyncio.Queue[Any]
    transport: asyncio.Transport


class Sockets:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._clients: dict[str, _Client] = {}
        self._open_by_address: Counter[str] = Counter()
        self._server = socketio.AsyncServer(
            async_mode="aiohttp",
            transports=["websocket"],
            # Its own check takes every request for plain HTTP. Ours, in `origins`, has already run.
            cors_allowed_origins=[],
            # Poses and acknowledgements must be handled in the order that they came.
            async_handlers=False,
            always_connect=True,
            max_http_buffer_size=services.limits.message_bytes,
            ping_interval=10,
            ping_timeout=20,
        )
        self._server.on("connect", self._connect)
        self._server.on("disconnect", self._disconnect)
        self._server.on("*", self._receive)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        address = address_of(request)
        if self._open_by_address[address] >= self._services.limits.sockets_from_one_address:
            raise web.HTTPTooManyRequests(text="Too many connections from this address.")
        # Tiles are compressed already: deflating them again costs ten times the CPU and saves nothing.
        headers = request.headers.copy()
        headers.popall("Sec-WebSocket-Extensions", None)
        self._open_by_address[address] += 1
        try:
            return await self._server.handle_request(request.clone(headers=headers))
        finally:
            self._open_by_address -= Counter([address])

    async def close(self) -> None:
        """Drops every socket without a goodbye, so that pages try to connect again."""
        for client in list(self._clients.values()):
            client.transport.abort()
        await self._server.shutdown()

    async def _connect(self, sid: str, environ: dict[str, Any], watch: Any) -> bool:
        request: web.Request = environ["aiohttp.request"]
        if request.transport is None:
            return False
        connection = Connection(self._services, address_of(request), partial(self._server.emit, to=sid))
        unsent = self._server.eio.sockets[self._server.manager.eio_sid_from_sid(sid, "/")].queue
        self._clients[sid] = _Client(connection, Allowance(self._services.limits.messages), unsent, request.transport)
        # The first watch rides on the handshake, which saves a round trip before the first tile.
        if watch is not None:
            await self._receive("watch", sid, watch)
        return True

    async def _disconnect(self, sid: str, _reason: str) -> None:
        if client := self._clients.pop(sid, None):
            # A peer that has stopped reading would otherwise keep its socket and its buffers for ever.
            asyncio.get_running_loop().call_later(_LINGER_S, client.transport.abort)

    async def _receive(self, name: Any, sid: str, payload: Any = None, *extra: Any) -> None:
        client = self._clients[sid]
        if client.unsent.qsize() > self._services.limits.unsent_packets:
            client.transport.abort()
            return
        event = _EVENTS.get(name)
        try:
            if event is None or extra:
                raise RefusedError("There is no such message.")
            if event.cost and not client.allowance.spend(event.cost):
                raise RefusedError("Too many messages.")
            await event.handler(client.connection, msgspec.convert(payload, event.shape))
        except (RefusedError, msgspec.ValidationError) as error:
            await self._server.emit("refused", {"event": str(name)[:40], "reason": str(error)[:200]}, to=sid)
            if not client.allowance.spend(_REFUSAL_COST):
                await self._server.disconnect(sid)
