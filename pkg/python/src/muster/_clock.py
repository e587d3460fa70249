"""Deadlines that count a suspend, and pauses between tries."""

import math
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from muster._errors import Invalid

TICK = 1.0
"""The longest that anything sleeps between looks at the clocks, since no timer counts a suspend."""


@dataclass(frozen=True, slots=True)
class Moment:
    """A time on both clocks, which has passed once either says so.

    The monotonic clock stands still while the machine is suspended, and the wall clock can be set back.
    """

    monotonic: float
    wall: float

    @classmethod
    def after(cls, seconds: float = 0) -> Self:
        return cls(time.monotonic() + seconds, time.time() + seconds)

    def plus(self, seconds: float) -> "Moment":
        return Moment(self.monotonic + seconds, self.wall + seconds)

    def or_sooner(self, other: "Moment") -> "Moment":
        return Moment(min(self.monotonic, other.monotonic), min(self.wall, other.wall))

    def left(self) -> float:
        return max(0.0, min(self.monotonic - time.monotonic(), self.wall - time.time()))

    def passed(self) -> bool:
        return self.left() == 0


NEVER = Moment(math.inf, math.inf)


def end_of_wait(wait: float | None) -> Moment:
    """Return when a wait that a caller gave in seconds is up. None is for ever."""
    if wait is None:
        return NEVER
    if not wait >= 0 or (isinstance(wait, bool) and wait):  # True would be one second.
        raise Invalid(f"wait must be a number of seconds from 0, or None for ever, not {wait!r}")
    return Moment.after(wait)


def millis(name: str, seconds: float | None) -> int | None:
    """Convert a caller's duration for the wire. It rounds up, since 0 would often mean no limit."""
    if seconds is None:
        return None
    if not 0 <= seconds < math.inf:
        raise Invalid(f"{name} must be a finite number of seconds from 0, not {seconds!r}")
    return math.ceil(round(seconds * 1000, 6))


def backoff(longest: float) -> Iterator[float]:
    """Yield pauses that double, with jitter so that clients do not all come back at once."""
    pause = 0.01
    while True:
        yield min(pause, longest) * random.uniform(0.6, 1)  # noqa: S311 (It guards no secret.)
        pause = min(pause * 2, longest)
