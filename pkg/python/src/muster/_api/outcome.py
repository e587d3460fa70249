"""Ends an attempt by how its handler ended."""

import asyncio
from contextlib import suppress
from traceback import TracebackException
from typing import Protocol

from muster._core.attempts import AttemptState
from muster._errors import TRANSIENT, AttemptLost, MusterError, NotLive, PermanentFailure, StaleFence

INTERRUPTED = "its worker was interrupted"


class _Attempt(Protocol):
    async def complete(self, result: str) -> object: ...
    async def fail(self, note: str, *, final: bool) -> object: ...
    async def release(self, note: str) -> None: ...


def causes(error: BaseException) -> list[BaseException]:
    """Return the exception, or all that are in it if it is a group, such as a `TaskGroup` raises."""
    if isinstance(error, BaseExceptionGroup):
        return [cause for member in error.exceptions for cause in causes(member)]
    return [error]


def _describe(error: BaseException) -> str:
    message = TracebackException.from_exception(error, limit=0)  # Its str stands in for one that raises.
    return f"{type(error).__name__}: {message}".removesuffix(": ")


def is_orderly_stop(error: BaseException) -> bool:
    """Report whether somebody asked the program to stop, as opposed to its failing."""
    if isinstance(error, SystemExit):
        return not error.code
    return isinstance(error, KeyboardInterrupt | asyncio.CancelledError | GeneratorExit)


async def settle(
    attempt: _Attempt, state: AttemptState, error: BaseException | None, result: str = ""
) -> BaseException | None:
    """Complete, fail or give back an attempt. Return what kept it from ending as its worker meant, if anything did."""
    try:
        if error is None:
            error = await _complete(attempt, state, result)
            if isinstance(error, TRANSIENT):
                return error  # The work did not fail.
        if error is not None and not is_orderly_stop(error) and not state.lost.is_set():
            note = "; ".join(map(_describe, causes(error)))
            final = any(isinstance(cause, PermanentFailure) for cause in causes(error))
            with suppress(MusterError):  # Then it is given back.
                await attempt.fail(note, final=final)
        return error
    finally:
        await attempt.release(INTERRUPTED)


async def _complete(attempt: _Attempt, state: AttemptState, result: str) -> MusterError | None:
    """Offer the result even after a lapse, since the mesh knows whether it still counts."""
    if state.ended_by_worker:
        return None
    if state.session.ended.is_set():
        return _loss(state)
    try:
        await attempt.complete(result)
    except (StaleFence, NotLive) as error:
        return _loss(state) or error
    except MusterError as error:
        return error
    return None


def _loss(state: AttemptState) -> AttemptLost | None:
    why = state.why_lost()
    return why and AttemptLost(str(state.lost.get()), why)
