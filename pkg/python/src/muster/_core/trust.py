"""For how long a session may rely on what it was granted."""

from muster._clock import Moment
from muster._errors import Lost, MusterError, Why
from muster._latch import Latch

TRUSTED_SHARE = 0.9
"""The share of the grace for which a holder goes on. The rest is its time to stop in."""


class Trust:
    """Ends every lease and attempt of a session once no beat has been answered for too long.

    Any thread may call `look`. At worst, one that races `extend` ends them at the very moment of the deadline.
    """

    def __init__(self, opened: Moment, grace: float, lifetime: float) -> None:
        """Count from when the opening was first sent: a slow reply must not lengthen our trust."""
        self.margin = min(grace, lifetime) * (1 - TRUSTED_SHARE)
        self._span = grace * TRUSTED_SHARE
        self._limit = opened.plus(lifetime - self.margin)
        self._held: dict[Latch[MusterError], type[Lost]] = {}
        self.until = opened.plus(self._span).or_sooner(self._limit)

    def look(self) -> bool:
        """Read the clocks, and report whether there is trust."""
        held = self._held.copy()  # First, so that nothing granted after a later `extend` is among them.
        if not self.until.passed():
            return True
        spent = self._limit.passed()
        cause = "the session's lifetime is all but over" if spent else "no beat was answered in time"
        for lost, kind in held.items():
            lost.set(kind(f"trust in {kind.subject} lapsed: {cause}", "lapsed"))
        return False

    def extend(self, sent: Moment) -> None:
        """Count an answered beat from when it was sent."""
        self.look()  # What has lapsed stays so, even if nobody has looked yet.
        self.until = sent.plus(self._span).or_sooner(self._limit)

    def hold(self, lost: Latch[MusterError], kind: type[Lost]) -> bool:
        """Take a grant into care, unless there is no trust now."""
        if not self.look():
            return False
        self._held[lost] = kind
        return True

    def drop(self, lost: Latch[MusterError]) -> None:
        self._held.pop(lost, None)

    def end_all(self, why: Why, cause: str) -> None:
        self.look()
        for lost, kind in self._held.copy().items():
            lost.set(kind(f"{kind.subject} is lost: {cause}", why))
