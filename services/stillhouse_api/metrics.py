"""Prometheus metrics. They need no token, so they hold numbers and our own names, and nothing else."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillhouse.health import status_of
from stillhouse.hosting import Host
from stillhouse.memory import Reader
from stillhouse.runs import Jobs


class HomeMetrics(Collector):
    def __init__(self, host: Host) -> None:
        self._host = host

    def collect(self) -> Iterator[Metric]:
        with self._host.workspace(self._host.notify) as workspace:
            status = status_of(workspace, Reader.PUBLIC)
            open_runs = len(Jobs(workspace.database).open())
        gauges = {
            "episodes": ("Episodes stored.", status.episodes),
            "undistilled_episodes": ("Episodes that wait to be read.", status.undistilled),
            "patterns": ("Live patterns.", status.patterns),
            "usable_patterns": ("Live patterns that need no review.", status.usable_patterns),
            "pending_proposals": ("Proposals that wait for the owner.", status.pending_proposals),
            "pending_requests": ("Requests and notices that wait for the owner.", status.pending_requests),
            "waiting_drafts": ("Drafts that wait for the owner.", status.activity.outbox.get("waiting", 0)),
            "paused": ("1 while outward action is paused.", int(bool(status.activity.paused))),
            "workers": ("Workers that are connected.", status.deployment.workers or 0),
            "open_runs": ("Runs that are queued or running.", open_runs),
        }
        yield from (GaugeMetricFamily(f"stillhouse_{name}", text, value) for name, (text, value) in gauges.items())
        counts = CounterMetricFamily("stillhouse_events", "The lifetime counts that `status` shows.", labels=["name"])
        for name, amount in status.counts.items():
            counts.add_metric([name], amount)
        yield counts


def request_times(registry: CollectorRegistry) -> Histogram:
    return Histogram("stillhouse_request_seconds", "Time to answer.", ["route", "status"], registry=registry)


@dataclass
class Timing:
    app: ASGIApp
    times: Histogram

    async def __call__(self, connection: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        status = 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(connection, receive, noting)
        finally:
            # By the route's name and never its path, which a client chooses.
            self.times.labels(getattr(connection.get("route"), "name", "none"), status).observe(
                time.perf_counter() - started
            )
