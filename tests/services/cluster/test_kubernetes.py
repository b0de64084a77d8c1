import base64
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.client import ok, refusal
from tests.support.model import calls, says

DRAIN = "Drain the node {}: cordon it, and evict its pods?"
TEMPLATE = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
WORKLOAD = {"selector": {"matchLabels": {"app": "a"}}, "template": TEMPLATE}
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


@pytest.fixture
def operator(operator, kubernetes):
    """With a certificate that may do anything, so that only the extension's own limits hold."""
    certificate, key = (path.read_text() for path in kubernetes.authority.issue("root", "system:masters"))
    ca = kubernetes.authority.path.read_text()
    operator.configure(
        "k8s-manager", url=kubernetes.url, ca=ca, client_certificate=certificate, client_key=key
    )
    return operator


def pods_on(kubernetes, node):
    names = kubernetes.kubectl("get", "pods", "--field-selector", f"spec.nodeName={node}", "-o", "name")
    return {name.removeprefix("pod/") for name in names.split()}


def test_a_drain_treats_each_kind_of_pod_as_kubectl_does_and_honours_a_budget(operator, kubernetes):
    kubernetes.create(
        "/apis/apps/v1/namespaces/default/daemonsets", {"metadata": {"name": "agent"}, "spec": WORKLOAD}
    )
    for node in ("ours", "theirs"):
        kubernetes.add_node(node)
        for name, fields in {
            "plain": {"owner": "ReplicaSet/web"},
            "daemon": {"owner": "DaemonSet/agent"},
            "orphan": {"owner": "DaemonSet/gone"},
            "mirror": {"metadata": {"annotations": {"kubernetes.io/config.mirror": "1"}}},
            "unmanaged": {},
            "ended": {"phase": "Succeeded"},
            "scratch": {"owner": "ReplicaSet/web", "volumes": [{"name": "tmp", "emptyDir": {}}]},
        }.items():
            kubernetes.add_pod(f"{node}-{name}", node, **fields)
    operator.open("k8s-manager/kubernetes")

    assert operator.call("kubectl_drain", DRAIN.format("ours"), node="ours").splitlines()[1:] == [
        "default/ours-daemon belongs to a DaemonSet (ignore_daemonsets)",
        "default/ours-orphan belongs to a DaemonSet that is gone (force)",
        "default/ours-scratch has emptyDir data (delete_emptydir_data)",
        "default/ours-unmanaged has no controller to replace it (force)",
    ]
    assert len(pods_on(kubernetes, "ours")) == 7

    kubernetes.add_pod("guarded", "ours", owner="ReplicaSet/db", metadata={"labels": {"app": "db"}})
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}
    kubernetes.create(BUDGETS, {"metadata": {"name": "db"}, "spec": budget})
    counts = {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}
    kubernetes.set_status(f"{BUDGETS}/db", disruptionsAllowed=0, **counts)
    options = {"node": "ours", "ignore_daemonsets": True, "delete_emptydir_data": True, "force": True}
    said = operator.call("kubectl_drain", DRAIN.format("ours"), timeout_seconds=1, **options)
    assert "not drained. Evicted 5 pods" in said
    assert "default/guarded: Cannot evict pod as it would violate the pod's disruption budget" in said

    operator.model.script(calls("kubectl_drain", options), says("Drained."))
    operator.tab.start("Again")
    expect(operator.tab.dialog.locator(".caution")).to_contain_text(["will be lost", "gone for good"])
    with operator.page.expect_response(lambda reply: "eviction" in (reply.request.post_data or "")):
        operator.approve(DRAIN.format("ours"))
    assert "guarded" in pods_on(kubernetes, "ours")
    kubernetes.set_status(f"{BUDGETS}/db", disruptionsAllowed=1)
    operator.tab.wait_until("complete")

    kubernetes.kubectl("drain", "theirs", "--ignore-daemonsets", "--delete-emptydir-data", "--force")
    left = [{name.partition("-")[2] for name in pods_on(kubernetes, node)} for node in ("ours", "theirs")]
    assert left == [{"daemon", "mirror"}] * 2


