"""A loopback TCP proxy that behaves like one slow link, shared by all connections through it.

Downstream bytes queue for one bottleneck, in turns of one packet from each connection, and everything is delayed by
half the round trip. A new connection waits one round trip first, as TCP's handshake would. There is no loss and no
slow start.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

_PACKET_BYTES = 1460
_TICK_S = 0.002

Watch = Callable[[bytes, float], None]
"""Sees what a client sends, and when it set out to: for a connection's first bytes, that is before the handshake."""


@dataclass(eq=False)
class _Flow:
    writer: asyncio.StreamWriter
    queued: bytearray = field(default_factory=bytearray)
    ended: bool = False


class Shaper:
    def __init__(self, server_port: int, mbit_per_s: Callable[[], float], round_trip_s: float, watch: Watch) -> None:
        self._watch = watch
        self.port = 0
        self.mbit_per_s = mbit_per_s
        self.is_cut = False
        self._server_port = server_port
        self._round_trip_s = round_trip_s
        self._turns: deque[_Flow] = deque()
        self._busy = asyncio.Event()
        self._writers: set[asyncio.StreamWriter] = set()

    def cut(self) -> None:
        """Drops every connection, and refuses new ones until `is_cut` is set back."""
        self.is_cut = True
        for writer in self._writers:
            writer.transport.abort()

    async def accept(self, client_reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        writers = {client}
        with suppress(OSError):
            await asyncio.sleep(self._round_trip_s)
            server_reader, server = await asyncio.open_connection("127.0.0.1", self._server_port)
            writers.add(server)
            self._writers |= writers
            if not self.is_cut:
                await asyncio.gather(self._upstream(client_reader, server), self._downstream(server_reader, client))
                self._writers -= writers
                return
        self._writers -= writers
        for writer in writers:
            writer.transport.abort()

    async def drain(self) -> None:
        while True:
            await self._busy.wait()
            credit_bytes, counted_s = 0.0, time.monotonic()
            while self._turns:
                await asyncio.sleep(_TICK_S)
                now_s = time.monotonic()
                credit_bytes += (now_s - counted_s) * self.mbit_per_s() * 1e6 / 8
                counted_s = now_s
                passed: dict[_Flow, bytearray] = {}
                while self._turns and credit_bytes > 0:
                    flow = self._turns.popleft()
                    packet = flow.queued[:_PACKET_BYTES]
                    del flow.queued[:_PACKET_BYTES]
                    passed.setdefault(flow, bytearray()).extend(packet)
                    credit_bytes -= len(packet)
                    if flow.queued:
                        self._turns.append(flow)
                for flow, data in passed.items():
                    self._deliver_later(flow.writer, bytes(data), close=flow.ended and not flow.queued)
            self._busy.clear()

    async def _upstream(self, reader: asyncio.StreamReader, server: asyncio.StreamWriter) -> None:
        handshake_s = self._round_trip_s
        while data := await reader.read(1 << 16):
            self._watch(data, time.monotonic() - handshake_s)
            handshake_s = 0
            self._deliver_later(server, data)
        self._deliver_later(server, b"", close=True)

    async def _downstream(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        flow = _Flow(client)
        while data := await reader.read(1 << 18):
            if not flow.queued:
                self._turns.append(flow)
            flow.queued += data
            self._busy.set()
        flow.ended = True
        if not flow.queued:
            self._deliver_later(client, b"", close=True)

    def _deliver_later(self, writer: asyncio.StreamWriter, data: bytes, close: bool = False) -> None:
        def deliver() -> None:
            if not writer.is_closing():
                writer.write(data)
                if close:
                    writer.close()

        asyncio.get_running_loop().call_later(self._round_trip_s / 2, deliver)


@asynccontextmanager
async def shaped(
    server_port: int, mbit_per_s: Callable[[], float], round_trip_s: float = 0.04, watch: Watch = lambda *_: None
) -> AsyncIterator[Shaper]:
    shaper = Shaper(server_port, mbit_per_s, round_trip_s, watch)
    listener = await asyncio.start_server(shaper.accept, "127.0.0.1", 0)
    shaper.port = listener.sockets[0].getsockname()[1]
    draining = asyncio.create_task(shaper.drain())
    try:
        yield shaper
    finally:
        draining.cancel()
        listener.close()
        shaper.cut()
