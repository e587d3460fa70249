"""Waits that are longer than one request."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from muster._clock import NEVER, Moment
from muster._errors import TRANSIENT

T = TypeVar("T")

ROUND = 2.0
"""How long one request waits. Asking again keeps a place in line, and bounds what a failover can cost."""
MIN_ROUND = 0.05
"""Keeps a wait whose requests are answered early from spinning."""
LINGER = 5.0
"""How long past its end a wait may go on for the last answer, and how long a caller waits for a release."""


async def poll(ask: Callable[[int, Moment], Awaitable[T | None]], deadline: Moment = NEVER) -> T | None:
    """Ask round after round, and through outages, until there is something or the deadline has passed.

    `ask` gets the round's `wait_ms`, and when to stop trying. An outage that lasts to the end is raised.
    """
    while True:
        soonest = Moment.after(MIN_ROUND)
        try:
            found = await ask(math.ceil(min(ROUND, deadline.left()) * 1000), deadline.plus(LINGER))
        except TRANSIENT:
            if deadline.passed():
                raise
        else:
            if found is not None or deadline.passed():
                return found
        await asyncio.sleep(min(soonest.left(), deadline.left()))


async def insist(ask: Callable[[], Awaitable[T]]) -> T:
    """Ask until the mesh answers, however long that takes. It is for what does no harm if it is applied twice."""
    while True:
        try:
            return await ask()
        except TRANSIENT:
            await asyncio.sleep(MIN_ROUND)
