"""Sends the same bytes until they are answered."""

import asyncio
import secrets
from collections.abc import Mapping

from muster import wire
from muster._calls import REQUESTS
from muster._clock import NEVER, Moment, backoff
from muster._engine import log
from muster._errors import TRANSIENT, Invalid, MusterError, Overloaded, Unavailable
from muster._link import Link, Misdirected, Reply, Silent, Throttled
from muster._text import encode, name_of

MAX_TIMEOUT = 55.0
"""Retries stop within a minute, which is half the time for which the mesh remembers a request's id."""
FIRST_TRY = 2.0
"""The time for an answer, beyond the request's own wait. It doubles after each silence, for the sake of slow links."""
SHORTEST_TRY = 0.5
"""Lets the last try end in its real cause, rather than in a silence of no length."""
MAX_PAUSE = 0.5


class Request:
    """A request, with the id that makes it safe to repeat."""

    def __init__(self, endpoint: str, fields: Mapping[str, object], agent: str | None = None) -> None:
        if endpoint not in REQUESTS:
            raise Invalid(f"there is no endpoint {endpoint!r}; give one such as 'query.item' or 'admin.work.add'")
        family, *rest = endpoint.split(".")
        if family == "agent":
            if agent is None:
                raise Invalid(f"{endpoint} is an agent's; call it on a session, or give agent")
            rest.insert(0, name_of("agent", agent))
        self.endpoint = endpoint
        self.path = "/".join(["/v1", family, *rest])
        self.fields = dict(fields)
        if "request_id" in REQUESTS[endpoint].__annotations__ and not self.fields.get("request_id"):
            self.fields["request_id"] = secrets.token_urlsafe(16)
        self.astray = False
        """Set once a copy has gone unanswered. It may have been applied, or may yet be."""

    def wait(self) -> float:
        """Return for how many seconds the mesh may rightly keep it."""
        asked = self.fields.get("wait_ms")
        return min(max(asked, 0), wire.MAX_WAIT_MS) / 1000 if isinstance(asked, int) else 0


class Gateway:
    def __init__(self, link: Link, timeout: float) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise Invalid(f"timeout must be above 0 and at most {MAX_TIMEOUT:.0f} seconds, not {timeout!r}")
        self.link = link
        self.timeout = timeout
        self._reached = False
        self._warned = False

    async def call(self, request: Request, deadline: Moment = NEVER) -> Reply:
        """Return the reply or raise the refusal. Give up at the deadline, or after the client's timeout."""
        body = encode(request.fields)
        last_send = deadline.or_sooner(Moment.after(self.timeout))
        deadline = deadline.or_sooner(last_send.plus(request.wait()))
        patience = FIRST_TRY
        pauses = backoff(MAX_PAUSE)
        failures: list[MusterError] = []
        while not failures or not last_send.passed():
            seconds = min(request.wait() + patience, max(deadline.left(), SHORTEST_TRY))
            try:
                return await self._send(request, body, seconds)
            except TRANSIENT as error:
                failures.append(error)
            latest = failures[-1]
            if self._is_mistaken(failures):
                break
            if isinstance(latest, Silent):
                patience *= 2
            if len(failures) > len(self.link.addresses) and not self._warned:
                self._warned = True
                log.warning("%s has no answer yet, and is being tried again: %s", request.endpoint, latest)
            asked = latest.retry_after if isinstance(latest, Throttled) else 0
            await asyncio.sleep(min(asked + next(pauses), last_send.left()))
        kind = Unavailable if request.astray else Overloaded
        raise kind(f"the mesh did not answer {request.endpoint}: {failures[-1]}")

    def _is_mistaken(self, failures: list[MusterError]) -> bool:
        """Report whether no address has ever been a gateway's, which is no outage and so not worth waiting out."""
        tried_all = len(failures) >= len(self.link.addresses)
        return tried_all and not self._reached and all(isinstance(failure, Misdirected) for failure in failures)

    async def _send(self, request: Request, body: bytes, seconds: float) -> Reply:
        try:
            reply = await self.link.send(request.path, body, seconds)
        except (Unavailable, asyncio.CancelledError):
            request.astray = True
            raise
        self._reached = True
        self._warned = False
        return reply