def test_lists_page_and_search_and_nothing_leads_to_a_secret(operator, kubernetes):
    kubernetes.add_node("busy")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: kubernetes.add_pod(f"many-{n:03}", "busy", phase=None), range(520)))
    variables = [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "DB", "value": "pg://a:hunter2@db/x"}]
    kubernetes.add_pod("leaky", "busy", containers=[{"name": "app", "image": "app", "env": variables}])
    kubernetes.kubectl("create", "secret", "generic", "vault", "--from-literal=key=hunter2")
    kubernetes.kubectl("create", "deployment", "shop", "--image=shop")
    operator.open("k8s-manager/kubernetes")
    tab, rows = operator.tab, operator.region("List of pods").get_by_role("row")

    tab.button("Pods").click()
    tab.field("Search pods").fill("many-")
    expect(rows.nth(1)).to_contain_text("many-000")
    tab.button("Next").click()
    expect(rows.nth(1)).to_contain_text("many-050")
    expect(rows).to_have_count(51)
    tab.field("Search pods").fill("many-519")
    expect(rows).to_contain_text(["Name", "many-519"])
    tab.button("many-519").click()
    expect(operator.region("Log")).to_contain_text("/containerLogs/default/many-519/app?tailLines=200")
    tab.button("Back").click()
    tab.field("Search pods").fill("")
    tab.button("Deployments").click()
    tab.button("shop").click()
    operator.page.get_by_role("spinbutton", name="Replicas").fill("4")
    tab.button("Scale").click()
    operator.approve("Scale the deployment shop, in the namespace default, to 4 replicas?")
    expect(operator.region("Outcome")).to_contain_text("is scaled to 4 replicas")
    assert kubernetes.kubectl("get", "deployment", "shop", "-o", "jsonpath={.spec.replicas}") == "4"

    for name, kind, year in [
        ("a-old", "Warning", 2020),
        ("b-new", "Warning", 2024),
        ("c-fine", "Normal", 2022),
    ]:
        about = {"kind": "Pod", "name": "leaky", "namespace": "default"}
        event = {
            "involvedObject": about,
            "type": kind,
            "message": name,
            "lastTimestamp": f"{year}-01-01T00:00:00Z",
        }
        kubernetes.create("/api/v1/namespaces/default/events", {"metadata": {"name": name}, **event})
    tab.button("Back").click()
    tab.button("Events").click()
    tab.field("Search events").fill("leaky")
    tab.field("Only problems").check()
    events = operator.region("List of events").get_by_role("row")
    expect(events).to_have_count(3)
    expect(events).to_contain_text(["Message", "b-new", "a-old"])

    lines = operator.call("kubectl_get", kind="pods", search="many-", offset=410).splitlines()
    assert (len(lines), lines[1].split("\t")[1], lines[-1]) == (
        102,
        "many-410",
        "There are more, from offset 510.",
    )
    described = operator.call("kubectl_describe", kind="pods", name="leaky")
    assert ("hunter2" in described, "pg://a:[hidden]@db/x" in described) == (False, True)
    assert "is not one of" in operator.call("kubectl_get", kind="secrets")
    assert "does not match" in operator.call("kubectl_logs", namespace="default", pod="../secrets/vault")

    def fetch(path, method="GET"):
        request = {"path": path, "method": method}
        return operator.admin.post("extensions/k8s-manager/connections/cluster", json=request)

    assert b"busy" in base64.b64decode(ok(fetch("/api/v1/nodes/busy"))["body_base64"])
    for path in (
        "secrets",
        "namespaces/default/secrets/vault",
        "namespaces/default%2Fsecrets",
        "nodes/busy%2Fproxy",
    ):
        assert refusal(fetch(f"/api/v1/{path}")) == (403, "forbidden")
    assert refusal(fetch("/api/v1/nodes/busy", "PATCH")) == (403, "forbidden")
