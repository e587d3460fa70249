"""A session, as its owner sees it."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from types import TracebackType
from typing import Self, Unpack

from muster import wire
from muster._api.attempt import Attempt
from muster._api.entering import entering
from muster._api.event import Event
from muster._api.fields import item_fields
from muster._api.inbox import Inbox
from muster._api.lease import Lease
from muster._api.outcome import causes, is_orderly_stop
from muster._api.work import handle
from muster._callers import NotAwaited, require_function
from muster._calls import AsyncCalls
from muster._clock import NEVER, Moment, end_of_wait
from muster._core.attempts import AttemptState
from muster._core.leases import Leases, Reservation
from muster._core.session import SessionState
from muster._core.take import STOPPED_WAITING, take
from muster._errors import Closed, Invalid, NotLive, Retired, Unavailable
from muster._latch import Latch
from muster._text import cut, given, name_of, resource_set


class SessionView:
    """What a session shows without waiting."""

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self.info = state.info
        """The session as it was opened."""
        self.id = state.info["id"]
        self.agent = state.info["agent"]
        self.margin = state.trust.margin
        """The seconds that a holder has to stop in: the least between a lapse and the grant to a successor."""

    def progress(self) -> None:
        """Say that the session is getting on, so that it is not taken for stalled. It is cheap, and rides on a beat."""
        self._state.show_progress(self.info.get("stall_ms"))

    def retire(self) -> None:
        """Stop `work`, `take` and `receive` as an operator's retiring does. A signal handler may call it."""
        self._state.retired.set(Retired("the session was retired by its own program"))

    def __repr__(self) -> str:
        return f"<muster session {self.id} of {self.agent}>"


class Session(SessionView, Inbox, AsyncCalls):
    """A live session that beats by itself. Leaving its block closes it, with a non-zero code after a crash."""

    def __init__(self, state: SessionState) -> None:
        super().__init__(state)
        self._engine = state.engine
        self._leases = Leases(state)
        self.ended = Event(state.ended, self._engine.caller)
        """Set once it is closed, or the mesh has ended it. An outage does not end it."""
        self.retired = Event(state.retired, self._engine.caller)
        """Set once it is asked to stop, which the next beat tells. Its leases are still good."""

    @entering
    async def lease(
        self, resources: str | Iterable[str], *, wait: float | None = 0, slots: int | None = None, shared: bool = False
    ) -> Lease:
        """Take a lease on all of the resources or none, waiting in line for `wait` seconds, or with None for ever.

        It raises `Held` if another session, or another thread or task of this one, is still in the way. `slots` lets
        that many sessions hold one resource, and `shared` any number of readers.
        """
        deadline = None if wait == 0 else end_of_wait(wait)
        wanted = Reservation(resource_set(resources), slots or None, shared, Latch(self._state.trust.look))
        granted = await self._engine.run(
            self._leases.acquire(wanted, deadline), undo=lambda _: self._leases.let_go(wanted)
        )
        return Lease(self._state, self._leases, wanted, granted)

    @entering
    async def take(self, queue: str = wire.DEFAULT_QUEUE, *, wait: float | None = None) -> Attempt:
        """Wait for an item and start an attempt at it. A session has one at a time, so this waits for the last too.

        It raises TimeoutError after `wait` seconds, and `Retired` or `NotLive` when the session should stop.
        """
        return Attempt(await self._take(queue, end_of_wait(wait)))

    async def _take(self, queue: str, deadline: Moment) -> AttemptState:
        taking = take(self._state, name_of("queue", queue), deadline)
        return await self._engine.run(taking, undo=lambda attempt: attempt.let_go(STOPPED_WAITING))

    async def work(self, queue: str, handler: Callable[[Attempt], Awaitable[str | None]]) -> None:
        """Pass one item after another to the handler, through outages, until the session is retired or closed.

        What the handler returns completes the item, and an exception fails the attempt. The handler is cancelled
        when its attempt is lost, and the item is then given back. Retirement first lets an effect finish. If the mesh
        ends the session, this raises `NotLive`.
        """
        require_function("handler", handler, "attempt")

        def start(attempt: Attempt) -> object:
            started: object = handler(attempt)
            if not inspect.isawaitable(started):  # Whatever it asked of the attempt was never done.
                raise NotAwaited("a handler of muster.aio must be async; a plain one needs muster.Client")
            return started

        await self._work(queue, start)

    async def _work(self, queue: str, handler: Callable[[Attempt], object]) -> None:
        while True:
            try:
                attempt = await self._take(queue, NEVER)
            except Retired:
                return
            except Closed:
                if self._engine.forked:
                    raise
                return
            await handle(attempt, handler)

    async def add(self, title: str, **options: Unpack[wire.ItemOptions]) -> wire.Item:
        """Add an item as this agent. If one has its `key` already, that one is returned."""
        request = self._state.request("agent.work.add", item_fields(title, options))
        reply: wire.AgentWorkAddReply = await self._engine.run(self._state.call(request))
        return reply["item"]

    async def set_status(self, status: wire.Status, note: str | None = None) -> None:
        """Say what the session is doing, and return once that is stored."""
        request = self._state.request("agent.beat", given(status=status, note=note))
        deadline = Moment.after(self._state.gateway.timeout)
        while (await self._engine.run(self._state.call(request))).get("pending"):
            if deadline.passed():
                raise Unavailable("the mesh has heard the status, but has not stored it")

    async def close(self, exit_code: int | None = None, note: str = "") -> None:
        """Sign out and free the session's leases, so stop what they protect first. A non-zero code raises an alarm.

        It does nothing if the session has ended, or in a fork. If the mesh is away, it gives up after a few seconds.
        """
        fields = given(exit_code=exit_code, note=cut(note, wire.MAX_NOTE_BYTES) or None)
        await self._engine.run_unless_closed(self._state.close(fields))

    async def _call(self, endpoint: str, request: Mapping[str, object], agent: str | None) -> object:
        if agent is not None and name_of("agent", agent) != self.agent:
            raise Invalid(f"this session is {self.agent}'s; call as another agent on the client")
        try:
            return await self._engine.run(self._state.gateway.call(self._state.request(endpoint, request)))
        except NotLive:
            self._state.beat_now()  # It tells whether that was about this session.
            raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._engine.run_unless_closed(self._state.close(farewell(error)))


def farewell(error: BaseException | None) -> dict[str, object]:
    """Return the fields with which a session closes when that leaves its block. The note is public, so it is bare."""
    if error is None or all(is_orderly_stop(cause) or isinstance(cause, Retired) for cause in causes(error)):
        return {}
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        return {"exit_code": int(error.code) % 256 or 1}
    return {"exit_code": 1, "note": f"its program raised {type(error).__name__}"}
