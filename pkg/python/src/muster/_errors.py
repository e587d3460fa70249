"""What the SDK raises, and what a handler may raise to it."""

from typing import ClassVar, Literal, TypeAlias, cast

from muster import wire


class MusterError(Exception):
    """The base of every error from the SDK. `detail` is the mesh's whole refusal, if the mesh sent it."""

    code: str = "unknown"

    def __init__(self, message: str, detail: wire.Error | None = None) -> None:
        super().__init__(message)
        self.detail = detail
        if detail is not None:
            self.code = detail["code"]


class Invalid(MusterError):
    """The request is malformed. The message names the cause."""

    code = "invalid"


class Frozen(MusterError):
    """The agent is frozen, or an ancestor was killed or frozen with its tree."""

    code = "frozen"


class NotFound(MusterError):
    """There is no such thing."""

    code = "not_found"


class Held(MusterError):
    """The lease of another session, or of another thread or task of this one, is in the way."""

    code = "held"

    @property
    def holder(self) -> wire.Lease | None:
        """That lease. There is none if another thread or task of this session is only asking for it."""
        return cast("wire.Lease | None", self.detail and self.detail.get("holder"))


class Claimed(MusterError):
    """Another agent's claim is in the way."""

    code = "claimed"

    @property
    def holder(self) -> wire.Claim | None:
        """That claim."""
        return cast("wire.Claim | None", self.detail and self.detail.get("holder"))


class StaleFence(MusterError):
    """The fence is not that of a current lease or attempt which allows this."""

    code = "stale_fence"


class Conflict(MusterError):
    """The state of things forbids it."""

    code = "conflict"

    @property
    def effect(self) -> wire.Effect | None:
        """The effect that is in the way, if one is."""
        return self.detail.get("effect") if self.detail else None


class Denied(MusterError):
    """The token is missing, wrong or revoked, or gives no authority for this. Its code is `conflict`."""

    code = "conflict"


class NotLive(MusterError):
    """The session has ended, and nothing revives it."""

    code = "not_live"

    @property
    def reason(self) -> wire.Reason | None:
        """How it ended, if that is known."""
        return self.detail.get("reason") if self.detail else None


class Closed(NotLive):
    """This program has closed the session or its client."""


class CursorExpired(MusterError):
    """The cursor is from another life, or its facts are trimmed. Take a new snapshot."""

    code = "cursor_expired"


class TooLarge(MusterError):
    """A text or a list is over its limit."""

    code = "too_large"


class Full(MusterError):
    """There are as many of something as there may be."""

    code = "full"


class Overloaded(MusterError):
    """The mesh was too busy for as long as the client tried. The request was not applied."""

    code = "overloaded"


class Unavailable(MusterError):
    """No answer came for as long as the client tried. The request may or may not have been applied."""

    code = "unavailable"


class Retired(MusterError):
    """The session was asked to stop. It and its leases are still good: stop working, close it, and open no other."""

    code = "retired"


Why: TypeAlias = Literal["lapsed", "revoked", "session_ended", "released", "timed_out", "capped", "retired"]


class Lost(MusterError):
    """A lease or an attempt can no longer be trusted, and never will be again.

    `why` is one of these:

    - `lapsed`: no beat was answered in time, or the session's lifetime is all but over.
    - `revoked`: the mesh has ended it, as when an operator revokes a lease or cancels an item.
    - `session_ended`: its session is over.
    - `released`: its holder has ended it.
    - `timed_out`, `capped`, `retired`: an attempt's time is up, its spending has reached a cap, or its session
      was asked to stop.
    """

    subject: ClassVar[str]

    def __init__(self, message: str, why: Why = "revoked") -> None:
        super().__init__(message)
        self.why = why


class LeaseLost(Lost):
    """A lease is lost. Stop touching what it protects."""

    code = "lease_lost"
    subject = "the lease"


class AttemptLost(Lost):
    """An attempt is lost. Stop working on its item."""

    code = "attempt_lost"
    subject = "the attempt"


class PermanentFailure(Exception):
    """Raise it from a handler to fail the item at once, since trying again cannot help."""


class NotStarted(Exception):
    """Raise it from an effect's action when it is certain that nothing was done, so that a later try may act."""


TRANSIENT = (Unavailable, Overloaded)
"""The errors after which asking again may help."""

_BY_CODE = {
    kind.code: kind
    for kind in (
        *(Invalid, Frozen, NotFound, Held, Claimed, StaleFence, Conflict),
        *(NotLive, CursorExpired, TooLarge, Full, Overloaded, Unavailable),
    )
}


def from_wire(detail: wire.Error) -> MusterError:
    """Return the error that stands for a refusal."""
    kind = Denied if detail.get("denied") else _BY_CODE.get(detail["code"], MusterError)
    return kind(detail["message"], detail)
