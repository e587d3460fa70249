import math
import pickle
from collections.abc import Callable
from typing import Any, assert_type, get_args

import muster
from muster import aio, wire
from tests.mesh import MeshTest


def public(kind: type) -> set[str]:
    return {name for name in dir(kind) if not name.startswith("_")}


class Input(MeshTest):
    def test_bad_input_is_refused_by_name_before_anything_is_sent(self) -> None:
        session = self.client.open(self.name, interval=600)
        lease = session.lease(self.name)
        call: Any = self.client.call
        cases: list[tuple[str, Callable[[], object]]] = [
            ("agent name", lambda: self.client.open("../admin")),
            ("agent name", lambda: self.client.open("alice\n")),
            ("agent name", lambda: self.client.open("\N{KELVIN SIGN}")),
            ("agent name", lambda: session.send("a b", "text")),
            ("queue name", lambda: session.take("")),
            ("no endpoint", lambda: call("query.status HTTP/1.1\r\n")),
            ("give agent", lambda: call("agent.beat")),
            ("another agent", lambda: session.call("agent.beat", agent="bob")),
            ("interval", lambda: self.client.open("alice", interval=math.nan)),
            ("wait", lambda: session.lease("a", wait=-1)),
            ("None for ever", lambda: session.lease("a", wait=True)),
            ("JSON", lambda: lease.put(self.name, {1, 2})),
            ("JSON", lambda: lease.put(self.name, math.inf)),
            ("surrogate", lambda: self.client.add("t", key="caf\udce9")),
            ("limit", lambda: self.client.add("t", body="x" * wire.MAX_BODY_BYTES)),
        ]
        self.proxy.seen.clear()
        for cause, act in cases:
            with self.subTest(cause), self.assertRaisesRegex((muster.Invalid, muster.TooLarge), cause):
                act()
        self.assertEqual(self.proxy.seen, [])

    def test_bad_settings_are_refused_without_being_repeated(self) -> None:
        host = self.proxy.url.removeprefix("http://")
        for url in ("", host, f"nats://{host}", f"http://u:secret@{host}", f"http://{host}?secret", "http://[secret"):
            with self.subTest(url), self.assertRaisesRegex(muster.Invalid, "MUSTER_URL") as caught:
                muster.Client(url)
            self.assertNotIn("secret", str(caught.exception))
        with self.assertRaisesRegex(muster.Invalid, "MUSTER_TOKEN") as caught:
            muster.Client(self.proxy.url, token="secret\r\nHost: x")  # noqa: S106 (It is no real one.)
        self.assertNotIn("secret", str(caught.exception))
        self.assertRaisesRegex(muster.Invalid, "timeout", muster.Client, self.proxy.url, timeout=60)

    def test_malformed_resource_is_refused_and_reserves_nothing(self) -> None:
        session = self.client.open(self.name)
        for resources in (list[str](), "/", f"{self.name}/*", f"{self.name}/../a"):
            self.assertRaises(muster.Invalid, session.lease, resources)
        session.lease(self.name)

    def test_durations_of_an_item_are_seconds(self) -> None:
        item = self.client.open(self.name).add("t", queue=self.name.upper(), timeout=1.1, stall=2, backoff=0.0001)
        self.assertEqual((item["timeout_ms"], item["stall_ms"], item["backoff_ms"]), (1100, 2000, 1))
        self.assertEqual(item["queue"], self.name)

    def test_call_is_typed_and_fills_in_the_session(self) -> None:
        reply = self.client.open(self.name).call("agent.claim.take", {"resources": [self.name]})
        assert_type(reply, wire.AgentClaimTakeReply)
        with self.assertRaises(muster.Claimed) as caught:
            self.rival().lease(self.name)
        self.assertEqual(caught.exception.holder, reply["claims"][0])
        with self.assertRaisesRegex(muster.Invalid, "itme"):
            self.client.call("query.item", {"itme": "a"})  # type: ignore[call-overload]
        with self.assertRaisesRegex(muster.Invalid, "qeue"):
            self.client.add("t", qeue="q")  # type: ignore[call-arg]

    def test_every_code_has_an_error_of_its_own(self) -> None:
        kinds = set()
        for code in (*get_args(wire.Code), "from_a_later_mesh"):
            body = b'{"error": {"code": "%b", "message": "no"}}' % code.encode()
            self.proxy.always("", lambda exchange, body=body: exchange.answer(400, body))  # type: ignore[misc]
            with self.assertRaises(muster.MusterError) as caught:
                self.connect(self.proxy.url, timeout=1 if code in {"overloaded", "unavailable"} else 30).add("t")
            error = pickle.loads(pickle.dumps(caught.exception))  # noqa: S301 (As a pool of processes would.)
            self.assertEqual(error.code, code)
            kinds.add(type(error))
        self.assertEqual(len(kinds), len(get_args(wire.Code)) + 1)

    def test_threads_and_tasks_have_the_same_methods(self) -> None:
        for name in aio.__all__:
            self.assertEqual(public(getattr(muster, name)), public(getattr(aio, name)))
