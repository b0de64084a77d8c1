"""What this process counts for Prometheus. No label holds a user or anything that one wrote."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

requests = Counter(
    "switchboard_model_requests", "Requests to models, by how they ended", ["model", "outcome"]
)
attempts_failed = Counter(
    "switchboard_provider_failures", "Attempts that failed before any output", ["model", "code"]
)
tokens = Counter("switchboard_tokens", "Tokens used", ["model", "direction"])
cost = Counter("switchboard_cost_dollars", "What was used, where its price is known", ["model"])
first_output = Histogram(
    "switchboard_first_output_seconds", "From a request to its first output", ["model"], buckets=SECONDS
)
turns = Gauge("switchboard_running_turns", "Turns that are running")
sockets = Gauge("switchboard_open_sockets", "Sockets and event streams that are open")
loop_delay = Histogram(
    "switchboard_loop_delay_seconds", "How late the event loop wakes, sampled each second", buckets=SECONDS
)
