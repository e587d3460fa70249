"""An attempt, as its worker sees it."""

from collections.abc import Awaitable, Callable, Sequence
from types import TracebackType
from typing import Self, Unpack

from muster import wire
from muster._api.effect import Effect
from muster._api.event import Event
from muster._api.fields import item_fields
from muster._api.outcome import settle
from muster._clock import NEVER, millis
from muster._core.attempts import AttemptState
from muster._errors import Conflict
from muster._latch import raise_if_set
from muster._text import cut, given


class AttemptView:
    """What an attempt shows without waiting."""

    def __init__(self, state: AttemptState) -> None:
        self._state = state
        self.info = state.taken
        """All that came with it, such as the item's earlier effects and its lease."""
        self.item = state.taken["item"]
        """The item, as it was when it was taken."""
        self.fence = state.taken["attempt"]["fence"]
        """Above every earlier attempt's. Pass it to whatever can refuse an older one."""
        self.inputs = state.taken.get("inputs", [])
        """Each of the item's prerequisites and then each of its children, with their results."""
        self.handoff = state.taken.get("handoff")
        """What earlier attempts noted, if any did."""

    def check(self) -> None:
        """Raise `AttemptLost` unless the attempt can be trusted now. Call it between the steps of long work."""
        raise_if_set(self._state.lost)

    def time_left(self) -> float | None:
        """Return the seconds until the item's time limit, or None if it has none."""
        return None if self._state.deadline is NEVER else self._state.deadline.left()

    def progress(self) -> None:
        """Say that the work is getting on, so that it is not taken for stalled. It is cheap, and rides on a beat."""
        session = self._state.session
        limits = (session.info.get("stall_ms"), self.info["attempt"].get("stall_ms"))
        session.show_progress(min(filter(None, limits), default=None))

    def __repr__(self) -> str:
        return f"<muster attempt {self.fence} at item {self.item['id']}>"


class Attempt(AttemptView):
    """A session's turn at an item, until `lost` is set.

    Unless it has been ended already, leaving its block completes it, an exception fails it, and an interruption
    gives it back. Once it is over, the mesh refuses every write with `StaleFence` or `NotLive`.
    """

    def __init__(self, state: AttemptState) -> None:
        super().__init__(state)
        self._engine = state.session.engine
        self.lost = Event(state.lost, self._engine.caller)
        """Set once it is over, or can no longer be trusted."""

    async def effect(
        self,
        key: str,
        perform: Callable[[], Awaitable[str | None] | str | None],
        *,
        check: Callable[[], Awaitable[str | None] | str | None] | None = None,
        intent: str = "",
    ) -> str:
        """Take an outside action at most once among all attempts at the item, and return its receipt.

        `perform` takes it, and returns the receipt. If that raises anything but `NotStarted`, or the worker dies,
        nobody knows whether it happened. The next try then calls `check`, which returns the receipt if it did and
        None if it did not, and must raise rather than guess. With no `check`, that try raises `Conflict`, and the
        effect is left to a person. `key` and `intent` must be the same in every attempt.
        """
        effect = Effect(self._state, key, intent)
        under_way = self._state.effects
        if under_way.setdefault(key, effect) is not effect:  # Two that both read it back as absent would both act.
            raise Conflict(f"effect {key!r} is being taken by another thread or task of this attempt")
        try:
            return await effect.take(perform, check)
        finally:
            del under_way[key]
            self._state.look()

    async def add(self, title: str, **options: Unpack[wire.ItemOptions]) -> wire.Item:
        """Add a child of the item. Give it a `key`, so that a later attempt does not add it again."""
        self.check()  # The request has no fence, so the mesh may not know to refuse it.
        session = self._state.session
        request = session.request("agent.work.add", {"parent": self.item["id"], **item_fields(title, options)})
        reply: wire.AgentWorkAddReply = await self._engine.run(session.call(request))
        return reply["item"]

    async def note(
        self,
        progress: str | None = None,
        *,
        next: str | None = None,  # noqa: A002 (It is the field's name.)
        evidence: str | Sequence[str] = (),
        revision: str | None = None,
    ) -> wire.Handoff:
        """Record progress, the next step and evidence, for whoever comes next. What is not given stays as it was."""
        pieces = [evidence] if isinstance(evidence, str) else list(evidence)
        fields = given(progress=progress, next=next, evidence=pieces or None, revision=revision)
        reply: wire.AgentWorkNoteReply = await self._engine.run(self._state.write("agent.work.note", fields))
        return reply["handoff"]

    async def spend(self, key: str, units: int) -> wire.AgentBudgetSpendReply:
        """Count units against the item and its agent, once for each key among all attempts at the item.

        The spend that reaches a cap or a hard budget is counted, ends the attempt, and raises `AttemptLost`.
        """
        return await self._engine.run(self._state.spend(key, units), lasting=True)

    async def wait_for_children(self) -> wire.Item:
        """End the attempt. The item is taken again, with `inputs`, once its children are done or one leaves it stuck.

        Like every `wait`, it returns at once: the item waits, and the worker is free. Return from the handler next.
        """
        return await self._conclude("agent.work.wait", children=True)

    async def wait(
        self,
        *,
        delay: float | None = None,
        gate: str | None = None,
        monitor: wire.GivenMonitorSpec | None = None,
        effect: bool = False,
    ) -> wire.Item:
        """End the attempt, and have the item wait with no worker for one of these.

        They are some seconds, an operator's answer to a question, a change outside, and an operator's word on an
        unknown effect. If that is already so, the item that is returned is still `running`, and the attempt goes on.
        """
        delay_ms = millis("delay", delay)
        return await self._conclude(
            "agent.work.wait", delay_ms=delay_ms, gate=gate, monitor=monitor, effect=effect or None
        )

    async def complete(self, result: str = "", *, revision: str | None = None) -> wire.Item:
        """Make the item done, or put it up for review. While a child is unfinished, it waits for that instead.

        While an effect is open or unknown it raises `Conflict`, and the attempt goes on.
        """
        return await self._conclude("agent.work.complete", result=result, revision=revision)

    async def fail(self, note: str, *, final: bool = False) -> wire.Item:
        """End the attempt as a failure. Unless that is `final`, the item is tried again up to its limit."""
        return await self._conclude("agent.work.fail", note=cut(note, wire.MAX_NOTE_BYTES), final=final or None)

    async def release(self, note: str = "") -> None:
        """Give the item back as no failure, once the work on it has stopped. It does nothing if the attempt is over."""
        await self._engine.run_unless_closed(self._state.release(note))

    async def _conclude(self, endpoint: str, **fields: object) -> wire.Item:
        return await self._engine.run(self._state.conclude(endpoint, given(**fields)), lasting=True)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        unfinished = await settle(self, self._state, error)
        if error is None and unfinished is not None:
            raise unfinished
