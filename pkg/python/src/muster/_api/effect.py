"""Takes an outside action at most once."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import suppress

from muster import wire
from muster._callers import require_function
from muster._core.attempts import AttemptState
from muster._errors import Conflict, MusterError, NotStarted
from muster._latch import raise_if_set
from muster._text import cut, given


class Effect:
    """One try at one effect. A second under the same key must not run meanwhile."""

    def __init__(self, attempt: AttemptState, key: str, intent: str) -> None:
        self._attempt = attempt
        self._engine = attempt.session.engine
        self._key = key
        self._intent = intent

    async def take(self, perform: Callable[[], object], check: Callable[[], object] | None) -> str:
        """Return the receipt, once the effect is committed."""
        require_function("perform", perform)
        if check is not None:
            require_function("check", check)
        try:
            effect = await self._begin()
        except Conflict as refusal:
            if check is None or not self._is_own_unknown(refusal.effect):
                raise
            receipt = await self._read_back(check)
            if receipt is not None:
                return await self._settle("committed", receipt)
            await self._settle("absent")
            effect = await self._begin()
        if effect["state"] == "committed":
            return effect.get("receipt", "")
        return await self._perform(perform)

    def _is_own_unknown(self, effect: wire.Effect | None) -> bool:
        own = (self._key, self._intent, "unknown")
        return effect is not None and (effect["key"], effect.get("intent", ""), effect["state"]) == own

    async def _read_back(self, check: Callable[[], object]) -> str | None:
        match await self._engine.caller.invoke(check):
            case None | False:
                return None
            case True:
                return ""
            case str(receipt):
                return receipt
            case other:  # An empty list may mean "not found", and a guess either way could be wrong.
                raise TypeError(f"check must return the receipt as a str, or None, not {type(other).__name__}")

    async def _perform(self, perform: Callable[[], object]) -> str:
        state: wire.EffectState = "absent"
        try:
            raise_if_set(self._attempt.lost)  # The leave to act may have been slow to come.
            state = "unknown"
            receipt = _receipt(await self._engine.caller.invoke(perform))
        except BaseException as error:
            with suppress(MusterError):  # It stays open, and so becomes unknown when the attempt ends.
                await self._settle("absent" if isinstance(error, NotStarted) else state)
            raise
        return await self._settle("committed", receipt)

    async def _begin(self) -> wire.Effect:
        fields = given(key=self._key, intent=self._intent or None)
        reply: wire.AgentEffectBeginReply = await self._engine.run(self._attempt.write("agent.effect.begin", fields))
        return reply["effect"]

    async def _settle(self, state: wire.EffectState, receipt: str = "") -> str:
        """Record the outcome. That outlasts an interruption, and cuts a long receipt, since it has happened."""
        receipt = cut(receipt, wire.MAX_RECEIPT_BYTES)
        fields = given(key=self._key, state=state, receipt=receipt or None)
        await self._engine.run(self._attempt.settle_effect(fields), lasting=True)
        return receipt


def _receipt(result: object) -> str:
    """Take any result for a receipt, since the action has happened, unless it says that the action is yet to."""
    if isinstance(result, Awaitable | Future | Generator | AsyncGenerator):
        raise TypeError(f"perform returned a {type(result).__name__}; it must wait for the action, and then return")
    return "" if result is None else str(result)
