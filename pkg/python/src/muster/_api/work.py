"""Runs a handler on one attempt."""

from collections.abc import Callable

from muster._api.attempt import Attempt
from muster._api.outcome import settle
from muster._callers import NotAwaited
from muster._core.attempts import AttemptState
from muster._engine import log
from muster._errors import AttemptLost


async def handle(state: AttemptState, handler: Callable[[Attempt], object]) -> None:
    """Run the handler and end the attempt. Only what must stop the worker is raised."""
    attempt = Attempt(state)
    try:
        result = await _run(state, lambda: handler(attempt))
    except NotAwaited:  # Every item would meet the same, so fail none.
        await attempt.release("its worker is broken")
        raise
    except Exception as error:  # noqa: BLE001 (Whatever it is, it is the item's failure and not the worker's.)
        _report(attempt, await settle(attempt, state, error))
    except BaseException as error:
        await settle(attempt, state, error)
        raise
    else:
        _report(attempt, await settle(attempt, state, None, result))


async def _run(state: AttemptState, handler: Callable[[], object]) -> str:
    result = await state.session.engine.caller.invoke(handler, state.stop)
    if state.ended_by_worker:
        return ""
    if not isinstance(result, str | None):
        raise TypeError(f"a handler must return its result as a str, or None, not {type(result).__name__}")
    return result or ""


def _report(attempt: Attempt, error: BaseException | None) -> None:
    if isinstance(error, AttemptLost):
        log.warning("stopped working on item %s: %s", attempt.item["id"], error)
    elif error is not None:
        log.error("the attempt at item %s did not succeed", attempt.item["id"], exc_info=error)
