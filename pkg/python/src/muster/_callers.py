"""The two kinds of caller: a task and a thread.

The SDK's public methods are written once, as coroutines that wait only through a `Caller`. A thread's caller blocks
where a task's would suspend, so `finish` can run the same coroutines with no event loop.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeVar, cast

from muster._clock import NEVER, Moment
from muster._errors import MusterError, NotStarted
from muster._latch import Latch, block, raise_if_set, until, wait

T = TypeVar("T")


class Caller(Protocol):
    async def wait(self, latch: Latch[T], deadline: Moment = NEVER) -> bool:
        """Wait until the latch is set or the deadline passes, and report whether it is set."""

    async def invoke(self, function: Callable[[], object], *stops: Latch[MusterError]) -> object:
        """Run a function of the user's. Where that is possible, a stop interrupts it and raises its cause."""


class TaskCaller:
    async def wait(self, latch: Latch[T], deadline: Moment = NEVER) -> bool:
        return await wait(latch, deadline)

    async def invoke(self, function: Callable[[], object], *stops: Latch[MusterError]) -> object:
        try:
            async with until(*stops):
                result = function()
                return await cast("Awaitable[object]", result) if inspect.isawaitable(result) else result
        except asyncio.CancelledError as error:
            task = asyncio.current_task()
            if task is None or task.cancelling():
                raise
            raise RuntimeError("it awaited something that was cancelled") from error  # Nobody asked us to stop.


class NotAwaited(NotStarted, TypeError):
    """An async function was given to the blocking API, or a plain handler to the async one."""


def require_function(name: str, function: object, *parameters: str) -> None:
    """Refuse what cannot be called with those parameters, before an item or an effect is made to pay for it."""
    if not callable(function):
        raise TypeError(f"{name} must be a function, not {type(function).__name__}; pass it without calling it")
    try:
        inspect.signature(function, follow_wrapped=False).bind(*parameters)
    except ValueError:
        return  # Some built-ins have no signature.
    except TypeError as error:
        raise TypeError(f"{name} must be a function to call as {name}({', '.join(parameters)}): {error}") from None


class ThreadCaller:
    async def wait(self, latch: Latch[T], deadline: Moment = NEVER) -> bool:
        return block(latch, deadline)

    async def invoke(self, function: Callable[[], object], *stops: Latch[MusterError]) -> object:
        raise_if_set(*stops)
        result = function()
        if inspect.iscoroutine(result):
            result.close()
            raise NotAwaited("an async function needs muster.aio.Client, and was not run")
        return result


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run, on this thread, a coroutine that waits only through a `ThreadCaller`."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast("T", finished.value)
    coroutine.close()
    raise AssertionError("a blocking call awaited an event loop")
