"""The Cluster mode, on a real kube-apiserver with a node for every ten pods."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks.wide.person import person_at
from tests.services.cluster.kubernetes import kubernetes
from tests.support.client import ok

CROWDED = 110


def fill(cluster, nodes, pods):
    """The first node is as full as a kubelet allows, and the last is not ready."""

    def add_pod(number):
        node = 0 if number < CROWDED else 1 + number % (nodes - 1)
        cluster.add_pod(f"pod-{number:04}", f"node-{node:03}", owner="ReplicaSet/web", phase=None)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(cluster.add_node, (f"node-{number:03}" for number in range(nodes))))
        list(pool.map(add_pod, range(pods)))
    cluster.set_ready(f"node-{nodes - 1:03}", False)


def make_operators():
    from django.contrib.auth.models import Group

    from switchboard.accounts.models import User

    Group.objects.create(name="operators").user_set.add(User.objects.get(username="user"))


def run(bench):
    nodes, pods = 50 * bench.scale, 500 * bench.scale
    with tempfile.TemporaryDirectory() as folder, kubernetes(Path(folder) / "run") as cluster:
        fill(cluster, nodes, pods)
        bench.inside(make_operators)
        settings = {"url": cluster.url, "ca": cluster.authority.path.read_text(), "token": cluster.sign_up()}
        change = {"is_enabled": True, "groups": ["operators"], "settings": settings}
        ok(bench.admin.put("admin/extensions/k8s-manager", json=change))
        with person_at(bench) as person:
            operate(bench, person, pods)


def operate(bench, person, pods):
    def timed(feature, door, work, repeats=1):
        bench.time(f"Cluster: {feature}", door, f"{pods:,} pods", work, repeats)

    call, last = person.has_model_call, f"pod-{pods - 1:04}"
    visit = partial(person.visits, "/m/k8s-manager/kubernetes")
    timed("open, to the first nodes", "Page", lambda: visit("td", "node-049"), 3)
    timed("open, to a node's alert", "Page", lambda: visit("[role=status]", "is not ready"))
    timed("the first pods", "Page", lambda: person.clicks("Pods", "td", "pod-0049"))
    timed("search every pod", "Page", lambda: person.enters("Search pods", last, "td", last, key=None))
    timed("kubectl_get", "Tool", lambda: call("kubectl_get", "pod-0099", kind="pods"), 3)
    timed("kubectl_get, searching", "Tool", lambda: call("kubectl_get", last, kind="pods", search=last))
    timed(
        "kubectl_describe",
        "Tool",
        lambda: call("kubectl_describe", "pod-0109", kind="nodes", name="node-000"),
        3,
    )
    drain = partial(call, "kubectl_drain", f"Evicted {CROWDED} pods", is_asked=True, node="node-000")
    timed(f"kubectl_drain of {CROWDED} pods", "Tool", drain)
