import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import muster
from muster._core.gateway import FIRST_TRY
from tests.mesh import BRISK, PATIENCE, MeshTest, eventually, free_port
from tests.proxy import Exchange, Proxy, Rule, in_turn


def hang_up_after_answering(exchange: Exchange) -> None:
    exchange.pass_on()
    exchange.close_connection = True


def in_chunks(exchange: Exchange) -> None:
    _, body = exchange.forward()
    chunks = b"".join(b"%x;x=y\r\n%b\r\n" % (len(part), part) for part in (body[:5], body[5:]))
    head = b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\ntransfer-encoding: Chunked\r\n\r\n"
    exchange.wfile.write(head + chunks + b"0\r\nTrailer: x\r\n\r\n")
    exchange.close_connection = False


def sending(data: bytes) -> Rule:
    return lambda exchange: (exchange.forward(), exchange.wfile.write(data))


class Transport(MeshTest):
    def test_retry_sends_the_same_bytes_and_applies_once(self) -> None:
        faults: dict[str, Rule] = {
            "a lost reply": Exchange.forward,
            "silence": Exchange.swallow_reply,
            "a proxy's page": in_turn(
                Exchange.forward, lambda exchange: exchange.answer(502, b"<html>Bad Gateway</html>")
            ),
            "half a reply": sending(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"item":'),
            "an endless reply": sending(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n"),
            "a bad chunk": sending(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n-5\r\n"),
            "no HTTP": sending(b"INFO {}\r\n\r\n"),
        }
        for title, fault in faults.items():
            with self.subTest(title):
                self.proxy.seen.clear()
                self.proxy.once("/add", fault)
                self.client.add(title, queue=self.name)
                self.assertGreater(len(self.proxy.seen), 1)
                self.assertEqual(len({seen.body for seen in self.proxy.seen}), 1)
        items = self.operator.call("query.items", {"queue": self.name})["items"]
        self.assertCountEqual([item["title"] for item in items], faults)

    def test_connection_is_kept_whether_a_reply_has_a_length_or_chunks(self) -> None:
        self.client.call("query.status")
        self.proxy.once("/status", in_chunks)
        self.assertEqual(self.client.call("query.status")["life"], self.client.call("query.status")["life"])
        self.assertEqual(len({seen.connection for seen in self.proxy.seen}), 1)

    def test_reply_may_end_with_its_connection(self) -> None:
        self.proxy.always("", lambda exchange: exchange.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + exchange.forward()[1]))
        self.assertEqual(self.client.call("query.status")["life"], self.client.call("query.status")["life"])

    def test_kept_connection_that_was_closed_is_replaced_without_a_warning(self) -> None:
        self.proxy.always("", hang_up_after_answering)
        with self.assertNoLogs("muster", "WARNING"):
            for _ in range(5):
                self.client.call("query.status")

    def test_retry_after_is_heeded(self) -> None:
        self.proxy.once("/status", lambda exchange: exchange.answer(429, b"", {"Retry-After": "1"}))
        start = time.monotonic()
        self.client.call("query.status")
        self.assertGreaterEqual(time.monotonic() - start, 1)

    def test_giving_up_says_whether_the_request_may_have_been_applied(self) -> None:
        client = self.connect(self.proxy.url, timeout=1)
        self.proxy.always("", lambda exchange: exchange.answer(429, b"", {"Retry-After": "9" * 400}))
        self.assertRaises(muster.Overloaded, client.add, "never applied")
        self.proxy.always("", lambda exchange: exchange.answer(504, b"<html>"))
        with self.assertRaisesRegex(muster.Unavailable, "admin.work.add.* 504"), self.assertLogs("muster", "WARNING"):
            client.add("perhaps applied")

    def test_request_is_not_repeated_after_a_suspend_in_which_its_id_may_be_forgotten(self) -> None:
        wall = self.enterContext(mock.patch("time.time", return_value=time.time()))
        self.proxy.once("/add", in_turn(Exchange.forward, lambda _: wall.configure_mock(return_value=wall() + 60)))
        self.assertRaises(muster.Unavailable, self.client.add, "once")
        self.assertEqual(len(self.proxy.seen), 1)

    def test_requests_and_beats_move_to_an_address_that_works(self) -> None:
        second = self.enterContext(Proxy(self.mesh.port))
        client = self.connect(f"http://127.0.0.1:{free_port()}, {self.proxy.url} ,{second.url}/")
        with client.open(self.name, interval=0.5).lease(self.name) as lease:
            self.proxy.always("", Exchange.hang)
            lease.put(self.name, 1)
            eventually(lambda: second.saw("/beat"))

    def test_name_whose_first_address_is_dark_is_reached_at_its_second(self) -> None:
        dark = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=0))
        self.enterContext(socket.create_connection(dark.getsockname()))  # That fills the backlog.
        places = (dark.getsockname(), ("127.0.0.1", self.mesh.port))
        found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", place) for place in places]
        with mock.patch("socket.getaddrinfo", return_value=found):
            self.assertIn("life", self.connect(f"http://localhost:{self.mesh.port}").call("query.status"))

    def test_beats_get_through_a_link_that_is_slower_than_their_first_try(self) -> None:
        self.proxy.always("/beat", in_turn(lambda _: time.sleep(FIRST_TRY + 0.1), Exchange.pass_on))
        session = self.client.open(self.name, interval=2)
        self.operator.call("admin.session.retire", {"agent": self.name})
        self.assertTrue(session.retired.wait(PATIENCE))  # Only a beat's answer tells it.

    def test_redirect_is_reported_at_once_and_never_followed(self) -> None:
        elsewhere = self.enterContext(Proxy(self.mesh.port))
        self.proxy.always("", lambda exchange: exchange.answer(307, b"", {"Location": f"{elsewhere.url}/v1/x"}))
        with self.assertRaisesRegex(muster.Unavailable, f"redirect to '{elsewhere.url}.*MUSTER_URL"):
            self.client.call("query.status")
        self.assertEqual((len(self.proxy.seen), elsewhere.seen), (1, []))

    def test_beat_that_a_stranger_answers_gives_no_trust(self) -> None:
        lease = self.client.open(self.name, interval=BRISK).lease(self.name)
        self.proxy.always("/beat", lambda exchange: exchange.answer(200, b"{}"))
        eventually(lease.lost.is_set)

    def test_https_with_a_private_authority_and_a_base_path(self) -> None:
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        key, certificate = directory / "key.pem", directory / "certificate.pem"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", str(key), "-out", str(certificate)]
        subprocess.run([*command.split(), *names], check=True, capture_output=True)
        serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        serving.load_cert_chain(certificate, key)
        proxy = self.enterContext(Proxy(self.mesh.port, "/behind/a%20path", serving))
        trusting = ssl.create_default_context(cafile=certificate)

        for url, context in ((proxy.url, None), (proxy.url.replace("127.0.0.1", "localhost"), trusting)):
            with muster.Client(url, ssl_context=context) as client, self.assertRaisesRegex(muster.Unavailable, "trust"):
                client.call("query.status")
        self.assertEqual(proxy.seen, [])
        with muster.Client(proxy.url, token="", ssl_context=trusting) as client:
            client.open(self.name, interval=BRISK)
            beat = eventually(lambda: proxy.saw("/beat"))[0]
        self.assertEqual(beat.path, f"/behind/a%20path/v1/agent/{self.name}/beat")
        self.assertEqual(self.last_session()["reason"], "signed_out")
