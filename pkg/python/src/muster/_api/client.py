"""The way in."""

import ssl
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import ClassVar, Self, Unpack

from muster import wire
from muster._address import Token, read_addresses
from muster._api.entering import entering
from muster._api.fields import item_fields, message_fields
from muster._api.session import Session, SessionView, farewell
from muster._callers import Caller, TaskCaller
from muster._calls import AsyncCalls
from muster._clock import Moment, end_of_wait, millis
from muster._core.gateway import MAX_TIMEOUT, Gateway, Request
from muster._core.opening import Sessions
from muster._core.waiting import poll
from muster._engine import Engine
from muster._link import Link, Reply
from muster._text import given

_FINISHED = {"done", "failed", "cancelled"}


class Client(AsyncCalls):
    """Talks to a mesh's HTTP gateway, from a thread of its own. Any number of threads and loops may share it.

    `url` is one address or several, by default from MUSTER_URL, and `token` is by default MUSTER_TOKEN. For a private
    authority, give `ssl.create_default_context(cafile=...)` as `ssl_context`. A request is tried for `timeout`
    seconds, and then raises `Unavailable`.
    """

    _caller: ClassVar[Caller] = TaskCaller()

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ssl_context: ssl.SSLContext | None = None,
        timeout: float = MAX_TIMEOUT,
    ) -> None:
        self._gateway = Gateway(Link(read_addresses(url, ssl_context), Token(token)), timeout)
        self._engine = Engine(self._caller)
        self._sessions = Sessions(self._engine, self._gateway)

    @entering
    async def open(  # noqa: PLR0913 (They are a session's fields.)
        self,
        agent: str,
        *,
        interval: float | None = None,
        lifetime: float | None = None,
        stall: float | None = None,
        seat: str | None = None,
        parent: str | None = None,
        title: str | None = None,
        labels: Mapping[str, str] | None = None,
        follows: SessionView | None = None,
    ) -> Session:
        """Open a session, which beats every `interval` seconds until it is closed or `lifetime` is up.

        Those two default to the fleet's settings. It shows as stalled after `stall` seconds with no progress. `seat`
        names this process across its sessions, and `parent` is the id of the session that started it. If it `follows`
        a session that was retired, this raises `Retired`.
        """
        fields = given(
            interval_ms=millis("interval", interval),
            lifetime_ms=millis("lifetime", lifetime),
            stall_ms=millis("stall", stall),
            seat=seat,
            parent=parent,
            title=title,
            labels=dict(labels) if labels else None,
            follows=follows.info["serial"] if follows else None,
        )
        opening = self._sessions.open(Request("agent.session.open", fields, agent))
        state = await self._engine.run(opening, lasting=True, undo=lambda state: self._engine.spawn(state.close({})))
        return Session(state)

    async def add(self, title: str, **options: Unpack[wire.ItemOptions]) -> wire.Item:
        """Add an item as the operator. If one has its `key` already, that one is returned."""
        reply: wire.AdminWorkAddReply = await self._call("admin.work.add", item_fields(title, options), None)
        return reply["item"]

    async def await_item(self, item: str, *, wait: float | None = None) -> wire.Item:
        """Return the item with that id or key once it is finished or stuck, or raise TimeoutError after `wait`."""

        async def once(wait_ms: int, give_up: Moment) -> wire.Item | None:
            nonlocal item
            request = Request("query.await", {"item": item, "wait_ms": wait_ms})
            found: wire.Item = (await self._gateway.call(request, give_up))["item"]
            item = found["id"]
            return found if found["state"] in _FINISHED or found.get("stuck") else None

        found = await self._engine.run(poll(once, end_of_wait(wait)))
        if found is None:
            raise TimeoutError(f"item {item} did not finish in time")
        return found

    async def send(self, to: str, text: str, *, fyi: bool = False, deadline: float | None = None) -> wire.Message:
        """Store a message from the operator in an agent's inbox."""
        fields = message_fields(to, text, fyi=fyi, deadline=deadline)
        reply: wire.AdminInboxSendReply = await self._call("admin.inbox.send", fields, None)
        return reply["message"]

    async def close(self) -> None:
        """Close every session that is still open, and end the client's thread. Whatever waits raises `Closed`."""
        await self.__aexit__(None, None, None)

    async def _call(self, endpoint: str, request: Mapping[str, object], agent: str | None) -> Reply:
        return await self._engine.run(self._gateway.call(Request(endpoint, request, agent)))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if not self._engine.forked:
            await self._engine.run_unless_closed(self._sessions.close(farewell(error)))
            await self._engine.join()

    def __repr__(self) -> str:
        return f"<muster client of {self._gateway.link.addresses[0]}>"
