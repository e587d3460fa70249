"""A lease, as its holder sees it."""

from types import TracebackType
from typing import Self

from muster import wire
from muster._api.event import Event
from muster._core.leases import Leases, Reservation
from muster._core.session import SessionState
from muster._errors import LeaseLost, StaleFence
from muster._latch import raise_if_set
from muster._text import given


class LeaseView:
    """What a lease shows without waiting."""

    def __init__(self, held: Reservation, info: wire.Lease) -> None:
        self._held = held
        self.info = info
        """The lease as it was granted."""
        self.fence = info["fence"]
        """Above every earlier holder's. Pass it to what the lease protects, which can then refuse a paused holder."""
        self.slot = info.get("slot")
        """Which of its resource's slots it holds, from 0, if it is of that kind."""

    def check(self) -> None:
        """Raise `LeaseLost` unless the lease can be trusted now. Call it before each step that it protects."""
        raise_if_set(self._held.lost)

    def __repr__(self) -> str:
        return f"<muster lease {self.fence} on {self.info['resources']}>"


class Lease(LeaseView):
    """The use of resources until `lost` is set. Leaving its block releases it, and raises `LeaseLost` after a loss."""

    def __init__(self, session: SessionState, leases: Leases, held: Reservation, info: wire.Lease) -> None:
        super().__init__(held, info)
        self._session = session
        self._leases = leases
        self.lost = Event(held.lost, session.engine.caller)
        """Set once it can no longer be trusted, which includes its release."""

    async def put(self, resource: str, value: object, *, if_version: int | None = None) -> wire.Record:
        """Write a JSON value for later holders. Once the lease is gone the mesh refuses, whatever we believe.

        With `if_version` it raises `Conflict` unless the record is at that version. One never written is at 0.
        """
        session = self._session
        fields = {**given(fence=self.fence, resource=resource, if_version=if_version), "value": value}
        try:
            reply: wire.AgentRecordPutReply = await session.engine.run(
                session.call(session.request("agent.record.put", fields))
            )
        except StaleFence:
            session.beat_now()  # It tells whether the lease is gone, or only does not cover that resource.
            raise
        return reply["record"]

    async def release(self) -> None:
        """Free it, once the work that it protects has stopped. Call it after a loss too.

        If the mesh is away, the release goes on in the background.
        """
        await self._session.engine.run_unless_closed(self._leases.release(self._held))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self.release()
        if error is not None:
            return
        cause = self.lost.cause
        if isinstance(cause, LeaseLost) and cause.why != "released":
            raise cause
        if self._held.gone_before_release:
            raise LeaseLost("the mesh had ended the lease before it was released", "revoked")
