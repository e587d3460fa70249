import json
import traceback
import unittest
from typing import ClassVar

import muster
from tests.mesh import BRISK, PATIENCE, Mesh
from tests.proxy import Proxy, Rule


class Tokens(unittest.TestCase):
    mesh: ClassVar[Mesh]

    @classmethod
    def setUpClass(cls) -> None:
        cls.mesh = cls.enterClassContext(Mesh("--auth"))

    def connect(self, *user: str) -> muster.Client:
        return self.enterContext(muster.Client(self.mesh.url, token=self.mesh.creds("issue", "--http", *user)))

    def test_agents_token_is_enough_for_a_worker_and_for_no_more(self) -> None:
        operator, client = self.connect("--operator"), self.connect("--agent", "alice")
        item = operator.add("an item")["id"]
        with client.open("alice") as session, session.lease("deploy") as lease, session.take() as attempt:
            attempt.complete(attempt.effect("ship", lambda: str(lease.put("deploy", 1)["version"])))
        self.assertEqual(client.await_item(item)["result"], "1")
        self.assertRaises(muster.Denied, client.open, "bob")
        self.assertRaises(muster.Denied, client.add, "an operator's")

    def test_missing_or_wrong_token_is_denied(self) -> None:
        for token in ("", "wrong-token"):
            with muster.Client(self.mesh.url, token=token) as client:
                self.assertRaisesRegex(muster.Denied, "creds issue --http", client.call, "query.status")

    def test_revoking_the_token_ends_the_session_and_its_leases(self) -> None:
        session = self.connect("--agent", "carol").open("carol", interval=BRISK)
        lease = session.lease("carol")
        self.mesh.creds("revoke", "--agent", "carol")
        self.assertTrue(session.ended.wait(PATIENCE))
        self.assertIsInstance(session.ended.cause, muster.Denied)
        self.assertRaises(muster.LeaseLost, lease.check)

    def test_token_shows_in_no_error_log_or_repr_even_if_it_is_echoed(self) -> None:
        token = self.mesh.creds("issue", "--http", "--operator").strip()
        refusal = json.dumps({"error": {"code": "invalid", "message": f"bad header Bearer {token}"}}).encode()
        echoes: list[Rule] = [
            lambda exchange: exchange.answer(400, refusal),
            lambda exchange: exchange.answer(302, b"", {"Location": f"/login/{token}"}),
            lambda exchange: exchange.answer(502, token.encode()),
            lambda exchange: exchange.wfile.write(f"{token}\r\n\r\n".encode()),
            lambda exchange: exchange.answer(200, b"", {"Content-Length": token}),
        ]
        proxy = self.enterContext(Proxy(self.mesh.port))
        client = self.enterContext(muster.Client(proxy.url, token=token, timeout=0.3))
        shown = [repr(client)]
        with self.assertLogs("muster", "DEBUG") as logs:
            for echo in echoes:
                proxy.always("", echo)
                try:
                    client.call("query.status")
                except muster.MusterError as error:
                    shown += [repr(error), repr(vars(error)), *traceback.format_exception(error)]
                else:
                    self.fail("it was answered")
        self.assertEqual(proxy.seen[0].headers["Authorization"], f"Bearer {token}")
        self.assertNotIn(token, "".join(shown + logs.output))
