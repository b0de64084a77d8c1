import json

import pytest

from extensions.governance import BUNDLED
from extensions.models import Extension
from extensions.package import read_path
from tests.extensions.starlark.scripts import faults_of, result, v1
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import says
from tests.support.packages import zipped

pytestmark = pytest.mark.bundled

RANDOM = "a1B2c3D4e5" * 4
KEY_BODY = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2] * 3)
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
SECRETS = {
    f"Use sk-proj-{RANDOM}.": "Use [REDACTED].",
    f"sk-ant-api03-{RANDOM} and ghp_{RANDOM}": "[REDACTED] and [REDACTED]",
    "id AKIA" + "A1" * 8: "id [REDACTED]",
    json.dumps(f"key:\nsk-{RANDOM}"): '"key:\\n[REDACTED]"',
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}": "[REDACTED]",
    "postgres://app:s3cret@db/main": "postgres://app:[REDACTED]@db/main",
    f"Authorization: Bearer {RANDOM}": "Authorization: Bearer [REDACTED]",
    '{"password": "correct-horse"}': '{"password": "[REDACTED]"}',
    "DB_PASSWORD=correct-horse\nDEBUG=1": "DB_PASSWORD=[REDACTED]\nDEBUG=1",
    f"Here:\n{BEGIN}\n{KEY_BODY}\nAb==\n{END}\nWhy?": "Here:\n[REDACTED]\nWhy?",
    json.dumps(f"{BEGIN}\n{KEY_BODY}\n{END}\n"): '"[REDACTED]\\n"',
    f"{BEGIN}\n{KEY_BODY}\n\nIt is cut short.": "[REDACTED]\n\nIt is cut short.",
}
HARMLESS = [
    "A risk-assessment-for-the-whole-quarter, with sk-learn-compatible-estimators.",
    'token=request.token; password = input(); api_key = "${API_KEY}"; API_KEY=$FROM_VAULT',
    "See https://example.com:8080/a@b and commit 0123456789abcdef0123456789abcdef01234567.",
]


def sent(user, model, text):
    model.script(says("Fine"))
    ok(v1(user, model.id, text))
    return model.requests[-1]["messages"][0]["content"]


def test_both_start_switched_off_and_an_update_keeps_the_admins_choice(server, admin, script):
    assert not Extension.objects.filter(slug__in=["redact-secrets", "model-router"], is_enabled=True)
    slug = script("", enabled=False)
    assert not ok(admin.get(f"admin/extensions/{slug}"))["is_enabled"]

    ok(admin.put(f"admin/extensions/{slug}", json={"is_enabled": True}))
    script("", id=slug, version="1.1.0", enabled=False)

    assert ok(admin.get(f"admin/extensions/{slug}"))["is_enabled"]


def test_the_bundled_packages_pass_the_check_that_seeding_spares_them():
    checked = [read_path(path.parent).manifest.id for path in BUNDLED.glob("*/manifest.json")]

    assert {"redact-secrets", "model-router"} <= set(checked)


def test_secrets_are_redacted_and_the_rest_is_left(user, model, bundled):
    bundled("redact-secrets", patterns="EMP-\\d{4}\r\n\r\n")
    expected = SECRETS | {"Who is EMP-1234?": "Who is [REDACTED]?"} | {text: text for text in HARMLESS}

    assert {text: sent(user, model, text) for text in expected} == expected


@pytest.mark.parametrize("piece", ["word ", "sk-", "eyJ", "://a:", "password='", "TOKEN=", BEGIN, " "])
def test_the_longest_message_is_redacted_in_time(user, model, bundled, piece):
    bundled("redact-secrets")

    text = piece * (999_000 // len(piece)) + f" . ghp_{RANDOM}"

    assert sent(user, model, text).endswith(" . [REDACTED]")


def test_secrets_can_be_rejected_instead(user, bundled):
    bundled("redact-secrets", action="reject")

    assert refusal(v1(user, LOOPBACK, f"ghp_{RANDOM}")) == (403, "rejected")


def test_the_first_rule_that_fits_routes(user, model, bundled):
    rules = (
        f"# Mine\r\nkeep => {LOOPBACK}\r\n\r\n\\bsql\\b|rust => {model.id}\r\nlonger than 1,000=>{model.id}"
    )
    bundled("model-router", rules=rules)
    model.script(*[says("Fine")] * 2)

    texts = ["Hello", "Some SQL", "Keep this SQL", "x" * 1000, "x" * 1001]
    answered_by = [ok(v1(user, LOOPBACK, text))["model"] for text in texts]

    assert answered_by == [LOOPBACK, model.id, LOOPBACK, LOOPBACK, model.id]


def test_routing_can_be_kept_to_some_models(user, model, bundled):
    bundled("model-router", rules=f". => {model.id}", only_from="other/one, other/two")

    assert ok(v1(user, LOOPBACK, "Hello"))["model"] == LOOPBACK


def test_a_broken_rule_is_named(user, bundled):
    bundled("model-router", rules="sql -> a/b")

    assert refusal(v1(user, LOOPBACK, "Hello")) == (502, "hook_failed")
    assert "“sql -> a/b” is not of the form" in faults_of("model-router")[-1]


def test_a_new_extension_works(server, admin, user):
    server.run("new_extension", "test-starter", "--tier", "starlark")
    package = zipped({path.name: path.read_text() for path in (server.folder / "test-starter").iterdir()})
    ok(admin.post("admin/extensions", data={"approve": "true"}, files={"file": package}))

    assert result(user, "count_words", text="one two") == {"words": 2}
    assert user.ask(user.new_chat(), "Yes, IIRC")["content"] == "Yes, if I remember correctly"
