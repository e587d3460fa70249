"""An attempt's life, from its grant until the mesh is known to have ended it."""

import asyncio
from collections.abc import Mapping

from muster import wire
from muster._clock import NEVER, Moment
from muster._core.session import SessionState
from muster._core.waiting import LINGER, insist, poll
from muster._errors import AttemptLost, MusterError, NotLive, StaleFence, Why
from muster._latch import Latch, raise_if_set, until, wait
from muster._link import Reply
from muster._text import cut

WATCH_AFTER = 0.2
"""Spares a quick attempt the request that would tell it of a cancellation."""


class AttemptState:
    """It has its session's turn until it is over."""

    def __init__(self, session: SessionState, taken: wire.AgentWorkTakeReply) -> None:
        self.session = session
        self.taken = taken
        self._void: Latch[MusterError] = Latch()
        """Set once it is lost for any cause but retirement, which alone lets no successor start."""
        self.lost: Latch[MusterError] = Latch(self.look)
        self.stop: Latch[MusterError] = Latch(self.look)
        """Set once its handler should be interrupted."""
        self.effects: dict[str, object] = {}
        """Those that are being taken, by key. Call `look` after removing one."""
        self.over: Latch[MusterError] = Latch()
        """Set once the mesh is known to have ended it."""
        self.ended_by_worker = False
        """Set once its worker has concluded it or let it go, even if it was lost before that."""
        self.deadline = NEVER
        if "timeout_ms" in taken["item"]:  # The mesh adds time to stop in, which is not for working.
            to_stop = min(taken["item"]["timeout_ms"] / 1000 / 10, session.trust.margin)
            self.deadline = Moment.after(taken.get("left_ms", 0) / 1000 - to_stop)
        self._concluding = asyncio.Lock()
        """Held by each request that may end the attempt, or that must arrive before its end."""

    def look(self) -> None:
        """Read the clocks, and bring `lost` and `stop` up to date. Any thread may call it.

        Retirement waits for an effect. If it cancelled one, the action could run on in a thread or a remote server
        while a successor read it back as absent.
        """
        self.session.trust.look()
        if self.deadline.passed():
            self._void.set(AttemptLost("the attempt ran out of time", "timed_out"))
        if void := self._void.get():
            self.lost.set(void)
            if not (isinstance(void, AttemptLost) and void.why == "released"):  # Its worker knows, and may go on.
                self.stop.set(void)
        elif order := self.session.retired.get():
            retired = AttemptLost(str(order), "retired")
            self.lost.set(retired)
            if not self.effects:
                self.stop.set(retired)

    def _lose(self, why: Why, message: str) -> None:
        self.look()
        self._void.set(AttemptLost(message, why))
        self.look()

    def why_lost(self) -> Why | None:
        """Any thread may call it."""
        cause = self.lost.get()
        return cause.why if isinstance(cause, AttemptLost) else None

    async def begin(self, deadline: Moment) -> None:
        await self.session.take_into_trust(self._void, AttemptLost, deadline)
        self.session.spawn(self._keep_time())
        self.session.spawn(self._watch())

    async def _keep_time(self) -> None:
        """Wake the worker when its time is up, its session is retired, or trust ends."""
        with self.session.retired.listening(self.look), self._void.listening(self.look):
            await wait(self._void, self.deadline)
            self.look()

    async def _watch(self) -> None:
        """Learn at once when the mesh ends the attempt."""

        async def ask(wait_ms: int, give_up: Moment) -> None:
            await self._send("agent.work.watch", {"wait_ms": wait_ms}, give_up)

        if await wait(self.over, Moment.after(WATCH_AFTER)):
            return
        try:
            async with until(self.over):
                await poll(ask)
        except MusterError as error:
            async with self._concluding:  # The news may be of our own conclusion, whose answer is still to come.
                self._finish("revoked", f"the attempt is over: {error}")

    async def _send(self, endpoint: str, fields: Mapping[str, object], give_up: Moment = NEVER) -> Reply:
        own = {"item": self.taken["item"]["id"], "fence": self.taken["attempt"]["fence"]}
        return await self.session.call(self.session.request(endpoint, {**own, **fields}), give_up)

    async def write(self, endpoint: str, fields: Mapping[str, object]) -> Reply:
        try:
            return await self._send(endpoint, fields)
        except (StaleFence, NotLive) as error:
            self._finish("revoked", f"the attempt is over: {error}")
            raise

    async def conclude(self, endpoint: str, fields: Mapping[str, object]) -> wire.Item:
        """Send a request that may end the attempt."""
        async with self._concluding:
            item: wire.Item = (await self.write(endpoint, fields))["item"]
            if item["state"] != "running":
                self.ended_by_worker = True
                self._finish("released", "the attempt was ended by its worker")
            return item

    async def spend(self, key: str, units: int) -> wire.AgentBudgetSpendReply:
        async with self._concluding:
            reply: wire.AgentBudgetSpendReply = await self.write("agent.budget.spend", {"key": key, "units": units})
            if reply.get("capped"):
                self._finish("capped", "the spend was counted, and has reached a cap or a hard budget")
                raise_if_set(self.over)
            return reply

    async def settle_effect(self, fields: Mapping[str, object]) -> None:
        async with self._concluding:
            await self.write("agent.effect.settle", fields)

    def let_go(self, note: str) -> None:
        """Stop trusting the attempt, and give its item back in the background."""
        if self.ended_by_worker or self.over.is_set():
            return
        self.ended_by_worker = True
        if self.why_lost() != "timed_out":  # That one is left for the mesh to end, as the failure that it is.
            self._lose("released", "the attempt was given back")
            self.session.spawn(self._give_back(cut(note, wire.MAX_NOTE_BYTES)))

    async def _give_back(self, note: str) -> None:
        try:
            async with self._concluding:
                await insist(lambda: self._send("agent.work.release", {"note": note}))
        finally:
            self._finish("released", "the attempt was given back")

    async def release(self, note: str) -> None:
        """Let go, and wait a little for the mesh to confirm it, unless the mesh is known to be away."""
        self.let_go(note)
        if self.session.trust.look():
            with self.session.ended.listening(lambda: self._finish("session_ended", "the session has ended")):
                await wait(self.over, Moment.after(LINGER))

    def _finish(self, why: Why, message: str) -> None:
        """Let the session take another item."""
        if self.over.is_set():
            return
        self._lose(why, message)
        self.over.set(AttemptLost(message, why))
        self.session.trust.drop(self._void)
        self.session.turn.release()
        if why == "revoked" and "stall_ms" in self.taken["attempt"]:  # The session may show as stalled by it.
            self.session.show_progress(self.taken["attempt"]["stall_ms"])
