"""JSON-RPC 2.0 on a Unix socket, an object a line. Each connection's lines are handled in order."""

import asyncio
import contextlib
import inspect
import math
import os
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from microduck_bringup.robotd import protocol
from microduck_bringup.robotd.protocol import MAX_LINE_BYTES, RpcError
from microduck_core.errors import shortened

# The type of its parameters, and what answers them. That may be a coroutine.
Method = tuple[type, Callable[[Any], Any]]
_MAX_CONNECTIONS = 32
_SEND_BUFFER_BYTES = 16 * 1024  # what waits in it is old by the time that it is read


class _Request(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    id: int | str | None = None
    params: Any = None


@dataclass
class _Stream:
    period_s: float
    due_s: float = -math.inf


class RpcServer:
    def __init__(self, methods: Mapping[str, Method], warn: Callable[[str, object], None]) -> None:
        self._methods, self._warn = methods, warn
        self.connections: dict[asyncio.StreamWriter, _Stream | None] = {}

    @property
    def has_subscribers(self) -> bool:
        return any(self.connections.values())

    @contextlib.asynccontextmanager
    async def listening(self, path: Path) -> AsyncIterator[None]:
        before = os.umask(0o177)  # so that it is never open to others, even for a moment
        try:
            server = await asyncio.start_unix_server(self._serve, path, limit=MAX_LINE_BYTES)
        finally:
            os.umask(before)
        try:
            yield
        finally:
            server.close()
            path.unlink(missing_ok=True)
            for writer in self.connections:
                writer.transport.abort()

    def broadcast(self, state: protocol.RobotState) -> None:
        """Never waits: a reader that is behind misses it."""
        data, now_s = protocol.line(method="robot.state", params=state), time.monotonic()
        for writer, stream in self.connections.items():
            is_ready = not (writer.is_closing() or writer.transport.get_write_buffer_size())
            if stream is not None and now_s >= stream.due_s and is_ready:
                stream.due_s = max(stream.due_s, now_s - stream.period_s) + stream.period_s
                writer.write(data)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with (
            contextlib.closing(writer),
            contextlib.suppress(ConnectionError, asyncio.CancelledError),
        ):
            if len(self.connections) >= _MAX_CONNECTIONS:
                writer.write(_error(None, protocol.BUSY, f"{_MAX_CONNECTIONS} are connected"))
                return
            end = writer.get_extra_info("socket")
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
            self.connections[writer] = None
            try:
                async for data in _lines(reader):
                    if answer := await self._answer(data, writer):
                        writer.write(answer)
                        await writer.drain()
                    await asyncio.sleep(0)  # a flood must leave the others their turn
            finally:
                del self.connections[writer]

    async def _answer(self, data: bytes | None, writer: asyncio.StreamWriter) -> bytes:
        if data is None:
            return _error(None, protocol.INVALID_REQUEST, f"a line is over {MAX_LINE_BYTES} bytes")
        try:
            request = msgspec.convert(msgspec.json.decode(data), _Request)
        except msgspec.ValidationError as error:
            return _error(None, protocol.INVALID_REQUEST, str(error))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return _error(None, protocol.PARSE_ERROR, str(error))
        try:
            result = await self._call(request, writer)
        except RpcError as error:
            if request.id is not None:
                return _error(request.id, error.code, str(error))
            self._warn("a notification is ignored", error)  # which gets no answer
        return b"" if request.id is None else protocol.line(id=request.id, result=result)

    async def _call(self, request: _Request, writer: asyncio.StreamWriter) -> Any:
        if request.method not in self._methods:
            raise RpcError(
                protocol.METHOD_NOT_FOUND,
                f"{shortened(request.method)} is not served by this runtime, which has "
                + ", ".join(self._methods),
            )
        kind, method = self._methods[request.method]
        given = {} if request.params is None or kind is protocol.NoParams else request.params
        try:
            params: Any = msgspec.convert(given, kind)
        except msgspec.ValidationError as error:
            raise RpcError(protocol.INVALID_PARAMS, f"{request.method}: {error}") from error
        result = method(params)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(params, protocol.SubscribeParams):
            self.connections[writer] = _Stream(1 / params.hz if params.hz else 0.0)
        return result


async def _lines(reader: asyncio.StreamReader) -> AsyncIterator[bytes | None]:
    """None stands for one that is too long. It comes at once, and the line is never held whole."""
    is_too_long = False
    while not reader.at_eof():
        try:
            data = await reader.readuntil(b"\n")
        except asyncio.IncompleteReadError as end:
            data = end.partial
        except asyncio.LimitOverrunError as overrun:
            await reader.readexactly(overrun.consumed)
            if not is_too_long:
                yield None
            is_too_long = True
            continue
        if data.strip() and not is_too_long:
            yield data
        is_too_long = False


def _error(request_id: int | str | None, code: int, message: str) -> bytes:
    return protocol.line(id=request_id, error={"code": code, "message": message})
