"""What one node counts, for Prometheus. Nothing is labelled with a name, a key or an id."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_SLOW = (0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"turnkeeper_{name}", meaning, registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"turnkeeper_{name}", meaning, labels, registry=registry)

        def seconds(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(
                f"turnkeeper_{name}_seconds", meaning, labels, registry=registry, buckets=buckets
            )

        self.queue_depth = gauge("queue_depth", "Waiting entries, in all sessions")
        self.running_turns = gauge("running_turns", "Turns that are running, on all harnesses")
        self.due_tasks = gauge("due_tasks", "Tasks that are due and haven't started")
        self.connections = gauge("connections", "Open websockets")
        self.wait_seconds = seconds("wait", "From a prompt's acceptance to its turn", _SLOW)
        self.turn_seconds = seconds("turn", "A turn's length", _SLOW, "state")
        self.commit_seconds = seconds("commit", "Writing one commit to disk", _QUICK)
        self.conflicts = counter("conflicts", "Commits that were decided again")
        self.dropped_viewers = counter("dropped_viewers", "Sockets cut off for not reading")
        self.run_delay_seconds = seconds("run_delay", "From a run's due time to its start", _SLOW)
        self.late_runs = counter("late_runs", "Runs that started over a minute late")
        self.runs = counter("runs", "Runs that ended", "result")
        self.failed_attempts = counter("failed_delivery_attempts", "Webhook attempts that failed")
        self.failed_deliveries = counter("failed_deliveries", "Webhooks that were given up")
