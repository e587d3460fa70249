"""A real `muster up`, and a base class for the tests that use one."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import ClassVar, Self, TypeVar

import muster
from muster import wire
from tests.proxy import Proxy

T = TypeVar("T")

PATIENCE = 30.0
"""How long anything may take on a loaded machine. No test passes by waiting it out."""
BRISK = 0.2
"""An interval whose grace, at the ten missed beats of these meshes, a test can wait out."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def bare_environment(**more: str) -> dict[str, str]:
    """Return an environment in which a program can find no mesh but the one that it is told of."""
    return {"PATH": os.environ["PATH"], **more}


def eventually(condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.02)
    return found


def in_thread(function: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:  # noqa: BLE001 (The test gets it.)
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


class Mesh:
    def __init__(self, *flags: str) -> None:
        if "MUSTER_TEST_BINARY" not in os.environ:
            raise RuntimeError("set MUSTER_TEST_BINARY to a muster binary, or run: task python:check")
        self._binary = os.environ["MUSTER_TEST_BINARY"]
        self._flags = flags
        self._directory = tempfile.TemporaryDirectory()
        self._data = str(Path(self._directory.name, "data"))
        self._log = Path(self._directory.name, "log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._directory.cleanup()

    def start(self) -> None:
        places = ["--data", self._data, "--listen", "127.0.0.1:0", "--http", f"127.0.0.1:{self.port}"]
        command = [self._binary, "up", *places, "--missed-beats", "10", "--interval", "1s", *self._flags]
        with self._log.open("w") as log:
            environment = bare_environment(HOME=self._directory.name)
            self._process = subprocess.Popen([*command, "--log-format", "json"], env=environment, stderr=log)
        try:
            eventually(self._is_up)
        except AssertionError:
            self.kill()
            raise

    def _is_up(self) -> bool:
        if self._process.poll() is not None:
            raise AssertionError(f"muster up has exited: {self._log.read_text()}")
        return "the fleet is up" in self._log.read_text()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def creds(self, *arguments: str) -> str:
        command = [self._binary, "creds", *arguments, "--data", self._data]
        environment = bare_environment(HOME=self._directory.name)
        return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


class MeshTest(unittest.TestCase):
    """The tests of a class share a mesh, so each uses `name` for its agent, queue and resource."""

    mesh: ClassVar[Mesh]

    @classmethod
    def setUpClass(cls) -> None:
        cls.mesh = cls.enterClassContext(Mesh())

    def setUp(self) -> None:
        self.name = f"t{uuid.uuid4().hex[:12]}"
        self.operator = self.connect(self.mesh.url)
        self.proxy = self.enterContext(Proxy(self.mesh.port))
        self.client = self.connect(self.proxy.url)
        """The client under test, which goes through the proxy."""

    def connect(self, url: str, timeout: float = PATIENCE) -> muster.Client:
        return self.enterContext(muster.Client(url, token="", timeout=timeout))

    def rival(self) -> muster.Session:
        return self.operator.open(f"{self.name}-rival")

    def holders(self) -> list[wire.Lease]:
        return self.operator.call("query.holder", {"resource": self.name})["leases"]

    def add(self, title: str = "an item") -> str:
        return self.operator.add(title, queue=self.name, backoff=0)["id"]

    def show(self, item: str) -> wire.QueryItemReply:
        return self.operator.call("query.item", {"item": item})

    def outcomes(self, item: str) -> list[str | None]:
        return [attempt.get("outcome") for attempt in self.show(item)["item"]["attempts"]]

    def finished(self, item: str) -> wire.Item:
        return self.operator.await_item(item, wait=PATIENCE)

    def await_beats(self, more: int) -> None:
        wanted = len(self.proxy.saw("/beat")) + more
        eventually(lambda: len(self.proxy.saw("/beat")) >= wanted)

    def last_session(self) -> wire.Session:
        return self.operator.call("query.history", {"agent": self.name})["sessions"][0]

    def start_program(self, source: str) -> "subprocess.Popen[str]":
        """Run Python through the proxy, with `muster` imported and `NAME` set."""
        environment = bare_environment(MUSTER_URL=self.proxy.url, PYTHONPATH=str(Path(muster.__file__).parents[1]))
        prelude = "import signal, muster\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        command = [sys.executable, "-u", "-c", f"{prelude}NAME = {self.name!r}\n{source}"]
        pipe = subprocess.PIPE
        program = self.enterContext(
            subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        )
        self.addCleanup(program.kill)
        return program
