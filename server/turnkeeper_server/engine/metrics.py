"""What one node counts, for Prometheus. Nothing is labelled with a name, a key or an id."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
SLOW = (0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600)


class Metrics:
    """Each part of the server declares here what it counts."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

    def gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"turnkeeper_{name}", meaning, registry=self.registry)

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"turnkeeper_{name}", meaning, labels, registry=self.registry)

    def seconds(
        self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(
            f"turnkeeper_{name}_seconds", meaning, labels, registry=self.registry, buckets=buckets
        )
