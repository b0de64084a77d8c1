import json
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.errors import InvalidPackage
from extensions.models import Extension
from extensions.package import read_path
from extensions.runtimes.mcp.pasted import draft_of, entries_in
from switchboard.core.errors import Invalid
from tests.support.client import ok, refusal, signed_in
from tests.support.mcp import STDIO, paste, remote
from tests.support.packages import write_package
from tests.support.server import free_port
from tests.support.service import Service

ENTRY = '{"type": "http", "url": "https://example.com/mcp"}'


def drafts(text):
    return [draft_of(name, entry) for name, entry in entries_in(text).items()]


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{"Docs": {ENTRY}}}}}',
        f'{{"inputs": [], "servers": {{"Docs": {ENTRY}}}}}',
        f'{{"editor.tabSize": 2, "mcp": {{"servers": {{"Docs": {ENTRY}}}}}}}',
        f'{{"Docs": {ENTRY}}}',
        f'"Docs": {ENTRY},',
        f'"mcpServers": {{"Docs": {ENTRY}}}',
        f'\ufeff{{\r\n  // Mine\r\n  "mcpServers": {{"Docs": {ENTRY},}},\r\n}}\r\n',
        f'```json\n{{"mcpServers": {{\u00a0"Docs": {ENTRY}}}}}\n```',
        '{"name": "Docs", "serverUrl": " https://example.com/mcp "}',
    ],
)
def test_each_way_of_pasting_gives_the_same_server(text):
    (draft,) = drafts(text)
    assert (draft.fields["id"], draft.fields["entry"]) == ("docs", "https://example.com/mcp")


@pytest.mark.parametrize(
    ("text", "slug", "entry", "secrets"),
    [
        (" https://mcp.example.com/mcp\n", "example-com", "https://mcp.example.com/mcp", []),
        ("https://a.test/mcp?key=k1", "a-test", "https://a.test/mcp?${url_query}", ["key=k1"]),
        (f"https://a.test/s/{'a1' * 16}/mcp", "a-test", "https://a.test/s/${url_key}/mcp", ["a1" * 16]),
        ('{"command": "npx -y @acme/notes@1.2"}', "notes", "npx -y @acme/notes@1.2", []),
        (
            '{"command": "cmd", "args": ["/c", "npx", "db", "pg://u:p@h"]}',
            "db",
            "npx db '${argument_url}'",
            ["pg://u:p@h"],
        ),
        (
            '{"command": ["npx", "x", "--token=t"], "env": {"PORT": 1}}',
            "x",
            "npx x '--token=${argument_token}'",
            ["t", "1"],
        ),
    ],
)
def test_a_name_is_found_and_secrets_are_taken_out(text, slug, entry, secrets):
    (draft,) = drafts(text)
    assert (draft.fields["id"], draft.fields["entry"], list(draft.values.values())) == (slug, entry, secrets)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("example.com/mcp", "neither a URL nor JSON"),
        ('{"mcpServers": {"a": {"url": "https://a.test"}}', "not valid JSON: line 1"),
        ("{“url”: “https://a.test”}", "curly quotes"),
        ('{"mcpServers": {}}', "no server"),
        ('{"url": "ws://a.test"}', "must start with https://"),
        ("https://me:secret@a.test/mcp", '"headers"'),
        ('{"url": "https://a.test", "headers": {"A": "${input:pat}"}}', "Replace ${input:pat}"),
        ('{"command": "no-such-program"}', "no program no-such-program"),
        ('{"command": "npx", "args": "-y x"}', "args: Input should be a valid list"),
        ('{"a":' * 3000, "not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(Invalid) as caught:
        drafts(text)
    assert cause in caught.value.message


KEYS = st.sampled_from(["mcpServers", "servers", "url", "command", "args", "env", "headers", "oauth", "name"])
LEAVES = (
    st.none() | st.booleans() | st.text(max_size=5) | st.sampled_from(["npx", "https://a.test", "http://["])
)


@given(
    st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))
)
def test_any_json_gives_drafts_or_a_plain_error(value):
    try:
        assert all(draft.fields["id"] for draft in drafts(json.dumps(value)))
    except Invalid as error:
        assert error.message  # noqa: PT017


def test_a_server_that_cannot_be_used_is_explained_and_leaves_nothing(admin):
    crash = "import os, sys; sys.exit('Bad key ' + os.environ['KEY'])"
    with Service() as site, remote("bearer") as guarded:
        site.replies["/"] = 200, {"Content-Type": "text/html"}, b"<p>Welcome"
        site.replies["/sse"] = site.replies["/api"] = 405, {}, b""
        for config, cause in [
            (f"http://127.0.0.1:{free_port()}/mcp", "cannot be reached"),
            (f"{site.url}/", "is a web page"),
            (f"{site.url}/api", "answered 405 Method Not Allowed. Check the path"),
            (f"{site.url}/sse", "try /mcp in place of /sse"),
            (guarded.url, "To give it a token"),
            (
                {"url": guarded.url, "headers": {"Authorization": "Bearer wrong"}},
                "401 Unauthorized. Check its token",
            ),
            (
                {"url": guarded.url, "headers": {"Authorization": "Bearer é"}},
                "Header Authorization must be one line",
            ),
            (
                {"command": sys.executable, "args": ["-c", crash], "env": {"KEY": "the-secret-key"}},
                "exited with status 1. It last wrote:\nBad key [secret]",
            ),
        ]:
            assert cause in paste(admin, config, name="test-broken").json()["error"]["message"]
    assert not Extension.objects.filter(slug="test-broken").exists()


def test_one_bad_server_does_not_hold_back_the_others(admin):
    servers = {"test-good": STDIO, "test-bad": {"args": []}, "test-off": {**STDIO, "disabled": True}}
    good, bad, off = ok(paste(admin, {"mcpServers": servers}))["results"]
    assert (good["id"], good["error"], bad["id"]) == ("test-good", None, None)
    assert bad["error"] == 'It needs a "url" or a "command".'
    assert (off["tools"], Extension.objects.get(slug="test-off").is_enabled) == ([], False)
    assert "already an extension test-good" in paste(admin, {"test-good": STDIO}).text


def test_only_an_admin_adds_one(server, user):
    assert refusal(paste(user, STDIO)) == (403, "forbidden")
    with closing(signed_in(server.url, user.username, user.password)) as browser:
        assert browser.get("/admin/extensions/extension/add-mcp/").status_code == 302


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"entry": "https://${host}/mcp"}, "the host must be written out"),
        ({"mcp": {"headers": {"Authorization": "token"}}}, "token must be a secret or string setting"),
        ({"mcp": {"env": {"A": "a"}}}, "go with a command"),
    ],
)
def test_a_hand_written_manifest_is_checked(tmp_path, fields, cause):
    fields = {"tier": "sidecar", "protocol": "mcp", "entry": "https://a.test/mcp", **fields}
    with pytest.raises(InvalidPackage, match=cause):
        read_path(write_package(tmp_path, **fields))


@pytest.mark.parametrize("said", ["json.dumps(key)", "key + ' ' + 'x' * 1980"])
def test_a_secret_is_masked_where_it_is_escaped_or_cut(admin, said):
    crash = f"import json, os, sys; key = os.environ['KEY']; sys.exit({said})"
    config = {"command": sys.executable, "args": ["-c", crash], "env": {"KEY": 'a-very-long"secret-hunter2'}}

    message = paste(admin, config, name="test-broken").json()["error"]["message"]

    assert "exited with status 1" in message
    assert "hunter2" not in message
