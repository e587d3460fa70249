import asyncio
import random
import threading
import time
import unittest
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import muster
from muster import aio
from muster._clock import TICK
from tests.mesh import PATIENCE, MeshTest, eventually
from tests.proxy import Exchange, in_turn


async def soon(condition: Callable[[], object]) -> None:
    await asyncio.to_thread(eventually, condition)


async def cancel(*tasks: asyncio.Task[object]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks, timeout=PATIENCE)
    if not all(task.cancelled() for task in tasks):
        raise AssertionError(f"not all were cancelled: {tasks}")


class Asyncio(MeshTest, unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        asyncio.get_running_loop().slow_callback_duration = PATIENCE  # These tests block it on purpose.
        self.aio = await self.enterAsyncContext(aio.Client(self.proxy.url, token=""))
        self.session = await self.aio.open(self.name)

    async def test_lease_outlasts_a_loop_that_is_blocked_past_the_grace(self) -> None:
        async with self.aio.open(self.name, interval=0.5) as session, session.lease(self.name) as lease:
            time.sleep(session.info["grace_ms"] / 1000 + 0.5)  # noqa: ASYNC251 (That is the test.)
            self.assertEqual((await lease.put(self.name, 1))["version"], 1)

    async def test_loss_wakes_a_task_and_leaving_raises(self) -> None:
        with self.assertRaises(muster.LeaseLost):
            async with self.session.lease(self.name) as lease:
                self.assertFalse(await lease.lost.wait(0.01))
                await self.aio.call("admin.lease.revoke", {"fence": lease.fence})
                self.assertTrue(await lease.lost.wait(PATIENCE))

    async def test_task_that_was_cancelled_still_waits_for_its_sign_out(self) -> None:
        async def live() -> None:
            async with self.aio.open(self.name):
                opened.set()
                await asyncio.Event().wait()

        opened = asyncio.Event()
        self.proxy.always("/close", in_turn(lambda _: time.sleep(TICK + 0.2), Exchange.pass_on))
        living = asyncio.create_task(live())
        await asyncio.wait_for(opened.wait(), PATIENCE)
        await cancel(living)
        self.assertEqual(self.last_session().get("reason"), "signed_out")

    async def test_cancelled_wait_for_a_lease_is_withdrawn(self) -> None:
        held = self.rival().lease(self.name)
        waiting = asyncio.create_task(self.session.lease(self.name, wait=None))
        await soon(lambda: self.proxy.saw("/acquire"))
        await cancel(waiting)
        (withdrawal,) = await asyncio.to_thread(eventually, lambda: self.proxy.saw("/cancel"))
        self.assertEqual(withdrawal.fields["request_id"], self.proxy.saw("/acquire")[0].fields["request_id"])
        held.release()
        self.rival().lease(self.name, wait=PATIENCE)

    async def test_grant_that_comes_as_its_task_is_cancelled_is_given_back(self) -> None:
        item = self.add()
        suspended = threading.Event()  # A task that is answered sooner would finish in its first step.
        self.proxy.always("", in_turn(lambda _: suspended.wait(PATIENCE), Exchange.pass_on))
        waits = [asyncio.create_task(self.session.lease(self.name)), asyncio.create_task(self.session.take(self.name))]
        await asyncio.sleep(0)
        suspended.set()
        eventually(lambda: self.holders() and self.proxy.saw("/watch"))  # The loop is blocked, so neither task knows.
        await cancel(*waits)
        await soon(lambda: not self.holders() and self.outcomes(item) == ["released"])

    async def test_item_whose_reply_a_cancelled_take_never_got_is_given_back(self) -> None:
        item = self.add()
        self.proxy.always("/take", Exchange.swallow_reply)
        waiting = asyncio.create_task(self.session.take(self.name))
        await soon(lambda: self.outcomes(item))
        await cancel(waiting)
        self.proxy.heal()
        async with self.session.take(self.name, wait=PATIENCE):
            self.assertEqual(self.outcomes(item), ["released", None])

    async def test_session_whose_opening_is_cancelled_signs_out(self) -> None:
        cancelled = threading.Event()
        self.proxy.once("/open", in_turn(lambda _: cancelled.wait(PATIENCE), Exchange.pass_on))
        opening = asyncio.create_task(self.aio.open(self.name, title="unwanted"))
        await soon(lambda: len(self.proxy.saw("/open")) > 1)
        await cancel(opening)
        cancelled.set()
        await soon(lambda: self.last_session().get("reason"))
        self.assertEqual((self.last_session()["title"], self.last_session()["reason"]), ("unwanted", "signed_out"))

    async def test_handler_is_cancelled_with_its_item_and_the_worker_goes_on(self) -> None:
        stopped = asyncio.Event()

        async def step(attempt: aio.Attempt) -> str:
            if attempt.item["title"] == "endless":
                try:
                    await self.aio.call("admin.work.cancel", {"item": attempt.item["id"]})
                    await asyncio.Event().wait()
                finally:
                    stopped.set()
            return "done"

        self.add("endless")
        second = self.add()
        worker = asyncio.create_task(self.session.work(self.name, step))
        self.assertEqual((await self.aio.await_item(second, wait=PATIENCE))["result"], "done")
        self.assertTrue(stopped.is_set())
        await cancel(worker)

    async def test_plain_handler_stops_the_worker_and_completes_no_item(self) -> None:
        item = self.add()
        handler: Any = lambda _: "done"  # noqa: E731 (It is the mistake.)
        with self.assertRaisesRegex(TypeError, "must be async"):
            await asyncio.wait_for(self.session.work(self.name, handler), PATIENCE)
        await soon(lambda: self.outcomes(item) == ["released"])

    async def test_handler_that_ends_its_own_attempt_is_not_cancelled(self) -> None:
        went_on = asyncio.Event()

        async def step(attempt: aio.Attempt) -> None:
            await attempt.complete("early")
            await self.aio.call("query.status")
            went_on.set()

        self.add()
        worker = asyncio.create_task(self.session.work(self.name, step))
        await asyncio.wait_for(went_on.wait(), PATIENCE)
        await cancel(worker)

    async def test_handler_that_meets_anothers_cancellation_or_its_own_timeout_only_fails(self) -> None:
        async def step(attempt: aio.Attempt) -> None:
            future: asyncio.Future[None] = asyncio.Future()
            match attempt.info["attempt"]["number"]:
                case 1:
                    future.cancel()
                    await future
                case 2:
                    await asyncio.wait_for(future, 0.01)

        item = self.add()
        worker = asyncio.create_task(self.session.work(self.name, step))
        await self.aio.await_item(item, wait=PATIENCE)
        self.assertEqual(self.outcomes(item), ["failed", "failed", "completed"])
        await cancel(worker)

    async def test_worker_cancelled_amid_an_action_leaves_it_unknown_and_gives_the_item_back(self) -> None:
        acting = asyncio.Event()

        async def perform() -> None:
            acting.set()
            await asyncio.Event().wait()

        item = self.add()
        worker = asyncio.create_task(self.session.work(self.name, lambda attempt: attempt.effect("charge", perform)))
        await asyncio.wait_for(acting.wait(), PATIENCE)
        await cancel(worker)
        self.assertEqual((self.outcomes(item), self.show(item)["effects"][0]["state"]), (["released"], "unknown"))

    async def retire_amid(self, perform: Callable[[], Awaitable[None]]) -> tuple[str, asyncio.Task[None]]:
        """Return an item and its worker, once the handler has been told in the midst of that action."""
        told = asyncio.Event()

        async def step(attempt: aio.Attempt) -> None:
            async def act() -> None:
                self.session.retire()
                await attempt.lost.wait()
                await self.aio.call("query.status")  # A cancellation would have come by its answer.
                told.set()
                await perform()

            await attempt.effect("charge", act)
            await asyncio.Event().wait()

        item = self.add()
        worker = asyncio.create_task(self.session.work(self.name, step))
        await soon(lambda: told.is_set() or worker.done())
        self.assertEqual(self.outcomes(item), [None])
        return item, worker

    async def test_retirement_keeps_the_item_until_an_action_in_a_thread_is_recorded(self) -> None:
        charged = threading.Event()
        self.addCleanup(charged.set)

        async def perform() -> None:
            await asyncio.to_thread(charged.wait, PATIENCE)

        item, worker = await self.retire_amid(perform)
        charged.set()
        await asyncio.wait_for(worker, PATIENCE)
        self.assertEqual((self.outcomes(item), self.show(item)["effects"][0]["state"]), (["released"], "committed"))

    async def test_action_that_retirement_spared_is_cancelled_when_trust_lapses(self) -> None:
        item, worker = await self.retire_amid(lambda: asyncio.sleep(2 * PATIENCE))
        self.proxy.always("/beat", Exchange.forward)
        await asyncio.wait_for(worker, PATIENCE)
        await soon(lambda: self.outcomes(item) == ["released"])
        self.assertEqual(self.show(item)["effects"][0]["state"], "unknown")

    async def test_action_that_happened_is_recorded_though_its_worker_is_cancelled(self) -> None:
        item = self.add()
        self.proxy.always("/settle", lambda exchange: exchange.answer(502, b""))
        worker = asyncio.create_task(self.session.work(self.name, lambda attempt: attempt.effect("charge", str)))
        await soon(lambda: self.proxy.saw("/settle"))
        worker.cancel()
        await asyncio.sleep(0)
        self.proxy.heal()
        await soon(worker.cancelled)
        self.assertEqual((self.outcomes(item), self.show(item)["effects"][0]["state"]), (["released"], "committed"))

    async def test_idle_waiters_take_no_thread(self) -> None:
        executor = ThreadPoolExecutor(1)
        executor.shutdown()  # Any use of it raises.
        asyncio.get_running_loop().set_default_executor(executor)
        threads = threading.active_count()
        async with aio.Client(self.mesh.url, token="") as client:
            sessions = await asyncio.gather(*(client.open(f"{self.name}-{n}", interval=10) for n in range(100)))
            waiters = [asyncio.create_task(session.receive(wait=PATIENCE)) for session in sessions]
            await client.call("query.status")
            self.assertLess(threading.active_count(), threads + 10)
            await asyncio.gather(*(client.send(session.agent, session.id) for session in sessions))
            letters = await asyncio.gather(*waiters)
        self.assertEqual([letter["text"] for letter in letters], [session.id for session in sessions])

    async def test_cancellations_at_random_moments_leave_nothing_held_and_repeat_no_action(self) -> None:
        chance = random.Random(1)  # noqa: S311 (It must be seeded.)
        items = [self.add() for _ in range(10)]
        performed: list[str] = []
        holding: list[int] = []

        async def step(session: aio.Session) -> None:
            async with session.lease(self.name, wait=None) as lease:
                holding.append(lease.fence)
                try:
                    async with session.take(self.name, wait=0) as attempt:
                        item = attempt.item["id"]
                        await attempt.effect(
                            "act", lambda: performed.append(item), check=lambda: "" if item in performed else None
                        )
                finally:
                    self.assertEqual(holding, [lease.fence])
                    holding.clear()

        async def keep_trying(session: aio.Session) -> None:
            longest = 0.005
            while not all(self.show(item)["item"]["state"] == "done" for item in items):
                with suppress(TimeoutError):
                    await asyncio.wait_for(step(session), chance.uniform(0, longest))
                longest *= 1.2

        sessions = [await self.aio.open(self.name), await self.aio.open(self.name)]
        async with asyncio.timeout(2 * PATIENCE):
            await asyncio.gather(*(keep_trying(session) for session in sessions * 2))
        await soon(lambda: not self.holders())
        self.assertCountEqual(performed, items)
        self.assertFalse(any(session.ended.is_set() for session in sessions))
