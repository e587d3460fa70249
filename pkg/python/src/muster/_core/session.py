"""A session's life: its opening, what depends on it, and its end."""

import asyncio
from collections.abc import Coroutine, Mapping
from datetime import datetime
from typing import Any

from muster import wire
from muster._calls import REQUESTS
from muster._clock import NEVER, Moment
from muster._core.gateway import Gateway, Request
from muster._core.trust import Trust
from muster._core.waiting import LINGER
from muster._engine import Engine, log, log_failure
from muster._errors import Closed, Lost, MusterError, NotLive, Unavailable
from muster._latch import Latch, raise_if_set, wait
from muster._link import Reply


class SessionState:
    def __init__(self, engine: Engine, gateway: Gateway, info: wire.Session, sent: Moment) -> None:
        lifetime = datetime.fromisoformat(info["expires_at"]) - datetime.fromisoformat(info["started_at"])
        self.engine = engine
        self.gateway = gateway
        self.info = info
        self.opened = sent
        # The lifetime began between the send and the reply. Trust assumes the one, and the expiry the other.
        self.trust = Trust(sent, info["grace_ms"] / 1000, lifetime.total_seconds())
        self.expiry = Moment.after(lifetime.total_seconds())
        self.ended: Latch[MusterError] = Latch()
        self.retired: Latch[MusterError] = Latch()
        self.fences: dict[int, Latch[MusterError]] = {}
        """The leases that beats ask about."""
        self.turn = asyncio.Lock()
        """Held from a take until its attempt is over."""
        self.beat_wanted: Latch[None] = Latch()
        self.beat_answered: Latch[None] = Latch()
        self.progress_made = False
        self._progress_told = sent
        self._tasks: set[asyncio.Task[Any]] = set()
        self._signing_out: asyncio.Task[None] | None = None

    def request(self, endpoint: str, fields: Mapping[str, object]) -> Request:
        """Return a request that is made in this session. Any thread may call it."""
        if endpoint.startswith("agent.") and "session" in getattr(REQUESTS.get(endpoint), "__annotations__", ()):
            fields = {"session": self.info["id"], **fields}
        return Request(endpoint, fields, self.info["agent"])

    async def call(self, request: Request, deadline: Moment = NEVER) -> Reply:
        """Send a request for which `not_live` can only be about this session."""
        try:
            return await self.gateway.call(request, deadline)
        except NotLive as error:
            self.end(NotLive(str(error), error.detail))
            raise

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run work in the background until the session ends."""
        if self.ended.is_set():
            work.close()
            return
        task = self.engine.spawn(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(log_failure)

    def beat_now(self) -> None:
        """Any thread may call it."""
        self.beat_wanted.set(None)

    def show_progress(self, stall_ms: int | None) -> None:
        """Have a beat tell of progress well within the limit on stalling, if there is one. Any thread may call it."""
        if stall_ms and not self.progress_made:
            self.progress_made = True
            pause = self._progress_told.plus(stall_ms / 1000 / 8).left()
            self._progress_told = Moment.after(pause)
            self.engine.soon(lambda: asyncio.get_running_loop().call_later(pause, self.beat_now))

    async def take_into_trust(self, lost: Latch[MusterError], kind: type[Lost], deadline: Moment) -> None:
        """Start to trust a grant. It proves nothing about silence, so after an outage that takes an answered beat."""
        raise_if_set(self.ended)
        if not self.trust.look():
            self.beat_now()
        while not self.trust.hold(lost, kind):
            if not await wait(self.beat_answered, deadline):
                raise Unavailable(f"{kind.subject} was granted, but no beat was answered, so it is being given back")
            raise_if_set(self.ended)

    def end(self, cause: MusterError) -> None:
        if self.ended.is_set():
            return
        log.info("session %s of %s is over: %s", self.info["id"], self.info["agent"], cause)
        self.trust.end_all("session_ended", str(cause))
        self.ended.set(cause)
        for task in self._tasks:
            task.cancel()

    async def close(self, fields: Mapping[str, object]) -> None:
        """Tell every holder, stop beating and sign out. Only the first call's fields count."""
        if not self.ended.is_set():
            self.end(Closed("the session was closed"))
            self._signing_out = self.engine.spawn(self._sign_out(fields))
        if self._signing_out is not None:
            await asyncio.shield(self._signing_out)

    async def _sign_out(self, fields: Mapping[str, object]) -> None:
        try:
            await self.gateway.call(self.request("agent.session.close", fields), Moment.after(LINGER))
        except NotLive:
            pass
        except MusterError as error:
            log.warning("session %s could not sign out, and will be abandoned: %s", self.info["id"], error)
