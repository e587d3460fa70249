"""The public classes for threads. Each method is its namesake of `muster.aio`, run with a caller that blocks."""

# The two sets of classes are halves of one thing.
# ruff: noqa: SLF001

import functools
import ssl
from collections.abc import Callable, Coroutine, Mapping, Sequence
from types import TracebackType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from muster import aio
from muster._api.attempt import AttemptView
from muster._api.event import EventView
from muster._api.lease import LeaseView
from muster._api.session import SessionView
from muster._callers import ThreadCaller, finish, require_function
from muster._calls import BlockingCalls
from muster._core.gateway import MAX_TIMEOUT

P = ParamSpec("P")
R = TypeVar("R")
W = TypeVar("W")


def _blocks_for(
    wrap: Callable[[R], W], method: Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]
) -> Callable[Concatenate[Any, P], W]:
    """Return a method that runs its namesake to the end, and wraps the result."""

    @functools.wraps(method)
    def run(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> W:  # noqa: ANN401 (It is any of this file's classes.)
        return wrap(finish(method(self._inner, *args, **kwargs)))

    return run


def _blocks(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]) -> Callable[Concatenate[Any, P], R]:
    return _blocks_for(lambda result: result, method)


class _Entered:
    _inner: aio.Client | aio.Session | aio.Lease | aio.Attempt

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        finish(self._inner.__aexit__(kind, error, traceback))


class Event(EventView):
    """Happens once and is never cleared. Any thread may ask it."""

    def __init__(self, inner: aio.Event) -> None:
        super().__init__(inner._latch)
        self._inner = inner

    wait = _blocks(aio.Event.wait)


class Lease(LeaseView, _Entered):
    """The use of resources until `lost` is set. Leaving its block releases it, and raises `LeaseLost` after a loss."""

    def __init__(self, inner: aio.Lease) -> None:
        super().__init__(inner._held, inner.info)
        self._inner = inner
        self.lost = Event(inner.lost)
        """Set once it can no longer be trusted, which includes its release."""

    put = _blocks(aio.Lease.put)
    release = _blocks(aio.Lease.release)


class Attempt(AttemptView, _Entered):
    """A session's turn at an item, until `lost` is set.

    Unless it has been ended already, leaving its block completes it, an exception fails it, and an interruption
    gives it back. Once it is over, the mesh refuses every write with `StaleFence` or `NotLive`.
    """

    def __init__(self, inner: aio.Attempt) -> None:
        super().__init__(inner._state)
        self._inner = inner
        self.lost = Event(inner.lost)
        """Set once it is over, or can no longer be trusted."""

    effect = _blocks(aio.Attempt.effect)
    add = _blocks(aio.Attempt.add)
    note = _blocks(aio.Attempt.note)
    spend = _blocks(aio.Attempt.spend)
    wait_for_children = _blocks(aio.Attempt.wait_for_children)
    wait = _blocks(aio.Attempt.wait)
    complete = _blocks(aio.Attempt.complete)
    fail = _blocks(aio.Attempt.fail)
    release = _blocks(aio.Attempt.release)


class Session(SessionView, BlockingCalls, _Entered):
    """A live session that beats by itself. Leaving its block closes it, with a non-zero code after a crash."""

    _inner: aio.Session

    def __init__(self, inner: aio.Session) -> None:
        super().__init__(inner._state)
        self._inner = inner
        self.ended = Event(inner.ended)
        """Set once it is closed, or the mesh has ended it. An outage does not end it."""
        self.retired = Event(inner.retired)
        """Set once it is asked to stop, which the next beat tells. Its leases are still good."""

    def work(self, queue: str, handler: Callable[[Attempt], str | None]) -> None:
        """Pass one item after another to the handler, through outages, until the session is retired or closed.

        What the handler returns completes the item, and an exception fails the attempt. Nothing can interrupt a
        thread, so a long handler must call `check` or watch `lost`. To stop early it must raise, as `check` does; the
        item of a lost attempt is then given back. If the mesh ends the session, this raises `NotLive`.
        """
        require_function("handler", handler, "attempt")
        finish(self._inner._work(queue, lambda attempt: handler(Attempt(attempt))))

    def _call(self, endpoint: str, request: Mapping[str, object], agent: str | None) -> object:
        return finish(self._inner._call(endpoint, request, agent))

    lease = _blocks_for(Lease, aio.Session.lease)
    take = _blocks_for(Attempt, aio.Session.take)
    add = _blocks(aio.Session.add)
    set_status = _blocks(aio.Session.set_status)
    send = _blocks(aio.Session.send)
    ask = _blocks(aio.Session.ask)
    receive = _blocks(aio.Session.receive)
    accept = _blocks(aio.Session.accept)
    reply = _blocks(aio.Session.reply)
    close_message = _blocks(aio.Session.close_message)
    close = _blocks(aio.Session.close)


class _ClientForThreads(aio.Client):
    _caller = ThreadCaller()


class Client(BlockingCalls, _Entered):
    """Talks to a mesh's HTTP gateway, from a thread of its own. Any number of threads may share it.

    `url` is one address or several, by default from MUSTER_URL, and `token` is by default MUSTER_TOKEN. For a private
    authority, give `ssl.create_default_context(cafile=...)` as `ssl_context`. A request is tried for `timeout`
    seconds, and then raises `Unavailable`.
    """

    _inner: aio.Client

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ssl_context: ssl.SSLContext | None = None,
        timeout: float = MAX_TIMEOUT,
    ) -> None:
        self._inner = _ClientForThreads(url, token=token, ssl_context=ssl_context, timeout=timeout)

    def _call(self, endpoint: str, request: Mapping[str, object], agent: str | None) -> object:
        return finish(self._inner._call(endpoint, request, agent))

    def __repr__(self) -> str:
        return repr(self._inner)

    open = _blocks_for(Session, aio.Client.open)
    add = _blocks(aio.Client.add)
    await_item = _blocks(aio.Client.await_item)
    send = _blocks(aio.Client.send)
    close = _blocks(aio.Client.close)
