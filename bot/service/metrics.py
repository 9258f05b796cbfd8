"""What Prometheus is told."""

from collections import Counter as Totals
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from bot.service.workspace import Workspace


class Metrics:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.registry = registry = CollectorRegistry()
        self.posts = Counter(
            "roundzero_posts", "Posts sent or held back", ["kind", "shadow"], registry=registry
        )
        self.failures = Counter("roundzero_failures", "Attempts at a change that failed", registry=registry)
        self.review_seconds = Histogram(
            "roundzero_review_seconds", "Time to fetch, review and post", registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        """These outlast a restart. No label names a project, since anyone local can read them."""
        workspace = self._workspace
        gauges = {
            "queue": ("Changes that await a look", sum(workspace.queue.waiting().values())),
            "parked": (
                "Changes that failed too often",
                sum(f.due is None for f in workspace.queue.failures()),
            ),
            "stopped_kinds": (
                "Kinds of suggestion stopped for low precision",
                len(workspace.outcomes.stops()),
            ),
            "last_poll_timestamp_seconds": (
                "The last poll that worked",
                workspace.ledger.time("polled") or 0,
            ),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"roundzero_{name}", meaning, value)
        yield CounterMetricFamily("roundzero_requests", "REST requests to Gerrit", workspace.gerrit.requests)
        totals = Totals[tuple[str, str, str]]()
        for tally in workspace.outcomes.tallies():
            states = {
                "open": tally.posted - tally.decided,
                "right": tally.right,
                "wrong": tally.decided - tally.right,
            }
            totals.update(
                {(tally.subject, str(tally.shadow).lower(), state): n for state, n in states.items()}
            )
        outcomes = GaugeMetricFamily(
            "roundzero_outcomes",
            "How suggestions and estimates turned out",
            labels=["subject", "shadow", "outcome"],
        )
        for labels, count in totals.items():
            outcomes.add_metric(labels, count)
        yield outcomes
