"""Just enough HTTP/1.1 for a POST. The standard library's client blocks, and cannot be cancelled or bounded whole."""

import asyncio
import re
from dataclasses import dataclass
from http import HTTPStatus
from typing import Self

from muster._address import Address, Token

MAX_REPLY_BYTES = 16 << 20
"""Well above any reply of the mesh's, so that only a stranger's meets it."""
NEXT_ADDRESS_AFTER = 0.25
"""How long one of a name's addresses may be silent before the next is tried too."""


class BrokenReply(OSError):
    """What came back is not a whole HTTP response."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    """By their names in lower case."""
    body: bytes


class Connection:
    """Carries one request at a time. After any failure or cancellation it must be closed."""

    def __init__(self, address: Address, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.address = address
        self._reader = reader
        self._writer = writer
        self._kept = True

    @classmethod
    async def open(cls, address: Address) -> Self:
        # A race that is cancelled can leave its socket to the collector, so only a name has one.
        delay = NEXT_ADDRESS_AFTER if address.is_name() else None
        streams = await asyncio.open_connection(address.host, address.port, ssl=address.tls, happy_eyeballs_delay=delay)
        return cls(address, *streams)

    def close(self) -> None:
        self._writer.transport.abort()  # A polite close of TLS would wait for the other side.

    def reusable(self) -> bool:
        return self._kept and not self._reader.at_eof() and not self._writer.is_closing()

    async def post(self, path: str, token: Token, body: bytes) -> Response:
        self._writer.write(self._head(path, token, len(body)) + body)
        try:
            return await self._read_response()
        except asyncio.IncompleteReadError:
            raise BrokenReply("the connection was closed before the reply was whole") from None
        except (asyncio.LimitOverrunError, ValueError):
            raise BrokenReply("the reply is not HTTP") from None

    def _head(self, path: str, token: Token, length: int) -> bytes:
        return (
            f"POST {self.address.base_path}{path} HTTP/1.1\r\nHost: {self.address.authority}\r\n{token.header()}"
            "User-Agent: muster-python\r\nAccept: application/json\r\nAccept-Encoding: identity\r\n"
            f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
        ).encode()

    async def _read_response(self) -> Response:
        status, headers = await self._read_head()
        while status < HTTPStatus.OK:
            status, headers = await self._read_head()
        if status in {HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED}:
            body = b""
        elif "chunked" in headers.get("transfer-encoding", "").lower():
            body = await self._read_chunks()
        elif "content-length" in headers:
            body = await self._reader.readexactly(_bounded(int(headers["content-length"])))
        else:
            body = await self._read_to_end()
        return Response(status, headers, body)

    async def _read_head(self) -> tuple[int, dict[str, str]]:
        first, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")
        match = re.match(r"HTTP/1\.([01]) (\d{3})", first)
        if match is None:
            raise BrokenReply("the reply is not HTTP")
        fields = (line.partition(":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        self._kept = match[1] == "1" and "close" not in headers.get("connection", "").lower()
        return int(match[2]), headers

    async def _read_chunks(self) -> bytes:
        body = bytearray()
        while size := int((await self._reader.readuntil(b"\r\n")).partition(b";")[0], 16):
            _bounded(len(body) + size)
            body += await self._reader.readexactly(size)
            await self._reader.readexactly(len(b"\r\n"))
        while await self._reader.readuntil(b"\r\n") != b"\r\n":
            pass  # A trailer.
        return bytes(body)

    async def _read_to_end(self) -> bytes:
        body = bytearray()
        while more := await self._reader.read(1 << 16):
            body += more
            _bounded(len(body))
        return bytes(body)


def _bounded(size: int) -> int:
    if size > MAX_REPLY_BYTES:
        raise BrokenReply(f"the reply is over {MAX_REPLY_BYTES} bytes")
    return size
