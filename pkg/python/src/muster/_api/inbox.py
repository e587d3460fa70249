"""What a session does with messages."""

from contextlib import suppress

from muster import wire
from muster._api.fields import message_fields
from muster._clock import Moment, end_of_wait
from muster._core.session import SessionState
from muster._core.waiting import LINGER, poll
from muster._errors import MusterError
from muster._latch import until
from muster._link import Reply
from muster._text import given


class Inbox:
    """The methods of a session that send and receive."""

    _state: SessionState

    async def send(self, to: str, text: str, *, fyi: bool = False, deadline: float | None = None) -> wire.Message:
        """Store a message in an agent's inbox. Unless it is `fyi`, an alarm follows if it is open at its deadline."""
        return await self._change("agent.inbox.send", message_fields(to, text, fyi=fyi, deadline=deadline))

    async def ask(self, to: str, text: str, *, wait: float | None = None) -> wire.Letter | None:
        """Send a message, and return its reply, or None if it is closed without one.

        It raises TimeoutError after `wait` seconds. The message then stays, and its reply comes to the inbox.
        """
        deadline = end_of_wait(wait)
        fields = message_fields(to, text, fyi=False, deadline=None)
        sent = await self._change("agent.inbox.send", {**fields, "awaited": True})
        return await self._state.engine.run(_await_reply(self._state, sent["id"], deadline))

    async def receive(self, *, wait: float | None = None) -> wire.Letter:
        """Wait for the agent's next message. It is the same one until that is answered, accepted or closed.

        It raises TimeoutError after `wait` seconds, and `Retired` or `NotLive` when the session should stop.
        """
        deadline = end_of_wait(wait)
        return await self._state.engine.run(_receive(self._state, deadline))

    async def accept(self, message: str, *, requeue: bool = False) -> wire.Message:
        """Take on a received message, and let the next be delivered.

        With `requeue`, it goes to the agent's next session if this one ends before it is closed.
        """
        return await self._change("agent.inbox.accept", given(message=message, requeue=requeue or None))

    async def reply(self, message: str, text: str, *, failed: bool = False) -> wire.Message:
        """Answer a message and close it, in one commit. A second reply raises `Conflict`."""
        return await self._change("agent.inbox.reply", given(message=message, text=text, failed=failed or None))

    async def close_message(self, message: str) -> wire.Message:
        """Close a message without a reply. Its sender may, to withdraw it."""
        return await self._change("agent.inbox.close", {"message": message})

    async def _change(self, endpoint: str, fields: dict[str, object]) -> wire.Message:
        state = self._state
        message: wire.Message = (await state.engine.run(state.call(state.request(endpoint, fields))))["message"]
        return message


async def _receive(session: SessionState, deadline: Moment) -> wire.Letter:
    """There is nothing to withdraw: whatever a lost or late copy is given, the next one is given too."""

    async def once(wait_ms: int, give_up: Moment) -> wire.Letter | None:
        request = session.request("agent.inbox.receive", {"wait_ms": wait_ms})
        reply: wire.AgentInboxReceiveReply = await session.call(request, give_up)
        return reply.get("message")

    async with until(session.ended, session.retired):
        letter = await poll(once, deadline)
    if letter is None:
        raise TimeoutError("no message came in time")
    return letter


async def _await_reply(session: SessionState, message: str, deadline: Moment) -> wire.Letter | None:
    async def once(wait_ms: int, give_up: Moment) -> Reply:
        shown = await session.call(
            session.request("agent.inbox.show", {"message": message, "wait_ms": wait_ms}), give_up
        )
        return shown if shown["message"]["state"] == "closed" else None

    async with until(session.ended):
        closed: wire.AgentInboxShowReply | None = await poll(once, deadline)
    if closed is None:
        raise TimeoutError(f"message {message} was not answered in time")
    reply = closed.get("reply")
    if reply is not None and reply["state"] == "pending":
        with suppress(MusterError):  # Then a listener gets it too, and nothing is lost.
            await session.call(session.request("agent.inbox.close", {"message": reply["id"]}), Moment.after(LINGER))
    return reply
