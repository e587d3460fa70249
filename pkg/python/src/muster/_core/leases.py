"""Acquiring and releasing, so that nothing stays granted to nobody."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import cast

from muster import wire
from muster._clock import NEVER, Moment
from muster._core.gateway import Request
from muster._core.session import SessionState
from muster._core.waiting import LINGER, insist, poll
from muster._errors import Conflict, Full, Held, LeaseLost, MusterError, NotLive, StaleFence, Unavailable
from muster._latch import Latch, until, wait
from muster._text import given


@dataclass(eq=False)
class Reservation:
    """Keeps a session's threads and tasks apart, since the mesh lets a session overlap itself.

    It lasts from before the asking until the mesh has confirmed the release.
    """

    paths: frozenset[str]
    slots: int | None
    shared: bool
    lost: Latch[MusterError]
    granted: wire.Lease | None = None
    leaving: bool = False
    gone_before_release: bool = False
    freed: Latch[None] = field(default_factory=Latch)

    def __post_init__(self) -> None:
        self.covering = {above for path in self.paths for above in accumulate(path.split("/"), "{}/{}".format)}
        """Its paths, and all that lie above them."""

    def excludes(self, other: "Reservation") -> bool:
        if self.shared and other.shared:  # The mesh gives two readers of one set one lease, which either could release.
            return self.paths == other.paths
        return not (self.paths.isdisjoint(other.covering) and other.paths.isdisjoint(self.covering))


class Leases:
    """Those of one session."""

    def __init__(self, session: SessionState) -> None:
        self._session = session
        self._reserved: list[Reservation] = []

    async def acquire(self, wanted: Reservation, deadline: Moment | None) -> wire.Lease:
        """Wait in line until the deadline, or with None not at all. The lease that it returns is trusted."""
        session = self._session
        fields = given(resources=sorted(wanted.paths), slots=wanted.slots, shared=wanted.shared or None)
        request = session.request("agent.lease.acquire", fields)
        last_answer = Moment.after(session.gateway.timeout) if deadline is None else deadline.plus(LINGER)
        async with until(session.ended):
            await self._reserve(wanted, deadline, last_answer)
            try:
                wanted.granted = await self._ask(request, deadline)
                await session.take_into_trust(wanted.lost, LeaseLost, last_answer)
            except BaseException:
                if wanted.granted is not None:
                    self.let_go(wanted)
                elif request.astray:  # Even after a refusal, a copy that went unanswered may yet be granted.
                    self._free_after(wanted, lambda: self._withdraw(request))
                else:
                    self._free(wanted)
                raise
        session.fences[wanted.granted["fence"]] = wanted.lost
        return wanted.granted

    async def _reserve(self, wanted: Reservation, deadline: Moment | None, last_answer: Moment) -> None:
        while rival := next(filter(wanted.excludes, self._reserved), None):
            path = min(rival.paths, default="")
            if rival.leaving:
                if not await wait(rival.freed, last_answer):
                    raise Unavailable(f"the mesh has not confirmed that this session released {path!r}")
            elif rival.granted is not None and (rival.slots, rival.shared) != (wanted.slots, wanted.shared):
                raise Conflict(f"this session holds {path!r} as another kind of lease; release that first")
            elif deadline is None or not await wait(rival.freed, deadline):
                message = f"{path!r} is held or awaited by another thread or task of this session"
                raise Held(message, cast("wire.Error", given(code=Held.code, message=message, holder=rival.granted)))
        if len(self._reserved) >= wire.MAX_FENCES:
            raise Full(f"a session's beats can watch {wire.MAX_FENCES} leases; release some, or name several in one")
        self._reserved.append(wanted)

    async def _ask(self, request: Request, deadline: Moment | None) -> wire.Lease:
        async def once(wait_ms: int, give_up: Moment) -> wire.Lease:
            request.fields["wait_ms"] = wait_ms
            reply: wire.AgentLeaseAcquireReply = await self._session.call(request, give_up)
            return reply["lease"]

        if deadline is None:
            return await once(0, NEVER)

        async def in_line(wait_ms: int, give_up: Moment) -> wire.Lease | None:
            try:
                return await once(wait_ms, give_up)
            except Held:
                if deadline.passed():
                    raise
                return None

        granted = None
        while granted is None:  # Only a refusal ends the wait, since that names the holder.
            granted = await poll(in_line, deadline)
        return granted

    async def _withdraw(self, acquire: Request) -> None:
        """Undo an acquire whose outcome is unknown.

        Cancelling under its own id means that no copy of it can be granted later. If that is a conflict, the acquire
        came first, and repeating it tells the fence.
        """
        session = self._session
        fields = {name: acquire.fields[name] for name in ("request_id", "resources")}
        try:
            await session.call(session.request("agent.lease.cancel", {**fields, "wait_only": True}))
        except Conflict:
            granted = await self._ask(acquire, None)
            await session.call(session.request("agent.lease.release", {"fence": granted["fence"]}))

    def let_go(self, lease: Reservation) -> None:
        """Stop trusting a lease, and release it in the background."""
        if lease.leaving or lease.granted is None:
            return
        session = self._session
        session.trust.look()
        lease.lost.set(LeaseLost("the lease was released", "released"))
        session.trust.drop(lease.lost)
        session.fences.pop(lease.granted["fence"], None)
        request = session.request("agent.lease.release", {"fence": lease.granted["fence"]})

        async def release() -> None:
            try:
                await session.call(request)
            except (StaleFence, NotLive):
                lease.gone_before_release = True

        self._free_after(lease, release)

    async def release(self, lease: Reservation) -> None:
        """Let go, and wait a little for the mesh to confirm it, unless the mesh is known to be away."""
        self.let_go(lease)
        if self._session.trust.look() and not self._session.ended.is_set():
            with self._session.ended.listening(lambda: lease.freed.set(None)):
                await wait(lease.freed, Moment.after(LINGER))

    def _free_after(self, lease: Reservation, undo: Callable[[], Awaitable[None]]) -> None:
        async def undo_and_free() -> None:
            try:
                await insist(undo)
            finally:
                self._free(lease)

        lease.leaving = True
        self._session.spawn(undo_and_free())

    def _free(self, lease: Reservation) -> None:
        self._reserved.remove(lease)
        lease.freed.set(None)
