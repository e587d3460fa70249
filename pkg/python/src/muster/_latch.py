"""A value that is set once, and the ways to wait for one from a thread or from any event loop."""

import asyncio
import copy
import queue
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Generic, TypeVar

from muster._clock import NEVER, TICK, Moment
from muster._errors import MusterError

T = TypeVar("T")


class Latch(Generic[T]):
    """Keeps the first value that it is given. `look` is called before each reading, and may set it.

    It takes no lock, so any thread, a signal handler and a forked child may all use it.
    """

    def __init__(self, look: Callable[[], object] = lambda: None) -> None:
        self._look = look
        self._values: dict[None, T] = {}
        self._listeners: dict[object, Callable[[], object]] = {}

    def set(self, value: T) -> None:
        if self._values:
            return
        self._values.setdefault(None, value)  # Of two threads that get here, one wins.
        for listener in self._listeners.copy().values():
            listener()

    def is_set(self) -> bool:
        if not self._values:
            self._look()
        return bool(self._values)

    def get(self) -> T | None:
        return self._values[None] if self.is_set() else None

    @contextmanager
    def listening(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call the listener once it is set: on any thread, perhaps twice, and perhaps just after the block."""
        key = object()
        self._listeners[key] = listener
        try:
            if self.is_set():
                listener()
            yield
        finally:
            del self._listeners[key]


def raise_if_set(*endings: Latch[MusterError]) -> None:
    """Raise the first cause that there is. Each raise gets a copy, since a traceback belongs to one thread."""
    for ending in endings:
        cause = ending.get()
        if cause is not None:
            raise copy.copy(cause) from None


def on_this_loop(callback: Callable[[], object]) -> Callable[[], None]:
    """Return a listener that has the running loop call the callback."""
    loop = asyncio.get_running_loop()

    def listener() -> None:
        with suppress(RuntimeError):  # The loop has closed, so nobody waits there.
            loop.call_soon_threadsafe(callback)

    return listener


def block(latch: Latch[T], deadline: Moment = NEVER) -> bool:
    """Block this thread until the latch is set or the deadline passes, and report whether it is set."""
    woken: queue.SimpleQueue[None] = queue.SimpleQueue()  # Unlike an Event, it is safe in a signal handler.
    with latch.listening(lambda: woken.put(None)):
        while not latch.is_set() and not deadline.passed():
            with suppress(queue.Empty):
                woken.get(timeout=min(TICK, deadline.left()))
    return latch.is_set()


async def wait(latch: Latch[T], deadline: Moment = NEVER) -> bool:
    """Do as `block` does, but for a task."""
    woken = asyncio.get_running_loop().create_future()
    with latch.listening(on_this_loop(woken.cancel)):
        while not latch.is_set() and not deadline.passed():
            # Before Python 3.11.3, asyncio.timeout fails in a task that is cleaning up after a cancellation.
            await asyncio.wait([woken], timeout=min(TICK, deadline.left()))
    return latch.is_set()


@asynccontextmanager
async def until(*endings: Latch[MusterError]) -> AsyncIterator[None]:
    """Cancel the block once one of the endings is set, and raise its cause."""
    raise_if_set(*endings)
    scope = asyncio.timeout(None)
    inside = True

    def interrupt() -> None:
        if inside and not scope.expired():
            scope.reschedule(0)

    try:
        async with scope:
            with ExitStack() as listeners:
                for ending in endings:
                    listeners.enter_context(ending.listening(on_this_loop(interrupt)))
                yield
    except TimeoutError:
        if scope.expired():
            raise_if_set(*endings)
        raise
    finally:
        inside = False
