"""Waiting for an item, so that none stays with a worker that has stopped waiting."""

import asyncio
import math
from contextlib import suppress

from muster import wire
from muster._clock import NEVER, Moment
from muster._core.attempts import AttemptState
from muster._core.gateway import Request
from muster._core.session import SessionState
from muster._core.waiting import LINGER, insist, poll
from muster._errors import MusterError, StaleFence
from muster._latch import until

STOPPED_WAITING = "its worker had stopped waiting"


async def take(session: SessionState, queue: str, deadline: Moment) -> AttemptState:
    """Return an attempt that is trusted, or raise TimeoutError at the deadline."""
    async with until(session.ended, session.retired):
        await _await_turn(session, deadline)
        attempt = AttemptState(session, await _ask(session, queue, deadline))
        try:
            await attempt.begin(deadline.plus(LINGER))
        except BaseException:
            attempt.let_go("its worker could not start")
            raise
        return attempt


async def _await_turn(session: SessionState, deadline: Moment) -> None:
    left = deadline.left()
    try:
        async with asyncio.timeout(None if math.isinf(left) else left):
            await session.turn.acquire()
    except TimeoutError:
        raise TimeoutError("the session's last attempt or take is not over; open a session for each worker") from None


async def _ask(session: SessionState, queue: str, deadline: Moment) -> wire.AgentWorkTakeReply:
    """Return a grant. If there is none, free the session's turn once none can come."""
    doubtful: Request | None = None
    idle = ""

    async def once(wait_ms: int, give_up: Moment) -> wire.AgentWorkTakeReply | None:
        nonlocal doubtful, idle
        request = session.request("agent.work.take", {"queue": queue, "wait_ms": wait_ms})
        try:
            reply: wire.AgentWorkTakeReply = await session.call(request, give_up)
        except StaleFence:  # A lost copy was granted an attempt, which has ended since.
            return None
        finally:
            doubtful = request if request.astray else doubtful
        if "attempt" in reply:
            return reply
        if "idle" in reply:
            idle = f": {reply['idle']['why']}"
        return None

    taken = None
    try:
        taken = await poll(once, deadline)
    finally:
        if taken is None and doubtful is None:
            session.turn.release()
        elif taken is None and doubtful is not None:
            session.spawn(_withdraw(session, doubtful))
    if taken is None:
        raise TimeoutError(f"no item of queue {queue!r} came in time{idle}")
    return taken


async def _withdraw(session: SessionState, request: Request) -> None:
    """Repeat a take with no wait. That tells what it was granted, or uses up its id so that no copy can be."""
    request.fields["wait_ms"] = 0
    with suppress(MusterError):  # A refusal grants nothing.
        reply: wire.AgentWorkTakeReply = await insist(lambda: session.call(request))
        if "attempt" in reply:
            attempt = AttemptState(session, reply)
            attempt.deadline = NEVER  # Nobody has worked on it, so it has not failed.
            attempt.let_go(STOPPED_WAITING)
            return
    session.turn.release()
