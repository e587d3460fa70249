"""A reverse proxy on loopback that misbehaves as a test tells it to."""

import http.client
import json
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self, TypeAlias

Rule: TypeAlias = Callable[["Exchange"], object]


def in_turn(*rules: Rule) -> Rule:
    return lambda exchange: [rule(exchange) for rule in rules]


@dataclass(frozen=True)
class Seen:
    path: str
    body: bytes
    headers: Mapping[str, str]
    connection: int

    @property
    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.body))


class Exchange(BaseHTTPRequestHandler):
    """One request. A rule that does not answer it has the connection closed."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Proxy"

    def do_POST(self) -> None:
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(Seen(self.path, self.body, dict(self.headers), self.client_address[1]))
        self.close_connection = True
        self.server.rule_for(self.path)(self)

    def forward(self) -> tuple[int, bytes]:
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream)) as connection:
            connection.request("POST", self.path.removeprefix(self.server.base_path), self.body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def answer(self, status: int, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = False

    def pass_on(self) -> None:
        self.answer(*self.forward())

    def hang(self) -> None:
        """Say nothing until the client leaves."""
        self.rfile.read(1)

    def swallow_reply(self) -> None:
        self.forward()
        self.hang()

    def handle(self) -> None:
        with suppress(OSError):  # The client has left, or the mesh is down.
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class Proxy(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, upstream: int, base_path: str = "", tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.upstream = upstream
        self.base_path = base_path
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}{base_path}"
        self.seen: list[Seen] = []
        self._once: dict[str, Rule] = {}
        self._always: dict[str, Rule] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def once(self, ending: str, rule: Rule) -> None:
        """Apply a rule to the next request whose path has that ending."""
        self._once[ending] = rule

    def always(self, ending: str, rule: Rule) -> None:
        self._always[ending] = rule

    def heal(self) -> None:
        self._always.clear()

    def rule_for(self, path: str) -> Rule:
        for ending in list(self._once):
            if path.endswith(ending):
                return self._once.pop(ending, Exchange.pass_on)
        return next((rule for ending, rule in self._always.copy().items() if path.endswith(ending)), Exchange.pass_on)

    def saw(self, ending: str) -> list[Seen]:
        return [seen for seen in self.seen if seen.path.endswith(ending)]
