"""The conformance driver of the Python SDK, with a thread for each command."""

import sys
import threading
import time
from collections.abc import Callable

from common import NAME, STEP_SECONDS, read_back, say, word_for

import muster


class _Driver:
    session: muster.Session

    def __init__(self) -> None:
        self.client = muster.Client()
        self.finished = threading.Event()

    def answer(self, command: str, *args: str) -> None:
        try:
            result = self.obey(command, *args)
        except Exception as error:  # noqa: BLE001 (One that is not the SDK's ends the driver.)
            result = word_for(error)
        say("answered", command, result)

    def obey(self, *words: str) -> str:
        match words:
            case "open", agent, interval_ms:
                self.session = self.client.open(agent, interval=int(interval_ms) / 1000)
                return self.session.id
            case "hold", resource, way:
                self.hold(resource, way)
            case "work", queue, way:
                self.session.work(queue, lambda attempt: self.work(attempt, way))
            case ("finish",):
                self.finished.set()
            case "add", title:
                return self.client.add(title)["id"]
            case "send", agent, text:
                return self.session.send(agent, text)["id"]
            case ("receive",):
                return self.session.receive()["id"]
            case "reply", message, text:
                self.session.reply(message, text)
            case _:
                raise ValueError(words)
        return "ok"

    def hold(self, resource: str, way: str) -> None:
        with self.session.lease(resource, wait=None) as lease:
            say("started", "lease", lease.fence)
            lease.put(resource, NAME)
            self.keep("lease", lease, way, lambda: lease.put(resource, NAME))

    def work(self, attempt: muster.Attempt, way: str) -> None:
        def act(key: str, *, keep: bool) -> str:
            say("acted", key)
            if keep:
                self.keep("attempt", attempt, way, lambda: attempt.note(NAME))
            return key

        say("started", "attempt", attempt.fence)
        first, second = (f"{attempt.item['title']}-{n}" for n in (1, 2))
        attempt.effect(first, lambda: act(first, keep=False), check=lambda: read_back(first))
        attempt.effect(second, lambda: act(second, keep=True), check=lambda: read_back(second))

    def keep(self, kind: str, held: muster.Lease | muster.Attempt, way: str, write: Callable[[], object]) -> None:
        try:
            if way == "listen":
                held.lost.wait()
            while True:
                say("looking", kind, held.fence)
                held.check()
                say("stepped", kind, held.fence)
                if self.finished.is_set():
                    break
                time.sleep(STEP_SECONDS)
        except muster.Lost as lost:
            say("stopped", kind, held.fence, word_for(lost))
            say("wrote", kind, held.fence, _outcome(write))
            raise
        say("stopped", kind, held.fence, "finished")


def _outcome(write: Callable[[], object]) -> str:
    try:
        write()
    except muster.MusterError as error:
        return word_for(error)
    return "ok"


driver = _Driver()
say("answered", "start", "ok")
for line in sys.stdin:
    threading.Thread(target=driver.answer, args=line.split(), daemon=True).start()
