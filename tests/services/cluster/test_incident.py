"""From an empty set-up screen to a drained node, against Kubernetes, Ceph and sshd."""

import base64
import json

from playwright.sync_api import expect

from tests.services.cluster.ceph import HOSTS, PASSWORD, USERNAME
from tests.support.model import calls, says


def fill_in(operator, fields, found):
    for label, value in fields.items():
        operator.tab.field(label).fill(value)
    operator.tab.button("Save").click()
    expect(operator.page.get_by_text(found)).to_be_visible()


def set_up(operator, kubernetes, ceph, sshd):
    tab, ssh = operator.tab, sshd.settings(HOSTS)
    certificate = kubernetes.authority.path.read_text()
    fill_in(operator, {"API server": kubernetes.url, "Token": kubernetes.token}, "CERTIFICATE_VERIFY_FAILED")
    fill_in(operator, {"CA certificate": certificate}, "Connected. Its first node")
    tab.check_accessibility()
    tab.button("Done").click()
    # Now, so that the wait for the next look at the nodes passes during the rest.
    kubernetes.set_ready("node-3", False)

    operator.go_to("Ceph")
    account = {"Dashboard address": ceph.url, "Username": USERNAME, "Password": "wrong"}
    fill_in(operator, {**account, "CA certificate": ceph.certificate}, "refused the sign-in")
    fill_in(
        operator, {"Password": PASSWORD, "Reporting period, in seconds": "2"}, "Connected. It has 3 OSDs."
    )
    tab.button("Done").click()

    operator.go_to("Hosts")
    key = {"Private key": ssh["private_key"], "Its passphrase, if it has one": ssh["passphrase"]}
    fill_in(operator, {"Hosts": ssh["hosts"], "Username": ssh["username"], **key}, sshd.known_line())
    fill_in(operator, {"Host keys": ssh["known_hosts"]}, "Connected to 3 hosts.")
    tab.button("Done").click()


def offered(operator):
    operator.model.script(says("Hello."))
    operator.tab.ask("Hi")
    return {tool["function"]["name"] for tool in operator.model.requests[-1].get("tools", [])}


def content_of(reply):
    is_relayed = "/connections/" in reply.url
    return base64.b64decode(reply.json()["body_base64"]).decode() if is_relayed else reply.text()


def test_a_node_fails_all_three_react_and_the_model_drains_it(operator, kubernetes, ceph, sshd):
    tab, page, model = operator.tab, operator.page, operator.model
    for node in HOSTS:
        kubernetes.add_node(node)
        kubernetes.add_pod(f"web-on-{node}", node, owner="ReplicaSet/web")
    ceph.run("rados", "-p", "volumes", "put", "a-volume", "-", input="Data that must move.")
    replies = []
    page.on("response", lambda reply: "/extensions" in reply.url and replies.append(reply))

    tab.open(model=model)
    assert not {"kubectl_get", "ceph_status", "node_run"} & offered(operator)
    assert not [reply.url for reply in replies if "-manager" in reply.url]
    page.get_by_role("navigation", name="Modes").get_by_role("link", name="Cluster").click()
    set_up(operator, kubernetes, ceph, sshd)
    assert {"kubectl_get", "ceph_status", "node_run"} <= offered(operator)

    tab.button("Ceph: osd.2 (up, in) on node-3.").click()
    expect(operator.region("OSDs on unhealthy nodes").get_by_role("row")).to_contain_text(["OSD", "osd.2"])
    tab.check_accessibility()
    page.get_by_role("button", name="Hosts: node-3 has load").click()
    expect(operator.region("Busiest processes")).to_contain_text("%CPU")
    tab.check_accessibility()
    tab.button("Kubernetes: node-3 is not ready.").click()
    expect(operator.region("Conditions")).to_contain_text("container runtime is down")
    expect(operator.region("List of pods")).to_contain_text("web-on-node-3")
    tab.check_accessibility()

    model.script(
        calls("kubectl_drain", {"node": "node-3", "ignore_daemonsets": True}),
        calls("ceph_osd_out", {"host": "node-3", "ids": [2]}),
        calls("ceph_wait_rebalance", {}),
        calls("kubectl_cordon", {"node": "node-3"}),
        says("node-3 is out of service."),
    )
    tab.start("Drain node-3, let Ceph rebalance, cordon it")
    expect(tab.dialog).to_contain_text("Drain the node node-3")
    assert kubernetes.kubectl("get", "node", "node-3", "-o", "jsonpath={.spec.unschedulable}") == ""
    operator.approve("Drain the node node-3: cordon it, and evict its pods?")
    operator.approve("Mark OSD 2 on node-3 out, and move the data to other OSDs?")
    expect(tab.dialog).to_contain_text("Cordon the node", timeout=120_000)
    groups = ceph.ask("pg", "ls")["pg_stats"]
    assert {(each["state"], *sorted(each["acting"])) for each in groups} == {("active+clean", 0, 1)}
    operator.approve("Cordon the node node-3, so that no new pods go to it?")
    tab.wait_until("complete")

    assert "NotReady,SchedulingDisabled" in kubernetes.kubectl("get", "node", "node-3")
    pods = kubernetes.kubectl("get", "pods", "-o", "name").split()
    assert [pod for pod in pods if "web-on" in pod] == ["pod/web-on-node-1", "pod/web-on-node-2"]
    assert [osd["in"] for osd in ceph.ask("osd", "dump")["osds"]] == [1, 1, 0]
    assert ceph.run("rados", "-p", "volumes", "get", "a-volume", "-") == "Data that must move."

    kubernetes.set_ready("node-3", True)
    tab.button("Uncordon").click()
    operator.approve("Uncordon the node node-3, so that it takes new pods?")
    expect(operator.region("Outcome")).to_have_text("node-3 takes new pods again.")
    expect(page.get_by_role("button", name="node-3 ").filter(has_text=":")).to_have_count(0)
    tab.button("Back").click()
    expect(operator.region("List of nodes").get_by_role("row", name="node-3")).to_contain_text("Ready")

    seen = json.dumps(model.requests) + "".join(content_of(reply) for reply in replies if reply.ok)
    assert "container runtime is down" in seen
    for secret in (kubernetes.token, "Tr0mbone", sshd.settings([])["private_key"].split("\n")[3]):
        assert secret not in seen
    page.get_by_role("link", name="Chat", exact=True).click()
    assert not {"kubectl_get", "ceph_status", "node_run"} & offered(operator)
