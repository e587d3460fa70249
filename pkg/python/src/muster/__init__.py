"""Sessions, leases, work and inboxes on a Muster mesh, over HTTP.

    with muster.Client() as client, client.open("alice") as session:
        with session.lease("deploy/prod", wait=30) as lease:
            deploy(lease.fence)

`muster.aio` has the same for asyncio, and `muster.wire` has the types of the data. Durations are in seconds.
"""

from muster import aio, wire
from muster._blocking import Attempt, Client, Event, Lease, Session
from muster._errors import (
    AttemptLost,
    Claimed,
    Closed,
    Conflict,
    CursorExpired,
    Denied,
    Frozen,
    Full,
    Held,
    Invalid,
    LeaseLost,
    Lost,
    MusterError,
    NotFound,
    NotLive,
    NotStarted,
    Overloaded,
    PermanentFailure,
    Retired,
    StaleFence,
    TooLarge,
    Unavailable,
)

__all__ = [
    "Attempt",
    "AttemptLost",
    "Claimed",
    "Client",
    "Closed",
    "Conflict",
    "CursorExpired",
    "Denied",
    "Event",
    "Frozen",
    "Full",
    "Held",
    "Invalid",
    "Lease",
    "LeaseLost",
    "Lost",
    "MusterError",
    "NotFound",
    "NotLive",
    "NotStarted",
    "Overloaded",
    "PermanentFailure",
    "Retired",
    "Session",
    "StaleFence",
    "TooLarge",
    "Unavailable",
    "aio",
    "wire",
]
