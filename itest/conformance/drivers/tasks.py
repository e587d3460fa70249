"""The conformance driver of the Python SDK on asyncio, with a task for each command."""

import asyncio
import sys
from collections.abc import Awaitable, Callable

from common import NAME, STEP_SECONDS, read_back, say, word_for

import muster
from muster import aio

_Write = Callable[[], Awaitable[object]]


class _Driver:
    session: aio.Session

    def __init__(self) -> None:
        self.client = aio.Client()
        self.finished = False

    async def answer(self, command: str, *args: str) -> None:
        try:
            result = await self.obey(command, *args)
        except Exception as error:  # noqa: BLE001 (One that is not the SDK's ends the driver.)
            result = word_for(error)
        say("answered", command, result)

    async def obey(self, *words: str) -> str:
        match words:
            case "open", agent, interval_ms:
                self.session = await self.client.open(agent, interval=int(interval_ms) / 1000)
                return self.session.id
            case "hold", resource, way:
                await self.hold(resource, way)
            case "work", queue, way:
                await self.session.work(queue, lambda attempt: self.work(attempt, way))
            case ("finish",):
                self.finished = True
            case "add", title:
                return (await self.client.add(title))["id"]
            case "send", agent, text:
                return (await self.session.send(agent, text))["id"]
            case ("receive",):
                return (await self.session.receive())["id"]
            case "reply", message, text:
                await self.session.reply(message, text)
            case _:
                raise ValueError(words)
        return "ok"

    async def hold(self, resource: str, way: str) -> None:
        async with self.session.lease(resource, wait=None) as lease:
            say("started", "lease", lease.fence)
            await lease.put(resource, NAME)
            await self.keep("lease", lease, way, lambda: lease.put(resource, NAME))

    async def work(self, attempt: aio.Attempt, way: str) -> None:
        async def act(key: str, *, keep: bool) -> str:
            say("acted", key)
            if keep:
                await self.keep("attempt", attempt, way, lambda: attempt.note(NAME))
            return key

        say("started", "attempt", attempt.fence)
        first, second = (f"{attempt.item['title']}-{n}" for n in (1, 2))
        await attempt.effect(first, lambda: act(first, keep=False), check=lambda: read_back(first))
        await attempt.effect(second, lambda: act(second, keep=True), check=lambda: read_back(second))

    async def keep(self, kind: str, held: aio.Lease | aio.Attempt, way: str, write: _Write) -> None:
        try:
            if way == "listen":  # Only its cancellation tells the handler of an attempt.
                await (held.lost.wait() if kind == "lease" else asyncio.Event().wait())
            while True:
                say("looking", kind, held.fence)
                held.check()
                say("stepped", kind, held.fence)
                if self.finished:
                    break
                await asyncio.sleep(STEP_SECONDS)
        except (muster.Lost, asyncio.CancelledError):
            say("stopped", kind, held.fence, word_for(held.lost.cause))
            # The cancellation may come after a look has told of the loss.
            await asyncio.shield(_write_late(kind, held.fence, write))
            raise
        say("stopped", kind, held.fence, "finished")


async def _write_late(kind: str, fence: int, write: _Write) -> None:
    try:
        await write()
    except muster.MusterError as error:
        say("wrote", kind, fence, word_for(error))
    else:
        say("wrote", kind, fence, "ok")


async def _main() -> None:
    driver = _Driver()
    say("answered", "start", "ok")
    async with asyncio.TaskGroup() as commands:
        while line := await asyncio.to_thread(sys.stdin.readline):
            _ = commands.create_task(driver.answer(*line.split()))
        sys.exit()


asyncio.run(_main())
