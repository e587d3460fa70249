"""Lets one method serve both `await` and `async with`."""

import functools
from collections.abc import Callable, Coroutine, Generator
from types import TracebackType
from typing import Any, Generic, ParamSpec, Protocol, TypeVar


class _Exitable(Protocol):
    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None: ...


P = ParamSpec("P")
T = TypeVar("T", bound=_Exitable)


class Entering(Coroutine[Any, Any, T], Generic[T]):
    """A coroutine whose result can also be had with `async with`."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._coroutine = coroutine

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: object) -> object:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> object:  # noqa: ANN401 (It only passes them on.)
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    async def __aenter__(self) -> T:
        self._entered = await self._coroutine
        return self._entered

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._entered.__aexit__(kind, error, traceback)


def entering(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Entering[T]]:
    @functools.wraps(method)
    def start(*args: P.args, **kwargs: P.kwargs) -> Entering[T]:
        return Entering(method(*args, **kwargs))

    return start
