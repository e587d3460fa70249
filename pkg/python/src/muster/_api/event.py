"""The news that something has ended."""

import copy

from muster._callers import Caller
from muster._clock import end_of_wait
from muster._errors import MusterError
from muster._latch import Latch


class EventView:
    """What an event shows without waiting."""

    def __init__(self, latch: Latch[MusterError]) -> None:
        self._latch = latch

    def is_set(self) -> bool:
        """Report whether it has happened. This reads the clocks, so it is right even just after a pause."""
        return self._latch.is_set()

    def __bool__(self) -> bool:
        return self.is_set()

    @property
    def cause(self) -> MusterError | None:
        """Why it happened, or None until it has."""
        return copy.copy(self._latch.get())


class Event(EventView):
    """Happens once and is never cleared. Any thread or loop may ask it."""

    def __init__(self, latch: Latch[MusterError], caller: Caller) -> None:
        super().__init__(latch)
        self._caller = caller

    async def wait(self, timeout: float | None = None) -> bool:  # noqa: ASYNC109 (As in threading.Event.)
        """Wait until it happens, for at most that many seconds, and report whether it has."""
        return await self._caller.wait(self._latch, end_of_wait(None if timeout is None else max(timeout, 0)))
