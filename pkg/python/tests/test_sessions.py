import threading
import time
from concurrent.futures import Future
from unittest import mock

import muster
from tests.mesh import BRISK, PATIENCE, Mesh, MeshTest, eventually, in_thread
from tests.proxy import Exchange, in_turn


class Sessions(MeshTest):
    def test_session_opens_with_its_fields_and_signs_out(self) -> None:
        with self.client.open(self.name.upper(), interval=0.5, seat="s", title="é", labels={"a": "b"}) as session:
            session.set_status("working", "on it")
            shown = self.last_session()
        self.assertEqual((shown["interval_ms"], shown["title"], shown["labels"]), (500, "é", {"a": "b"}))
        self.assertEqual((shown["status"], shown["note"]), ("working", "on it"))
        self.assertEqual(self.last_session()["reason"], "signed_out")
        self.assertNotIn("exit_code", self.last_session())
        self.assertIsInstance(session.ended.cause, muster.Closed)

    def test_crash_closes_with_a_code_and_an_orderly_stop_does_not(self) -> None:
        cases = [
            (ValueError("secret"), 1),
            (SystemExit(3), 3),
            (SystemExit(0), None),
            (KeyboardInterrupt(), None),
            (ExceptionGroup("tasks", [muster.Retired("enough")]), None),
            (ExceptionGroup("tasks", [muster.Retired("enough"), ValueError("secret")]), 1),
        ]
        for error, code in cases:
            with self.subTest(error=error):
                with self.assertRaises(type(error)), self.client.open(self.name):
                    raise error
                self.assertEqual(self.last_session().get("exit_code"), code)
                self.assertNotIn("secret", str(self.last_session()))

    def test_crash_in_the_clients_block_closes_its_sessions_with_a_code(self) -> None:
        with self.assertRaises(ZeroDivisionError), self.client:
            self.client.open(self.name)
            raise ZeroDivisionError
        self.assertEqual(self.last_session()["exit_code"], 1)

    def test_kill_ends_the_session_its_leases_and_its_waits(self) -> None:
        session = self.client.open(self.name, interval=BRISK)
        lease = session.lease(self.name)
        waiting = in_thread(session.receive)
        self.operator.call("admin.session.kill", {"session": session.id})
        self.assertTrue(session.ended.wait(PATIENCE))
        self.assertIsInstance(waiting.exception(PATIENCE), muster.NotLive)
        with self.assertRaises(muster.LeaseLost) as caught:
            lease.check()
        self.assertEqual(caught.exception.why, "session_ended")

    def test_not_live_about_another_session_does_not_end_this_one(self) -> None:
        session = self.client.open(self.name)
        other = self.rival()
        other.close()
        with self.assertRaises(muster.NotLive):
            session.call("admin.session.kill", {"session": other.id})
        self.assertFalse(session.ended.is_set())

    def test_lease_lapses_before_the_lifetime_is_up(self) -> None:
        session = self.client.open(self.name, lifetime=2)
        lease = session.lease(self.name)
        self.assertTrue(session.ended.wait(PATIENCE))
        self.assertRegex(str(lease.lost.cause), "lifetime is all but over")

    def test_retired_session_keeps_its_leases_and_has_no_successor(self) -> None:
        session = self.client.open(self.name, interval=BRISK)
        lease = session.lease(self.name)
        self.operator.call("admin.session.retire", {"agent": self.name, "note": "enough"})
        with self.assertRaisesRegex(muster.Retired, "enough"):
            session.receive(wait=PATIENCE)
        lease.check()
        session.close()
        with self.assertRaises(muster.Retired):
            self.client.open(self.name, follows=session)

    def test_beats_have_a_connection_of_their_own(self) -> None:
        session = self.client.open(self.name, interval=BRISK)
        for _ in range(3):
            session.lease(self.name).release()
            self.await_beats(1)
        beats = {seen.connection for seen in self.proxy.saw("/beat")}
        others = {seen.connection for seen in self.proxy.seen if not seen.path.endswith("/beat")}
        self.assertEqual(beats & others, set())

    def test_beat_whose_reply_trickles_is_given_up_in_time_for_the_next(self) -> None:
        def trickle(exchange: Exchange) -> None:
            exchange.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 600\r\n\r\n")
            for _ in range(600):
                exchange.wfile.write(b" ")
                time.sleep(0.05)

        self.proxy.once("/beat", trickle)
        lease = self.client.open(self.name, interval=0.5).lease(self.name)
        self.await_beats(3)
        lease.check()

    def test_suspend_counts_against_trust_and_the_lapse_never_comes_back(self) -> None:
        session = self.client.open(self.name)
        lease = session.lease(self.name)
        with mock.patch("time.time", return_value=time.time() + 60):
            self.assertTrue(lease.lost.is_set())
        self.await_beats(2)
        self.assertRaises(muster.LeaseLost, lease.check)

    def test_trust_counts_from_the_send_of_a_beat_and_not_from_its_reply(self) -> None:
        lease = self.client.open(self.name, interval=60).lease(self.name)  # Trust lasts 540 s.
        start = time.time()
        wall = mock.Mock(return_value=start + 200)
        self.proxy.once("/beat", in_turn(lambda _: wall.configure_mock(return_value=start + 400), Exchange.pass_on))
        self.proxy.always("/beat", Exchange.hang)
        with mock.patch("time.time", wall):
            eventually(lambda: len(self.proxy.saw("/beat")) > 1)
            wall.return_value = start + 739
            self.assertFalse(lease.lost.is_set())
            wall.return_value = start + 741
            self.assertTrue(lease.lost.is_set())

    def test_closing_the_client_ends_its_waits_its_sessions_and_its_thread(self) -> None:
        before = set(threading.enumerate())
        client = self.connect(self.mesh.url)
        (thread,) = (each for each in set(threading.enumerate()) - before if each.name == "muster")
        item = self.add()
        waits: list[Future[object]] = [
            in_thread(client.open(self.name).receive),
            in_thread(lambda: client.await_item(item)),
        ]
        client.close()
        for wait in waits:
            self.assertIsInstance(wait.exception(PATIENCE), muster.Closed)
        self.assertEqual(self.last_session()["reason"], "signed_out")
        self.assertRaises(muster.Closed, client.call, "query.status")
        eventually(lambda: not thread.is_alive())

    def test_session_and_lease_outlast_a_crash_of_the_mesh(self) -> None:
        mesh = self.enterContext(Mesh())
        session = self.connect(mesh.url).open(self.name, interval=10)
        with session.lease(self.name) as lease:
            mesh.kill()
            put = in_thread(lambda: lease.put(self.name, 1))
            mesh.start()
            self.assertEqual(put.result(PATIENCE)["version"], 1)
