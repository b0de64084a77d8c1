from concurrent.futures import ThreadPoolExecutor

from tests.support.client import ok, refusal


def test_a_record_is_written_only_over_the_revision_that_was_read(user, stranger, extension):
    records = f"extensions/{extension(permissions=['storage:user'])}/records"

    def put(value, key="doc:1", **fields):
        return user.put(f"{records}/{key}", json={"value": value, **fields})

    first = ok(put("é" * 1_500_000, summary={"title": "One"}))["revision"]
    ok(put(1, key="DOC:2"))
    entry = {"key": "doc:1", "revision": first, "summary": {"title": "One"}, "size": 3_000_002}
    assert ok(user.get(records, params={"prefix": "doc:"}))["results"] == [entry]
    assert refusal(put("again")) == (409, "conflict")
    assert (ok(stranger.get(records))["results"], stranger.get(f"{records}/doc:1").status_code) == ([], 404)

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda number: put(number, revision=first).status_code, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    stored = ok(user.get(f"{records}/doc:1"))
    assert stored["value"] == statuses.index(200)

    assert put("x" * (8 << 20), revision=stored["revision"]).status_code == 413
    assert put(1, key="no key").status_code == 400
    assert ok(user.get(f"{records}/doc:1")) == stored
    assert user.delete(f"{records}/doc:1").status_code == 204
    assert refusal(put("late", revision=stored["revision"])) == (409, "conflict")


def test_records_need_the_permission(user, extension):
    assert user.put(f"extensions/{extension()}/records/a", json={"value": 1}).status_code == 403
