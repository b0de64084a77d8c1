import json

from playwright.sync_api import expect

from tests.services.cluster.ceph import PASSWORD, USERNAME


def test_pools_and_osds_change_only_as_approved(operator, ceph):
    operator.configure(
        "ceph-manager", url=ceph.url, ca=ceph.certificate, username=USERNAME, password=PASSWORD
    )
    operator.open("ceph-manager/ceph")
    tab, outcome = operator.tab, operator.region("Outcome")

    def marked_in():
        return ceph.ask("osd", "dump")["osds"][1]["in"]

    question = "Mark OSD 0 1 on node-2 out, and move the data to other OSDs?"
    assert "node-2 does not have OSD 0" in operator.call("ceph_osd_out", question, host="node-2", ids=[0, 1])
    tab.button("Mark out osd.1").click()
    operator.approve("Mark OSD 1 on node-2 out, and move the data to other OSDs?", "Deny")
    expect(outcome).to_contain_text("denied")
    assert marked_in()
    ceph.run("ceph", "osd", "out", 1)
    operator.call("ceph_osd_in", "Mark OSD 1 on node-2 in, and move data back?", host="node-2", ids=[1])
    assert marked_in()

    tab.button("Pools").click()
    operator.page.get_by_role("textbox", name="Name").fill("backups")
    tab.button("Create").click()
    operator.approve("Create the pool backups, for rbd?")
    expect(outcome).to_have_text("The pool backups is created.", timeout=60_000)
    change = {"pool": "backups", "property": "quota_max_bytes", "value": 1 << 20}
    operator.call("ceph_pool_set", "Set quota_max_bytes of the pool backups to 1048576?", **change)
    assert ceph.ask("osd", "pool", "get-quota", "backups")["quota_max_bytes"] == 1 << 20
    expect(operator.region("All pools").get_by_role("row", name="backups")).to_contain_text("1 MiB")
    tab.check_accessibility()

    change = {"pool": "backups", "property": "min_size", "value": 9}
    assert "min_size must be" in operator.call(
        "ceph_pool_set", "Set min_size of the pool backups to 9?", **change
    )
    assert "There is no pool" in operator.call("ceph_pool_delete", "Delete the pool backup?", pool="backup")
    operator.call("ceph_pool_delete", "Delete the pool backups?", pool="backups")
    assert "backups" not in ceph.ask("osd", "pool", "ls")
    assert json.loads(operator.call("ceph_status"))["osds"] == {"total": 3, "up": 3, "in": 3}
