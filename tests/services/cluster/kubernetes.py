"""A real kube-apiserver with etcd on loopback, and a stand-in for the kubelets that it would have."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2

from tests.services.programs import conda_programs, daemons
from tests.support.certificates import Authority
from tests.support.server import ROOT, eventually, free_port


@dataclass
class Kubernetes:
    url: str
    authority: Authority
    programs: Path
    kubeconfig: Path
    api: httpx2.Client
    kubelet_port: int

    def kubectl(self, *words, input=None):
        command = [self.programs / "kubectl", "--kubeconfig", self.kubeconfig, *words]
        command += ["--cache-dir", self.kubeconfig.with_name("cache")]
        done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sign_up(self):
        """Make the account that the set-up screen offers, and return its token."""
        self.kubectl("apply", "-f", ROOT / "extensions/bundled/k8s-manager/rbac.yaml")
        return self.kubectl("create", "token", "switchboard", "-n", "kube-system").strip()

    def create(self, path, body):
        return self.api.post(path, json=body).raise_for_status().json()

    def set_status(self, path, **status):
        headers = {"Content-Type": "application/merge-patch+json"}
        content = json.dumps({"status": status})
        self.api.patch(f"{path}/status", content=content, headers=headers).raise_for_status()

    def add_node(self, name):
        status = {
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.kubelet_port}},
            "nodeInfo": {"kubeletVersion": "v1.34.3"},
        }
        self.create("/api/v1/nodes", {"metadata": {"name": name}, "status": status})

    def set_ready(self, name, is_ready):
        stopped = {"status": "False", "reason": "KubeletNotReady", "message": "container runtime is down"}
        condition = {"type": "Ready", **({"status": "True"} if is_ready else stopped)}
        self.set_status(f"/api/v1/nodes/{name}", conditions=[condition])

    def add_pod(self, name, node, *, owner=None, phase="Running", metadata=None, **spec):
        """With no grace period, an evicted pod goes without a kubelet to confirm it."""
        metadata = {"name": name, **(metadata or {})}
        if owner:
            kind, _, owner_name = owner.partition("/")
            reference = {"apiVersion": "apps/v1", "kind": kind, "name": owner_name, "uid": owner_name}
            metadata["ownerReferences"] = [{**reference, "controller": True}]
        containers = [{"name": "app", "image": "app:1"}]
        spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": containers, **spec}
        pods = "/api/v1/namespaces/default/pods"
        self.create(pods, {"metadata": metadata, "spec": spec})
        if phase:
            self.set_status(f"{pods}/{name}", phase=phase, conditions=[{"type": "Ready", "status": "True"}])


@contextmanager
def kubelet(certificate, key):
    """It serves only logs, which say what was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"A line from {self.path}\n".encode())

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.server_port
        server.shutdown()


def _is_ready(api):
    try:
        return api.get("/readyz").is_success and api.get("/api/v1/namespaces/default").is_success
    except httpx2.TransportError:
        return False


@contextmanager
def kubernetes(folder):
    programs = conda_programs("kubernetes", "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")
    folder.mkdir()
    authority, port = Authority(folder), free_port()
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    serving, admin = authority.issue("127.0.0.1"), authority.issue("admin", group="system:masters")
    url = f"https://127.0.0.1:{port}"
    kubeconfig = {
        "clusters": [{"name": "t", "cluster": {"server": url, "certificate-authority": str(authority.path)}}],
        "users": [{"name": "t", "user": {"client-certificate": str(admin[0]), "client-key": str(admin[1])}}],
        "contexts": [{"name": "t", "context": {"cluster": "t", "user": "t"}}],
        "current-context": "t",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    context = ssl.create_default_context(cafile=authority.path)
    context.load_cert_chain(*admin)
    with (
        daemons(folder) as start,
        kubelet(*serving) as kubelet_port,
        httpx2.Client(base_url=url, verify=context, trust_env=False, timeout=30) as api,
    ):
        start(
            programs / "etcd",
            *(f"--{each}-client-urls={store}" for each in ("listen", "advertise")),
            *(f"--{each}-peer-urls={peers}" for each in ("listen", "initial-advertise")),
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
        )
        start(
            programs / "kube-apiserver",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--tls-cert-file={serving[0]}",
            f"--tls-private-key-file={serving[1]}",
            f"--client-ca-file={authority.path}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={url}",
            f"--service-account-key-file={serving[0]}",
            f"--service-account-signing-key-file={serving[1]}",
            "--service-cluster-ip-range=10.96.0.0/24",
            # No controller runs, to make the account that this would wait for.
            "--disable-admission-plugins=ServiceAccount",
        )
        eventually(lambda: _is_ready(api), 90)
        yield Kubernetes(url, authority, programs, folder / "kubeconfig", api, kubelet_port)
