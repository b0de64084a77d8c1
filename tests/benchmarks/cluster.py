"""Times the Cluster mode on 500 nodes and 5,000 pods: `.venv/bin/pytest -s tests/benchmarks/cluster.py`."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.services.cluster.conftest import browser, kubernetes, new_tab, operator, starting  # noqa: F401

NODES, PODS, FAILING = 500, 5000, 200


@contextmanager
def timed(what):
    started = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - started:.2f} s")


def test_a_large_cluster(operator, kubernetes):  # noqa: F811
    def add_pod(number):
        node = f"node-{max(0, number - 100) % NODES:03}"
        kubernetes.add_pod(f"pod-{number:04}", node, owner="ReplicaSet/web", phase=None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(kubernetes.add_node, (f"node-{number:03}" for number in range(NODES))))
        list(pool.map(add_pod, range(PODS)))
    ca = kubernetes.authority.path.read_text()
    operator.configure("k8s-manager", url=kubernetes.url, ca=ca, token=kubernetes.token)
    tab = operator.tab

    with timed("From the address to the first page of nodes"):
        operator.open("k8s-manager/kubernetes")
        tab.button("node-049").wait_for()
    with timed("The first page of pods"):
        tab.button("Pods").click()
        tab.button("pod-0049").wait_for()
    with timed("Searching every pod"):
        tab.field("Search pods").fill("pod-4999")
        tab.button("pod-4999").wait_for()
    with timed("Draining a node of 110 pods, with its approval"):
        question = "Drain the node node-000: cordon it, and evict its pods?"
        assert "Evicted 110 pods" in operator.call("kubectl_drain", question, node="node-000")
    for number in range(FAILING):
        kubernetes.set_ready(f"node-{number:03}", False)
    with timed(f"From the last of {FAILING} nodes failing to the alert"):
        expect(operator.page.get_by_text(f"and {FAILING - 3} more are not ready")).to_be_visible()
