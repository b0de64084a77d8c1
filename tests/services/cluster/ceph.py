"""A real Ceph on loopback: a monitor, a manager with its Dashboard, and in-memory OSDs."""

import json
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.services.programs import daemons, find_program, is_listening
from tests.support.server import eventually, free_port
from tests.support.system import apt_install

HOSTS = ["node-1", "node-2", "node-3"]
USERNAME, PASSWORD = "switchboard", 'a "quoted" Tr0mbone!'

CONFIGURATION = """
[global]
fsid = {fsid}
mon host = v2:127.0.0.1:{port}
public addr = 127.0.0.1
cluster addr = 127.0.0.1
auth cluster required = none
auth service required = none
auth client required = none
auth allow insecure global id reclaim = false
ms mon client mode = crc
run dir = {folder}
crash dir = {folder}
keyring = /dev/null
log file = {folder}/$name.log
mon cluster log file = {folder}/cluster.log
mon data = {folder}/mon
mgr data = {folder}/mgr
osd data = {folder}/osd-$id
osd objectstore = memstore
osd pool default size = 2
osd pool default pg autoscale mode = off
mon allow pool delete = true
mon data avail warn = 1
mon data avail crit = 1
mgr initial modules = dashboard
mgr stats period = 1
mgr tick period = 1
mon mgr digest period = 1
paxos propose interval = 0.05
"""


@dataclass
class Ceph:
    folder: Path
    url: str

    @property
    def certificate(self):
        return (self.folder / "dashboard.crt").read_text()

    def command(self, program, *words):
        return [program, "--conf", self.folder / "ceph.conf", *map(str, words)]

    def run(self, program, *words, input=None):
        done = subprocess.run(
            self.command(program, *words), input=input, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, *words):
        return json.loads(self.run("ceph", *words, "--format", "json"))


def install():
    if not Path("/usr/share/ceph/mgr/dashboard").exists():
        apt_install("ceph-mon", "ceph-osd", "ceph-mgr", "ceph-mgr-dashboard")
    find_program("ceph-mgr", "ceph-mgr")


def self_signed(folder):
    """As Ceph makes one: with no address in it."""
    certificate, key = folder / "dashboard.crt", folder / "dashboard.key"
    request = ["req", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ceph-dashboard", "-keyout", key]
    signed = subprocess.run(["openssl", *request], check=True, capture_output=True).stdout
    signing = ["x509", "-req", "-signkey", key, "-out", certificate]
    subprocess.run(["openssl", *signing], input=signed, check=True, capture_output=True)
    return certificate, key


@contextmanager
def ceph(folder):
    install()
    fsid, port, dashboard = uuid.uuid4(), free_port(), free_port()
    (folder / "mgr").mkdir(parents=True)
    (folder / "ceph.conf").write_text(CONFIGURATION.format(fsid=fsid, port=port, folder=folder))
    cluster = Ceph(folder, f"https://127.0.0.1:{dashboard}")
    address = f"[v2:127.0.0.1:{port}]"
    cluster.run("monmaptool", "--create", "--fsid", fsid, "--addv", "a", address, folder / "monmap")
    cluster.run("ceph-mon", "--mkfs", "-i", "a", "--monmap", folder / "monmap")
    # Before the manager starts, or its Dashboard would listen on every interface.
    options = {"server_addr": "127.0.0.1", "ssl_server_port": dashboard}
    with daemons(folder) as start, ThreadPoolExecutor() as pool:
        start(*cluster.command("ceph-mon", "-f", "-i", "a", "--public-addr", f"127.0.0.1:{port}"))
        for name, value in options.items():
            cluster.run("ceph", "config", "set", "mgr", f"mgr/dashboard/{name}", value, "--force")
        for name, pem in zip(("crt", "key"), self_signed(folder), strict=True):
            cluster.run("ceph", "config-key", "set", f"mgr/dashboard/{name}", "-i", pem)
        start(*cluster.command("ceph-mgr", "-f", "-i", "a"))

        def add_osd(number):
            key = uuid.uuid4()
            (folder / f"osd-{number}").mkdir()
            cluster.run("ceph", "osd", "new", key, number)
            cluster.run("ceph-osd", "-i", number, "--mkfs", "--osd-uuid", key)
            place = f"root=default host={HOSTS[number]}"
            start(*cluster.command("ceph-osd", "-f", "-i", number, "--crush-location", place))

        list(pool.map(add_osd, range(len(HOSTS))))
        eventually(lambda: is_listening(dashboard), 90)
        # As the set-up screen has it.
        cluster.run("ceph", "dashboard", "ac-role-create", USERNAME)
        for scope in ("osd read update", "pool read create update delete"):
            cluster.run("ceph", "dashboard", "ac-role-add-scope-perms", USERNAME, *scope.split())
        cluster.run("ceph", "dashboard", "ac-user-create", USERNAME, USERNAME, "-i", "-", input=PASSWORD)
        cluster.run("ceph", "osd", "pool", "create", "volumes", 8)
        cluster.run("ceph", "osd", "pool", "application", "enable", "volumes", "rbd")
        eventually(lambda: cluster.ask("osd", "stat")["num_up_osds"] == len(HOSTS), 90)
        yield cluster
