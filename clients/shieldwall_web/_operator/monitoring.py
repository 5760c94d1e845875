"""/healthz and /metrics, which report the table's own status."""

import threading
from collections.abc import Iterator

from cachetools import TTLCache, cached
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from shieldwall._net.address import Address
from shieldwall._net.sockets import status_or_problem
from shieldwall._protocol.wire import Fields
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles
from shieldwall_web._access.sign_in import requiring

_MAX_AGE = 0.25  # seconds for which one answer of the table serves all requests
# The name, the key in the status, the factor to base units, and the help
_GAUGES = (
    ("uptime_seconds", "uptime", 1, "Time since the server started."),
    ("tick_rate_hertz", "tick_rate", 1, "Ticks a second."),
    ("tick_mean_seconds", "tick_ms", 0.001, "Mean time of a tick."),
    ("tick_p99_seconds", "tick_p99_ms", 0.001, "99th percentile of a tick's time."),
    ("latency_seconds", "latency_ms", 0.001, "Median time from capture to snapshot."),
    ("displays", "displays", 1, "Connections that receive snapshots."),
    ("contacts", "contacts", 1, "Fingertips on the table."),
    ("shields", "shields", 1, "Outlines on the table."),
)
_COUNTERS = (
    ("ticks", "tick", "Ticks that were run."),
    ("late_ticks", "late_ticks", "Ticks that began over 2 ms late."),
    ("skipped_ticks", "skipped_ticks", "Ticks that were given up after a stall."),
    ("rejected_messages", "rejected", "Messages and connections that were dropped."),
)


class TableStatus:
    """Asks the table for its status on a thread, and shares each answer among requests."""

    def __init__(self, table: Address) -> None:
        self._table, self._lock = table, threading.Lock()
        self._cached = cached(TTLCache(1, _MAX_AGE))(status_or_problem)

    async def get(self) -> Fields:
        def one_at_a_time() -> Fields:
            with self._lock:
                return self._cached(self._table)

        return await run_in_threadpool(one_at_a_time)


class _Metrics(Collector):
    def __init__(self, status: Fields) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        yield GaugeMetricFamily("shieldwall_up", "Whether the server answers.", "tick" in status)
        yield GaugeMetricFamily("shieldwall_healthy", "The verdict.", not status["problems"])
        problems = GaugeMetricFamily("shieldwall_problem", "Each problem.", labels=["code"])
        for code in sorted({problem["code"] for problem in status["problems"]}):
            problems.add_metric([code], 1)
        yield problems
        for name, key, factor, text in _GAUGES:
            if status.get(key) is not None:
                yield GaugeMetricFamily(f"shieldwall_{name}", text, status[key] * factor)
        for name, key, text in _COUNTERS:
            if key in status:
                yield CounterMetricFamily(f"shieldwall_{name}", text, status[key])
        rates = GaugeMetricFamily("shieldwall_source_hertz", "Frames a second.", labels=["source"])
        for source in status.get("sources", []):
            rates.add_metric([source["name"]], source["rate"])
        yield rates


def monitoring_routes(status: TableStatus, roles: Roles) -> list[Route]:
    async def health(request: Request) -> Response:
        """Anyone gets the verdict. The reasons are for those who may watch."""
        problems = (await status.get())["problems"]
        reasons = {"problems": problems} if roles.of_request(request) >= Role.WATCH else {}
        return JSONResponse({"healthy": not problems, **reasons}, 503 if problems else 200)

    async def metrics(_: Request) -> Response:
        text = generate_latest(_Metrics(await status.get()))
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [Route("/healthz", health), Route("/metrics", requiring(Role.WATCH, roles, metrics))]
