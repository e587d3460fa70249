"""The thread on which a client does all of its talking, so that nothing which its user does can hold up a beat."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar

from muster._callers import Caller
from muster._errors import Closed, MusterError
from muster._latch import Latch, wait

T = TypeVar("T")

log = logging.getLogger("muster")


class _Loop(asyncio.SelectorEventLoop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:  # noqa: ANN401 (As in the base class.)
        """Look a name up on a daemon thread.

        An executor would keep the process alive for a slow resolver, and takes no work once the main thread has ended.
        """
        found: Future[object] = Future()
        found.set_running_or_notify_cancel()

        def look_up() -> None:
            try:
                found.set_result(socket.getaddrinfo(host, port, **options))
            except OSError as error:
                found.set_exception(error)

        threading.Thread(target=look_up, name="muster-resolver", daemon=True).start()
        return await asyncio.wrap_future(found)


class _Job(Generic[T]):
    """Work that a caller has handed to the engine's thread."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self._work = work
        self._task: asyncio.Task[T] | None = None
        self.done: Latch[None] = Latch()

    def start(self, spawn: Callable[[Coroutine[Any, Any, T]], asyncio.Task[T]]) -> None:
        self._task = spawn(self._work)
        self._task.add_done_callback(lambda _: self.done.set(None))

    def abandon(self, undo: Callable[[T], object], *, cancel: bool) -> None:
        def clean_up(task: asyncio.Task[T]) -> None:
            if not task.cancelled() and task.exception() is None:
                undo(task.result())

        if self._task is None:
            self._work.close()
            return
        self._task.add_done_callback(clean_up)
        if cancel:
            self._task.cancel()

    def result(self) -> T:
        if self._task is None:
            self._work.close()
        elif self._task.done() and not self._task.cancelled():
            return self._task.result()
        raise Closed("the client is closed")


class Engine:
    """An event loop on a daemon thread. `spawn` is for that thread, and the rest is for any."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._pid = os.getpid()
        self._loop = _Loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopping: Latch[None] = Latch()
        self._stopped: Latch[None] = Latch()
        threading.Thread(target=self._serve, name="muster", daemon=True).start()

    def _serve(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:  # Leaving it cancels every task.
                runner.run(wait(self._stopping))
        finally:
            self._stopped.set(None)

    @property
    def forked(self) -> bool:
        """Whether this process is a fork of the one that has the thread."""
        return os.getpid() != self._pid

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._loop.create_task(work)
        self._tasks.add(task)  # The loop keeps only weak references.
        task.add_done_callback(self._tasks.discard)
        return task

    def soon(self, callback: Callable[[], object]) -> None:
        if not self.forked:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(callback)

    async def run(
        self,
        work: Coroutine[Any, Any, T],
        *,
        lasting: bool = False,
        undo: Callable[[T], object] = lambda _: None,
    ) -> T:
        """Run work on the engine's thread, and wait for it as the caller does.

        If the caller is interrupted the work is cancelled, unless it is `lasting`. Any result that it still has is
        then passed to `undo`, on the engine's thread.
        """
        if self.forked:
            work.close()
            raise Closed("this client belongs to the process that made it; make another after a fork")
        job = _Job(work)

        def start() -> None:
            if not self._stopping.is_set():
                job.start(self.spawn)

        try:
            self.soon(start)
            with self._stopped.listening(lambda: job.done.set(None)):
                await self.caller.wait(job.done)
        except BaseException:
            self.soon(lambda: job.abandon(undo, cancel=not lasting))
            raise
        return job.result()

    async def run_unless_closed(self, work: Coroutine[Any, Any, object]) -> None:
        """Run lasting work that has no point once the client is closed, or in a fork."""
        with suppress(Closed):
            await self.run(work, lasting=True)

    def stop(self) -> None:
        """Have the thread cancel whatever still runs on it, and end."""
        self._stopping.set(None)

    async def join(self) -> None:
        await self.caller.wait(self._stopped)


def log_failure(task: asyncio.Task[Any]) -> None:
    """Report how a task that nobody awaits has failed."""
    error = None if task.cancelled() else task.exception()
    if isinstance(error, MusterError):
        log.debug("background work ended: %s", error)
    elif error is not None:
        log.error("background work failed", exc_info=error)
