"""Keeps a session alive, and tells its holders in time when that has failed."""

from muster import wire
from muster._clock import Moment, backoff
from muster._core.gateway import FIRST_TRY
from muster._core.session import SessionState
from muster._engine import log
from muster._errors import Denied, LeaseLost, MusterError, NotLive, Retired, Unavailable
from muster._latch import Latch, wait
from muster._link import Link, Silent
from muster._text import encode, given


async def keep_beating(session: SessionState) -> None:
    interval = session.info["interval_ms"] / 1000
    longest_pause = min(interval / 2, FIRST_TRY)
    pauses = backoff(longest_pause)
    # Half of what is spare leaves time to connect and beat again within the grace.
    most_patience = (session.info["grace_ms"] / 1000 - interval) / 2
    patience = FIRST_TRY
    failures = 0
    due = session.opened.plus(interval)
    link = session.gateway.link.another()  # No other request's trouble may move it, or close its connection.
    try:
        while True:
            await wait(session.beat_wanted, due)
            session.beat_wanted = Latch()
            sent = Moment.after()
            try:
                await _beat(session, link, sent, min(patience, most_patience))
            except (NotLive, Denied) as error:
                session.end(error)
                return
            except MusterError as error:
                failures += 1
                if isinstance(error, Silent):
                    patience = min(patience * 2, most_patience)
                if failures == len(link.addresses) + 1:
                    log.warning("the beats of session %s go unanswered: %s", session.info["id"], error)
                due = Moment.after(next(pauses))
            else:
                failures = 0
                patience = FIRST_TRY
                pauses = backoff(longest_pause)
                due = sent.plus(interval)
    finally:
        link.close()


async def _beat(session: SessionState, link: Link, sent: Moment, seconds: float) -> None:
    progress = session.progress_made
    if progress:  # Otherwise this could clear what another thread has just set.
        session.progress_made = False
    request = session.request("agent.beat", given(fences=list(session.fences) or None, progress=progress or None))
    try:
        reply: wire.AgentBeatReply = await link.send(request.path, encode(request.fields), seconds)
    except MusterError:
        if progress:
            session.progress_made = True
        raise
    if reply.get("live") is not True:
        raise Unavailable("what answered the beat is not a gateway")
    for fence in reply.get("lost", ()):
        if fence in session.fences:
            session.fences.pop(fence).set(LeaseLost("the lease was revoked", "revoked"))
    session.trust.extend(sent)
    answered, session.beat_answered = session.beat_answered, Latch()
    answered.set(None)
    if "retiring" in reply:
        session.retired.set(_retired(reply["retiring"]))


def _retired(order: wire.Retirement) -> Retired:
    by = f" by {order['by']!r}" if "by" in order else ""
    note = f" ({order['note']!r})" if "note" in order else ""
    return Retired(f"the session was retired{by}{note}")


async def keep_time(session: SessionState) -> None:
    """Wake the holders when trust runs out, and end the session with its lifetime."""
    while not session.expiry.passed():
        trusted = session.trust.look()
        await wait(session.beat_answered, session.trust.until if trusted else session.expiry)
    message = f"session {session.info['id']} reached its lifetime"
    session.end(NotLive(message, {"code": "not_live", "message": message, "reason": "expired"}))
