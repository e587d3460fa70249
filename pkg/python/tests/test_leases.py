import threading
import time

import muster
from tests.mesh import BRISK, PATIENCE, MeshTest, eventually, in_thread
from tests.proxy import Exchange, in_turn


class Leases(MeshTest):
    def test_holder_writes_a_record_and_leaving_frees_the_lease(self) -> None:
        with self.client.open(self.name).lease(self.name) as lease:
            self.assertEqual(lease.put(self.name, None)["version"], 1)
            self.assertEqual(lease.put(self.name, {"v": "é"}, if_version=1)["value"], {"v": "é"})
            self.assertRaises(muster.Conflict, lease.put, self.name, 3, if_version=0)
            self.assertRaises(muster.StaleFence, lease.put, "elsewhere", 3)
        self.assertEqual(self.holders(), [])
        self.assertRaises(muster.LeaseLost, lease.check)
        self.assertRaises(muster.StaleFence, lease.put, self.name, 3)

    def test_refusal_names_the_holder_with_or_without_a_wait(self) -> None:
        held = self.rival().lease(self.name)
        session = self.client.open(self.name)
        for wait in (0, 0.1):
            with self.assertRaises(muster.Held) as caught:
                session.lease(f"{self.name}/beneath", wait=wait)
            self.assertEqual(caught.exception.holder, held.info)

    def test_waiter_keeps_its_place_from_round_to_round(self) -> None:
        held = self.rival().lease(self.name)
        first = in_thread(lambda: self.client.open(self.name).lease(self.name, wait=None))
        eventually(lambda: len(self.proxy.saw("/acquire")) > 1)
        second = in_thread(lambda: self.client.open(self.name).lease(self.name, wait=None))
        eventually(lambda: len({seen.fields["session"] for seen in self.proxy.saw("/acquire")}) > 1)
        held.release()
        first.result(PATIENCE).release()
        self.assertGreater(second.result(PATIENCE).fence, first.result().fence)

    def test_slots_and_readers_are_held_by_several(self) -> None:
        one, two = self.client.open(self.name), self.rival()
        with one.lease(self.name, slots=2) as first, two.lease(self.name, slots=2) as second:
            self.assertEqual((first.slot, second.slot), (0, 1))
            self.assertRaises(muster.Conflict, one.lease, self.name)
        with one.lease(self.name, shared=True), two.lease(self.name, shared=True):
            one.lease(f"{self.name}/a", shared=True).release()
            self.assertRaises(muster.Held, one.lease, self.name, shared=True)

    def test_session_cannot_overlap_itself_in_any_spelling(self) -> None:
        session = self.client.open(self.name)
        with session.lease([f"{self.name}/a", f"{self.name}/b"]):
            for path in (self.name, f"/{self.name}//a/", f"./{self.name}/b/c"):
                self.assertRaises(muster.Held, session.lease, path)
            session.lease(f"{self.name}/ab").release()

    def test_threads_of_one_session_take_turns(self) -> None:
        session = self.client.open(self.name)
        inside = threading.Lock()

        def hold() -> int:
            with session.lease(self.name, wait=PATIENCE) as lease:
                self.assertTrue(inside.acquire(blocking=False))
                lease.put(self.name, 1)
                inside.release()
                return lease.fence

        turns = [in_thread(hold) for _ in range(12)]
        self.assertEqual(len({turn.result(PATIENCE) for turn in turns}), 12)

    def test_revocation_sets_the_event_and_leaving_raises(self) -> None:
        session = self.client.open(self.name, interval=BRISK)
        with self.assertRaises(muster.LeaseLost) as caught, session.lease(self.name) as lease:
            self.operator.call("admin.lease.revoke", {"fence": lease.fence})
            self.assertTrue(lease.lost.wait(PATIENCE))
        self.assertEqual(caught.exception.why, "revoked")

    def test_revocation_that_no_beat_has_told_is_still_not_missed(self) -> None:
        with self.assertRaises(muster.LeaseLost), self.client.open(self.name, interval=60).lease(self.name) as lease:
            self.operator.call("admin.lease.revoke", {"fence": lease.fence})

    def test_loss_does_not_hide_the_blocks_own_exception(self) -> None:
        with self.assertRaises(ZeroDivisionError), self.client.open(self.name).lease(self.name) as lease:
            self.operator.call("admin.lease.revoke", {"fence": lease.fence})
            raise ZeroDivisionError

    def test_holder_that_is_cut_off_has_lost_before_its_successor_starts(self) -> None:
        lease = self.client.open(self.name, interval=BRISK).lease(self.name)
        self.proxy.always("", Exchange.hang)
        with self.rival().lease(self.name, wait=PATIENCE), self.assertRaises(muster.LeaseLost) as caught:
            lease.check()
        self.assertEqual(caught.exception.why, "lapsed")
        self.proxy.heal()

    def test_grant_after_an_outage_is_trusted_only_after_an_answered_beat(self) -> None:
        session = self.client.open(self.name, interval=BRISK)
        before = session.lease(f"{self.name}-before")
        self.proxy.always("/beat", Exchange.forward)  # The mesh hears the beats, and the client nothing.
        self.assertTrue(before.lost.wait(PATIENCE))
        asking = in_thread(lambda: session.lease(self.name))
        eventually(self.holders)
        self.await_beats(3)
        self.assertFalse(asking.done())
        self.proxy.heal()
        asking.result(PATIENCE).check()
        self.assertRaises(muster.LeaseLost, before.check)

    def test_grant_whose_reply_never_came_is_released(self) -> None:
        session = self.connect(self.proxy.url, timeout=1).open(self.name)
        self.proxy.always("/acquire", Exchange.forward)
        self.assertRaises(muster.Unavailable, session.lease, self.name)
        eventually(self.holders)
        self.proxy.heal()
        eventually(lambda: not self.holders())
        self.assertFalse(session.ended.is_set())

    def test_copy_that_arrives_after_its_acquire_was_given_up_is_granted_nothing(self) -> None:
        session = self.connect(self.proxy.url, timeout=1).open(self.name)
        cancelled = threading.Event()
        statuses: list[int] = []
        self.proxy.once(
            "/acquire", in_turn(lambda _: cancelled.wait(PATIENCE), lambda late: statuses.append(late.forward()[0]))
        )
        self.proxy.once("/cancel", in_turn(Exchange.pass_on, lambda _: cancelled.set()))
        self.assertRaises(muster.Unavailable, session.lease, self.name)
        self.assertEqual(eventually(lambda: statuses), [409])
        self.assertEqual(self.holders(), [])

    def test_release_goes_on_until_the_mesh_has_it(self) -> None:
        session = self.connect(self.proxy.url, timeout=1).open(self.name)
        lease = session.lease(self.name)
        self.proxy.always("/release", lambda exchange: exchange.answer(404, b"no route"))
        releasing = in_thread(lease.release)
        past_the_timeout = time.monotonic() + 1.5
        eventually(lambda: time.monotonic() > past_the_timeout)
        self.proxy.heal()
        releasing.result(PATIENCE)
        eventually(lambda: not self.holders())
