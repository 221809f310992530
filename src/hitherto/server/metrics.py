"""What Prometheus is told. No label holds anything that a user wrote, or who they are."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import Scope


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "hitherto_requests", "HTTP requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram("hitherto_request_seconds", "Time to answer.", ["route"], registry=registry)
        self.sockets = Gauge("hitherto_sockets", "Open sockets.", registry=registry)
        self.private_libraries = Gauge(
            "hitherto_private_libraries", "Libraries in memory.", registry=registry
        )
        self.replies = Counter("hitherto_replies", "Replies in the app.", ["ending"], registry=registry)

    def count_request(self, scope: Scope, status: int, seconds: float) -> None:
        self._requests.labels(route_name(scope), status).inc()
        self._seconds.labels(route_name(scope)).observe(seconds)


def route_name(scope: Scope) -> str:
    return str(getattr(scope.get("route"), "name", "none"))
