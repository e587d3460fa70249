from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from unittest import mock

import muster
from tests.mesh import BRISK, PATIENCE, MeshTest, eventually, in_thread
from tests.proxy import Exchange


def until_lost(attempt: muster.Attempt) -> None:
    attempt.lost.wait(PATIENCE)
    attempt.check()


class Work(MeshTest):
    def serve(self, handler: Callable[[muster.Attempt], Any], interval: float = 1) -> Future[None]:
        self.session = self.client.open(self.name, interval=interval)
        return in_thread(lambda: self.session.work(self.name, handler))

    def why_lost(self, attempt: muster.Attempt) -> str:
        with self.assertRaises(muster.AttemptLost) as caught:
            until_lost(attempt)
        return caught.exception.why

    def test_result_completes_the_item_and_closing_ends_the_loop(self) -> None:
        items = [self.add(title) for title in ("a", "b")]
        loop = self.serve(lambda attempt: attempt.item["title"].upper())
        self.assertEqual([self.finished(item)["result"] for item in items], ["A", "B"])
        self.session.close()
        loop.result(PATIENCE)

    def test_exception_fails_the_attempt_and_the_next_gets_its_notes(self) -> None:
        def step(attempt: muster.Attempt) -> str:
            if attempt.handoff and "next" in attempt.handoff:
                return f"{attempt.handoff['next']} {[piece['text'] for piece in attempt.handoff['evidence']]}"
            attempt.note("half", next="the rest", evidence="a log")
            raise ValueError('\udcff"' * 9000)

        item = self.add()
        with self.assertLogs("muster", "ERROR"):
            self.serve(step)
            self.assertEqual(self.finished(item)["result"], "the rest ['a log']")
        self.assertEqual(self.outcomes(item), ["failed", "completed"])

    def test_permanent_failure_is_not_tried_again(self) -> None:
        def step(_: muster.Attempt) -> None:
            raise muster.PermanentFailure("no such order")

        item = self.add()
        self.serve(step)
        self.assertEqual(self.finished(item)["state"], "failed")
        self.assertEqual(
            [each["note"] for each in self.show(item)["item"]["attempts"]], ["PermanentFailure: no such order"]
        )

    def test_group_of_exceptions_fails_by_what_is_in_it_even_if_one_cannot_be_shown(self) -> None:
        class Unprintable(Exception):
            def __str__(self) -> str:
                raise AttributeError

        errors = {
            "Unprintable": Unprintable(),
            "OSError: no disk; PermanentFailure: no order": ExceptionGroup(
                "tasks", [OSError("no disk"), ExceptionGroup("more", [muster.PermanentFailure("no order")])]
            ),
        }
        self.serve(lambda attempt: mock.Mock(side_effect=errors[attempt.item["title"]])())
        for tries, cause in zip((2, 1), errors, strict=True):
            item = self.operator.add(cause, queue=self.name, max_failures=2, backoff=0)["id"]
            self.assertIn(cause, self.finished(item)["result"])
            self.assertEqual(self.outcomes(item), ["failed"] * tries)

    def test_result_that_cannot_be_stored_fails_the_attempt_with_its_cause(self) -> None:
        results = {"must return its result as a str": {"a": 1}, "limit": "x" * 20_000, "surrogate": "\udcff"}
        self.serve(lambda attempt: results[attempt.item["title"]])
        for cause in results:
            item = self.operator.add(cause, queue=self.name, max_failures=1)["id"]
            self.assertEqual(self.finished(item)["state"], "failed")
            self.assertIn(cause, self.show(item)["item"]["attempts"][0]["note"])

    def test_async_handler_stops_the_worker_and_fails_no_item(self) -> None:
        async def step(_: muster.Attempt) -> None: ...

        item = self.add()
        self.assertRegex(str(self.serve(step).exception(PATIENCE)), "muster.aio")
        self.assertEqual(self.outcomes(item), ["released"])

    def test_handler_that_cannot_take_an_attempt_is_refused_before_any_item_is(self) -> None:
        item = self.add()
        handler: Any = lambda: "done"  # noqa: E731 (It is the mistake.)
        self.assertRegex(str(self.serve(handler).exception(PATIENCE)), r"handler\(attempt\)")
        self.assertEqual(self.outcomes(item), [])

    def test_item_is_given_back_or_failed_with_an_exception_for_its_note(self) -> None:
        item = self.add()
        session = self.client.open(self.name)
        note: Any = OSError("no disk")
        session.take(self.name).release(note)
        session.take(self.name, wait=PATIENCE).fail(note)
        self.assertEqual([each["note"] for each in self.show(item)["item"]["attempts"]], ["no disk"] * 2)

    def test_parent_waits_for_its_children_and_gets_their_results(self) -> None:
        def step(attempt: muster.Attempt) -> str:
            if "parent" in attempt.item:
                return attempt.item["title"] * 2
            if not attempt.inputs:
                for title in "ab":
                    attempt.add(title, queue=self.name)
                attempt.wait_for_children()
            return "+".join(each["result"] for each in attempt.inputs)

        item = self.add()
        self.serve(step)
        self.assertEqual(self.finished(item)["result"], "aa+bb")
        self.assertEqual(self.outcomes(item), ["waited", "completed"])

    def test_attempt_goes_on_past_a_gate_that_stands_approved(self) -> None:
        item = self.add()
        self.serve(lambda attempt: attempt.wait(gate="Ship it?")["state"])
        eventually(lambda: self.show(item)["item"].get("waiting_for") == "gate")
        self.operator.call("admin.work.approve", {"item": item})
        self.assertEqual(self.finished(item)["result"], "running")

    def test_cancellation_is_told_without_a_beat(self) -> None:
        item = self.add()
        attempt = self.client.open(self.name, interval=600).take(self.name)
        self.operator.call("admin.work.cancel", {"item": item})
        self.assertEqual(self.why_lost(attempt), "revoked")
        self.assertRaises(muster.StaleFence, attempt.note, "late")
        self.assertRaises(muster.AttemptLost, attempt.add, "late")

    def test_attempt_that_runs_out_of_time_is_told_and_counts_as_a_failure(self) -> None:
        item = self.operator.add("slow", queue=self.name, timeout=1, max_failures=1)["id"]
        self.proxy.always("/watch", Exchange.hang)  # The clock alone must tell.
        attempt = self.client.open(self.name).take(self.name)
        self.assertLessEqual(attempt.time_left() or 0, 1)
        self.assertEqual(self.why_lost(attempt), "timed_out")
        self.proxy.heal()
        attempt.release()
        self.assertEqual(self.finished(item)["state"], "failed")
        self.assertEqual(self.outcomes(item), ["timed_out"])

    def test_lapsed_attempt_is_given_back_and_the_worker_goes_on(self) -> None:
        def step(attempt: muster.Attempt) -> str:
            if attempt.info["attempt"]["number"] == 1:
                self.proxy.always("/beat", Exchange.forward)
                attempt.lost.wait(PATIENCE)
                self.proxy.heal()
                attempt.check()
            return "done"

        item = self.add()
        self.serve(step, interval=BRISK)
        self.finished(item)
        self.assertEqual(self.outcomes(item), ["released", "completed"])

    def test_spend_that_reaches_the_cap_ends_the_attempt(self) -> None:
        self.operator.add("dear", queue=self.name, max_spend=10)
        attempt = self.client.open(self.name).take(self.name)
        self.assertEqual(attempt.spend("a", 4)["spend"]["units"], 4)
        self.assertRaises(muster.AttemptLost, attempt.spend, "b", 6)
        self.assertEqual(self.why_lost(attempt), "capped")

    def test_progress_keeps_an_attempt_from_stalling_between_slow_beats(self) -> None:
        item = self.operator.add("long", queue=self.name, stall=2)["id"]
        with self.client.open(self.name, interval=600).take(self.name) as attempt:

            def is_past_the_limit() -> bool:
                attempt.progress()
                return len(self.proxy.saw("/beat")) > 10

            eventually(is_past_the_limit)
        self.assertEqual(self.outcomes(item), ["completed"])

    def test_retiring_gives_the_item_back_and_ends_the_loop(self) -> None:
        item = self.add()
        loop = self.serve(until_lost, interval=BRISK)
        eventually(lambda: self.proxy.saw("/watch"))
        self.operator.call("admin.session.retire", {"agent": self.name})
        loop.result(PATIENCE)
        self.assertEqual(self.outcomes(item), ["released"])

    def test_kill_ends_the_loop_with_an_error(self) -> None:
        self.add()
        loop = self.serve(until_lost)
        eventually(lambda: self.proxy.saw("/watch"))
        self.operator.call("admin.session.kill", {"session": self.session.id})
        self.assertIsInstance(loop.exception(PATIENCE), muster.NotLive)

    def test_block_of_an_attempt_ends_it_by_how_it_is_left(self) -> None:
        item = self.add()
        session = self.client.open(self.name)
        for error in (KeyboardInterrupt, ValueError):
            with self.assertRaises(error), session.take(self.name):
                raise error
        with session.take(self.name):
            pass
        self.assertEqual(self.outcomes(item), ["released", "failed", "completed"])

    def test_leaving_the_block_of_a_lost_attempt_raises(self) -> None:
        item = self.add()
        with self.assertRaises(muster.AttemptLost), self.client.open(self.name).take(self.name):
            self.operator.call("admin.work.cancel", {"item": item})

    def test_attempt_that_was_told_to_stop_may_still_complete(self) -> None:
        item = self.add()
        session = self.client.open(self.name)
        with session.take(self.name) as attempt:
            session.retire()
            self.assertEqual(self.why_lost(attempt), "retired")
            attempt.complete("just in time")
        self.assertEqual(self.finished(item)["result"], "just in time")

    def test_session_has_one_attempt_at_a_time(self) -> None:
        session = self.client.open(self.name)
        self.assertRaises(TimeoutError, session.take, self.name, wait=0.05)
        first, second = self.add(), self.add()
        with session.take(self.name, wait=0) as attempt:
            self.assertEqual(attempt.item["id"], first)
            self.assertRaises(TimeoutError, session.take, self.name, wait=0.05)
        self.assertEqual(session.take(self.name, wait=0).item["id"], second)

    def test_lost_replies_take_and_complete_once(self) -> None:
        item = self.add()
        self.proxy.once("/take", Exchange.forward)
        self.proxy.once("/complete", Exchange.forward)
        with self.client.open(self.name).take(self.name):
            pass
        self.assertEqual(self.outcomes(item), ["completed"])
