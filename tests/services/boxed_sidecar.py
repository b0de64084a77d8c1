"""A sidecar on the standard library alone, which reports what its container lets it see and do."""

import base64
import hmac
import json
import os
import socket
import socketserver
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from pathlib import Path

KEY = base64.b64decode(os.environ["SWITCHBOARD_SIGNING_SECRET"].removeprefix("whsec_"))


def can_write(path):
    try:
        Path(path).write_text("")
    except OSError:
        return False
    return True


def report():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "uid": os.getuid(),
        "capabilities": int(status["CapBnd"], 16),
        "no_new_privileges": int(status["NoNewPrivs"]),
        "writable": [path for path in ("/open/file", "/tmp/file") if can_write(path)],
        "interfaces": [name for _, name in socket.if_nameindex()],
        "variables": sorted(name for name in os.environ if name.startswith(("SWITCHBOARD", "CONTAINERS"))),
    }


def publish(call, result):
    server = HTTPConnection("localhost")
    server.sock = socket.socket(socket.AF_UNIX)
    server.sock.connect(os.environ["SWITCHBOARD_API_SOCKET"])
    event = {"event": f"tool.result.{call['callId']}", "data": {"result": result}}
    server.request("POST", "/api/v1/events", json.dumps(event), {"Authorization": f"Bearer {call['token']}"})
    server.getresponse().read()
    server.close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + body
        signature = f"v1,{base64.b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
        assert hmac.compare_digest(signature, self.headers["webhook-signature"])
        message = json.loads(body)
        is_call = message["type"] == "tool.call"
        if is_call and message["data"]["args"].get("megabytes"):
            self.hoard = b"x" * (message["data"]["args"]["megabytes"] << 20)
        self.send_response(202 if is_call else 204)
        self.send_header("Content-Length", 0)
        self.end_headers()
        if is_call:
            publish(message["data"], report())

    def log_message(self, *_):
        pass


if path := os.environ.get("SWITCHBOARD_SOCKET"):
    socketserver.ThreadingUnixStreamServer(path, Handler).serve_forever()
else:
    socketserver.ThreadingTCPServer(("", int(os.environ["PORT"])), Handler).serve_forever()
