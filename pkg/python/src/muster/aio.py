"""The SDK for asyncio. Errors and `wire` are those of `muster`.

    async with muster.aio.Client() as client, client.open("alice") as session:
        async with session.lease("deploy/prod", wait=30) as lease:
            await deploy(lease.fence)

`open`, `lease` and `take` may also be awaited. Cancelling a task that waits for one withdraws the wait.
"""

from muster._api.attempt import Attempt
from muster._api.client import Client
from muster._api.event import Event
from muster._api.lease import Lease
from muster._api.session import Session

__all__ = ["Attempt", "Client", "Event", "Lease", "Session"]
