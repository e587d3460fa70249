"""Sends a request once, to whichever of the gateway's addresses last worked."""

import asyncio
import json
import ssl
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, TypeAlias

from muster._address import Address, Token
from muster._errors import MusterError, Overloaded, TooLarge, Unavailable, from_wire
from muster._http import Connection, Response

Reply: TypeAlias = Any
"""A reply's JSON, whose type its endpoint decides."""

MAX_IDLE = 16


class Silent(Unavailable):
    """The time for one try ran out."""


class Misdirected(Unavailable):
    """Something answered that is not a gateway, or cannot prove that it is."""


class Throttled(Overloaded):
    """The refusal said how many seconds to stay away."""

    retry_after = 0.0


class Link:
    """A pool of connections. It has no limit, so no request ever waits behind a long poll."""

    def __init__(self, addresses: Sequence[Address], token: Token) -> None:
        self.addresses = list(addresses)
        """The first is the one in use."""
        self._token = token
        self._idle: list[Connection] = []
        self._closed = False

    def another(self) -> "Link":
        """Return a link that starts at this one's address, and shares nothing with it."""
        return Link(self.addresses, self._token)

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    async def send(self, path: str, body: bytes, seconds: float) -> Reply:
        """Return the reply or raise the refusal. The time covers everything from the look-up to the last byte."""
        address = self.addresses[0]
        try:
            return self._read(address, await self._exchange(address, path, body, seconds))
        except Unavailable:
            if self.addresses[0] is address:  # Otherwise another request has moved on already.
                self.addresses.append(self.addresses.pop(0))
                self._close_idle()
            raise

    async def _exchange(self, address: Address, path: str, body: bytes, seconds: float) -> Response:
        try:
            async with asyncio.timeout(seconds):
                return await self._post(address, path, body)
        except TimeoutError:
            raise Silent(f"{address} was silent for {seconds:.1f} s") from None
        except ssl.SSLCertVerificationError as error:
            raise Misdirected(
                f"the certificate of {address} is not trusted ({error.verify_message}); "
                "name its authority in ssl_context or SSL_CERT_FILE"
            ) from None
        except OSError as error:
            raise Unavailable(f"{address}: {str(error) or type(error).__name__}") from None

    async def _post(self, address: Address, path: str, body: bytes) -> Response:
        connection = self._take_idle() or await Connection.open(address)
        try:
            response = await connection.post(path, self._token, body)
        except BaseException:
            connection.close()  # That also tells the gateway that nobody waits any more.
            raise
        if self._closed or address is not self.addresses[0] or len(self._idle) >= MAX_IDLE:
            connection.close()
        else:
            self._idle.append(connection)
        return response

    def _take_idle(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.reusable():
                return connection
            connection.close()
        return None

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _read(self, address: Address, response: Response) -> Reply:
        try:
            content = json.loads(response.body)
        except (ValueError, RecursionError):
            content = None
        match content:
            case dict() if response.status == HTTPStatus.OK:
                return content
            case {"error": {"code": str(), "message": str()}}:
                content["error"]["message"] = self._token.hide_in(content["error"]["message"])
                error = from_wire(content["error"])
            case _:
                error = self._from_stranger(address, response)
        pause = response.headers.get("retry-after", "")
        if isinstance(error, Overloaded) and pause.isdecimal():
            error = Throttled(str(error), error.detail)
            error.retry_after = float(pause)
        raise error

    def _from_stranger(self, address: Address, response: Response) -> MusterError:
        """Return the error for a response that no gateway wrote. Its body is never shown."""
        said = f"{address} answered {response.status}"
        if response.status == HTTPStatus.TOO_MANY_REQUESTS:
            return Overloaded(said)
        if response.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return TooLarge(f"{said}; raise the limit on bodies in the proxy before the gateway")
        if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR or response.status == HTTPStatus.REQUEST_TIMEOUT:
            return Unavailable(said)
        if "location" in response.headers:
            target = self._token.hide_in(response.headers["location"]).partition("?")[0][:200]
            said += f" with a redirect to {target!r}, which is never followed"
        return Misdirected(f"{said}; set url or MUSTER_URL to the gateway's own address, without /v1")
