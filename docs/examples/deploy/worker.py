"""Deploys each service of the queue "backend" once, under a lease."""

from subprocess import check_output

import muster


def _deploy(attempt: muster.Attempt) -> str:
    def run(*args: str) -> str:
        return check_output(["./deploy.sh", attempt.item["title"], *args], text=True).strip()  # noqa: S603

    with session.lease("deploy/prod", wait=None) as lease:
        return attempt.effect("deploy", lambda: run("start", str(lease.fence)), check=lambda: run("find") or None)


with muster.Client() as client, client.open("backend") as session:
    session.work("backend", _deploy)
