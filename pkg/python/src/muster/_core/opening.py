"""Opens a client's sessions, and closes them with it."""

import asyncio
from collections.abc import Mapping
from weakref import WeakSet

from muster import wire
from muster._clock import Moment
from muster._core.beats import keep_beating, keep_time
from muster._core.gateway import FIRST_TRY, Gateway, Request
from muster._core.session import SessionState
from muster._engine import Engine
from muster._errors import Closed, NotLive, Retired
from muster._latch import Latch, wait


class Sessions:
    def __init__(self, engine: Engine, gateway: Gateway) -> None:
        self._engine = engine
        self._gateway = gateway
        self._open: WeakSet[SessionState] = WeakSet()  # Its tasks keep each one until it has signed out.
        self._openings: set[Latch[None]] = set()
        self._closing = False

    async def open(self, request: Request) -> SessionState:
        if self._closing:
            raise Closed("the client is closed")
        opened: Latch[None] = Latch()
        self._openings.add(opened)
        try:
            return await self._start(request)
        finally:
            self._openings.remove(opened)
            opened.set(None)

    async def _start(self, request: Request) -> SessionState:
        sent = Moment.after()
        try:
            reply: wire.AgentSessionOpenReply = await self._gateway.call(request)
        except NotLive as error:
            if "follows" in request.fields and error.reason == "signed_out":
                raise Retired(str(error)) from error
            raise
        session = SessionState(self._engine, self._gateway, reply["session"], sent)
        self._open.add(session)
        session.spawn(keep_beating(session))
        session.spawn(keep_time(session))
        return session

    async def close(self, fields: Mapping[str, object]) -> None:
        self._closing = True
        try:
            patience = Moment.after(FIRST_TRY)  # A session that nobody knows of would be abandoned, with an alarm.
            await asyncio.gather(*(wait(opened, patience) for opened in self._openings))
            await asyncio.gather(*(session.close(fields) for session in self._open))
        finally:
            self._gateway.link.close()
            self._engine.stop()
