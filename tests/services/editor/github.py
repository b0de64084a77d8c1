"""A stand-in for GitHub, over real git repositories.

Its routes, fields and statuses are those of GitHub's OpenAPI description (@octokit/openapi 24).
"""

import base64
import json
import re
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.services.editor.forges import git

LONGEST_LISTING = 8


class Refusal(Exception):
    pass


class Repository:
    def __init__(self, github, name):
        self.github, self.name, self.folder, self.pulls = github, name, github.folder / name, []
        git(github.folder, "init", "--bare", "-b", "main", name)

    def git(self, *arguments, status=422, **options):
        try:
            return git(self.folder, *arguments, **options).decode().strip()
        except ChildProcessError as error:
            raise Refusal(status, str(error)) from None

    def answer(self, method, path, query, body):
        routes = {
            "GET ": lambda: {"full_name": f"ada/{self.name}", "default_branch": "main"},
            "GET /branches": lambda: [{"name": name} for name in self.branches()],
            "GET /git/ref/(.+)": self.get_ref,
            "GET /git/commits/(.+)": lambda sha: {"tree": {"sha": self.git("rev-parse", f"{sha}^{{tree}}")}},
            "GET /git/trees/(.+)": lambda sha: self.get_tree(sha, "recursive" in query),
            "GET /git/blobs/(.+)": self.get_blob,
            "POST /git/blobs": lambda: self.create_blob(**body),
            "POST /git/trees": lambda: self.create_tree(**body),
            "POST /git/commits": lambda: self.create_commit(**body),
            "POST /git/refs": lambda: self.create_ref(**body),
            "PATCH /git/refs/(.+)": lambda ref: self.update_ref(ref, **body),
            "PUT /contents/(.+)": lambda path: self.create_file(path, **body),
            "POST /pulls": lambda: self.create_pull(**body),
        }
        if path.startswith("/git/") and not self.branches():
            raise Refusal(409, "Git Repository is empty.")
        for route, respond in routes.items():
            if found := re.fullmatch(route, f"{method} {path}"):
                return respond(*found.groups())
        raise Refusal(404, "Not Found")

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def get_ref(self, ref):
        sha = self.git("show-ref", "--verify", "--hash", f"refs/{ref}", status=404)
        return {"ref": f"refs/{ref}", "object": {"type": "commit", "sha": sha}}

    def get_tree(self, sha, is_recursive):
        entries = []
        for line in self.git("ls-tree", "-l", *(["-r", "-t"] if is_recursive else []), sha).splitlines():
            mode, kind, name, size, path = line.split(None, 4)
            sized = {"size": int(size)} if kind == "blob" else {}
            entries.append({"path": path, "mode": mode, "type": kind, "sha": name, **sized})
        is_cut = is_recursive and len(entries) > LONGEST_LISTING
        return {"sha": sha, "tree": entries[:LONGEST_LISTING] if is_cut else entries, "truncated": is_cut}

    def get_blob(self, sha):
        content = git(self.folder, "cat-file", "blob", sha)
        return {
            "sha": sha,
            "size": len(content),
            "encoding": "base64",
            "content": base64.encodebytes(content).decode(),
        }

    def create_blob(self, content, encoding="utf-8"):
        raw = base64.b64decode(content) if encoding == "base64" else content.encode()
        return {"sha": self.git("hash-object", "-w", "--stdin", input=raw)}

    def create_tree(self, tree, base_tree=None):
        index = {"GIT_INDEX_FILE": str(self.folder / uuid.uuid4().hex)}
        self.git("read-tree", base_tree or "--empty", **index)
        lines = [
            f"{each['mode']} {each['sha']}\t{each['path']}"
            if each["sha"]
            else f"0 {'0' * 40}\t{each['path']}"
            for each in tree
        ]
        self.git("update-index", "--index-info", input="\n".join(lines).encode(), **index)
        return {"sha": self.git("write-tree", **index)}

    def create_commit(self, message, tree, parents=()):
        return {"sha": self.git("commit-tree", tree, *(f"-p{each}" for each in parents), "-m", message)}

    def create_ref(self, ref, sha):
        self.git("update-ref", ref, sha, "")
        return self.get_ref(ref.removeprefix("refs/"))

    def update_ref(self, ref, sha, force=False):
        self.github.before_update()
        if not force and self.git("rev-list", f"{sha}..refs/{ref}"):
            raise Refusal(422, "Update is not a fast forward")
        self.git("update-ref", f"refs/{ref}", sha)
        return self.get_ref(ref)

    def create_file(self, path, message, content, branch="main"):
        """Only as a repository's first commit."""
        entry = {"path": path, "mode": "100644", **self.create_blob(content, "base64")}
        commit = self.create_commit(message, self.create_tree([entry])["sha"])
        self.create_ref(f"refs/heads/{branch}", commit["sha"])
        return {"commit": commit}

    def create_pull(self, head, base, title, body=""):
        self.pulls.append((title, head, base))
        return {"html_url": f"{self.github.url}/ada/{self.name}/pull/{len(self.pulls)}"}


class GitHub:
    name, label, token = "github", "GitHub", "github_pat_standin0123456789"

    def __init__(self, folder):
        self.folder, self.repositories, self.before_update = folder, {}, lambda: None

    def create(self, name):
        self.repositories[name] = Repository(self, name)
        return self.folder / name

    def wait_for(self, name):
        pass

    def pulls(self, name):
        return self.repositories[name].pulls

    def answer(self, method, target, authorization, body):
        """Return the status, the headers and the content."""
        address = urlsplit(target)
        path = unquote(address.path)
        if authorization != f"Bearer {self.token}":
            raise Refusal(401, "Requires authentication")
        if path == "/user/repos":
            return 200, {}, [{"full_name": f"ada/{name}"} for name in self.repositories]
        name, rest = re.fullmatch(r"/repos/[^/]+/([^/]+)(.*)", path).groups()
        if name not in self.repositories:
            raise Refusal(404, "Not Found")
        if rest.startswith("/tarball/"):
            if not address.query:
                return 302, {"Location": f"{target}?signed"}, b""
            return 200, {}, git(self.folder / name, "archive", "--format=tgz", "--prefix=ada/", rest[9:])
        content = self.repositories[name].answer(method, rest, parse_qs(address.query), body)
        return 201 if method in ("POST", "PUT") else 200, {}, content


@contextmanager
def github(folder):
    forge = GitHub(folder)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            try:
                status, headers, content = forge.answer(
                    self.command, self.path, self.headers["Authorization"], body
                )
            except Refusal as refusal:
                status, headers, content = refusal.args[0], {}, {"message": refusal.args[1]}
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        forge.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield forge
        server.shutdown()
