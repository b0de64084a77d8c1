"""nginx on loopback, with the project's own example as its configuration."""

import subprocess
from contextlib import contextmanager

from tests.services import programs
from tests.support.server import ROOT

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, port, servers, **replacements):
    program = programs.find_program("nginx", "nginx-light", "usr/sbin")
    certificate = ["-subj", "/CN=switchboard.test", "-keyout", "privkey.pem", "-out", "fullchain.pem"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *certificate], cwd=folder, check=True, capture_output=True
    )
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for old, new in {
        "server 127.0.0.1:8000;": "".join(f"server 127.0.0.1:{each.port};" for each in servers),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/example.org": str(folder),
        **replacements,
    }.items():
        assert old in site
        site = site.replace(old, new)
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY)
    own = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{own} http {{ access_log off; {paths} {site} }}")
    command = [program, "-c", folder / "nginx.conf", "-e", folder / "nginx.log"]
    with programs.running(command, lambda: programs.is_listening(port)):
        yield
