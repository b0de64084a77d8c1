from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL
from hypothesis import given
from hypothesis import strategies as st

from chat.models import Message, SearchEntry, SearchVolume
from chat.parts import Text
from chat.search import finding
from chat.search.engines import engine
from chat.search.snippets import snippet_of
from chat.search.text import Query, fold, terms_in, tidy
from switchboard.accounts.models import User
from switchboard.core.jsonio import clean_text
from tests.extensions.starlark.scripts import fields_for
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, says
from tests.support.server import eventually

ERASE_AND_SCRUB = """
import asyncio
from chat.search import indexer
from switchboard.core import db
Conversation.objects.get(pk="{chat}").delete()
db.write_and_wait(indexer.index_batch)
asyncio.run(indexer.scrub())
"""


def page(user, q, **query):
    return eventually(
        lambda: not (found := ok(user.get("search", params={"q": q, **query})))["is_indexing"] and found
    )


def marked(user, q):
    return [[hit["snippet"][a:b] for a, b in hit["highlights"]] for hit in page(user, q)["results"]]


def store(chat, texts, days_apart=0):
    """As an importer does, without a word to the index."""
    start = datetime(2024, 1, 1, tzinfo=UTC)
    return Message.objects.bulk_create(
        Message(
            conversation_id=chat,
            position=n,
            role="user",
            status="complete",
            parts=[Text(text=text)],
            created_at=start + timedelta(days=n * days_apart, seconds=n),
        )
        for n, text in enumerate(texts)
    )


TEXTS = [
    "我们明天去北京大学参观",
    "東京タワーへ行きました。用Python写",
    "서울에서 만나요",
    "Crème brûlée à Łódź, Straße",
    "cafe\u0301 noir",
    "ПРИВЕТ, ёжик",
    "मुझे हिन्दी पसंद है",
    "😀 I write C++ and call foo.bar() or snake_case",
    "Plan C has foo and a bar, 100% sure",
    'She said "hello there" AND left (NEAR it) o\'clock a*b \\ x:y',
    "there, hello",
    "Padding ß. " * 5000 + "néedle " + "after " * 100,
]
HITS = {
    "北京": [["北京"]],
    "京大学": [["京大学"]],
    "观": [["观"]],
    "京": [["京"], ["京"]],
    "北大": [],
    "们 天 大 观": [["们", "天", "大", "观"]],
    "们 天 大 東": [],
    "タワー": [["タワー"]],
    "python": [["Python"]],
    "用python写": [["用Python写"]],
    "서울": [["서울"]],
    "creme BRULEE": [["Crème", "brûlée"]],
    "lodz strasse": [["Łódź", "Straße"]],
    "CAFÉ": [["café"]],
    "привет ЕЖИК": [["ПРИВЕТ", "ёжик"]],
    "हिन्दी": [["हिन्दी"]],
    "😀": [["😀"]],
    "c++": [["C++"]],
    "foo.bar": [["foo.bar"]],
    "bar foo": [["foo", "bar"], ["foo", "bar"]],
    "snake_ca": [["snake_ca"]],
    "100%": [["100%"]],
    "1_0%": [],
    '"hello there"': [["hello there"]],
    "“hello": [['"hello']],
    "AND (NEAR": [["AND", "(NEAR"]],
    "hello OR nothing": [],
    "hello NOT there": [],
    "o'clock a*b \\ x:y": [["o'clock", "a*b", "\\", "x:y"]],
    "nee\0dle": [["néedle"]],
    "eedle": [],
    '"': [['"', '"']],
    '" "': [],
    "\u0301": [],
    "": [],
}


def test_scripts_accents_and_punctuation(user, stranger):
    store(user.new_chat(), TEXTS)

    assert {q: marked(user, q) for q in HITS} == HITS
    assert len(page(user, "needle")["results"][0]["snippet"]) < 250
    assert marked(stranger, "python") == []
    assert refusal(user.get("search", params={"q": "x" * 501})) == (400, "invalid_request")
    assert refusal(user.get("search?q=x&cursor=-1")) == (400, "invalid_request")


def test_text_that_was_cleaned_on_entry_is_found(user):
    body = b'{"content": "wom\\u0000bat \\ud83d", "model": "loopback/echo"}'
    path = f"conversations/{user.new_chat()}/messages"
    ok(user.post(path, content=body, headers={"Content-Type": "application/json"}))

    assert len(ok(user.get("search?q=wom%00bat"))["results"]) == 2
    assert marked(user, "\ufffd") == [["\ufffd"], ["\ufffd"]]
    assert ok(user.get("search?q=%ED%A0%BDzz"))["results"] == []


def test_the_index_follows_turns_edits_forks_titles_and_deletions(user, model):
    chat = user.new_chat()
    model.script(says("A quokka"), says("A numbat"))
    first = user.ask(chat, "Name a marsupial", model.id)
    second = ok(user.post(f"messages/{first['id']}/retry", json={}))

    (hit,) = page(user, "quokka")["results"]
    assert (hit["id"], hit["conversation_id"], hit["role"]) == (first["id"], chat, "assistant")
    assert [hit["type"] for hit in page(user, "marsupial")["results"]] == ["message"]

    ok(user.post(f"messages/{second['id']}/edit", json={"content": "A bilby"}))
    assert (marked(user, "numbat"), marked(user, "bilby")) == ([], [["bilby"]])
    fork = ok(user.post(f"messages/{second['id']}/fork", json={}))["id"]
    assert {hit["conversation_id"] for hit in page(user, "bilby")["results"]} == {chat, fork}

    ok(
        user.patch(
            f"conversations/{chat}", json={"title": "Quokka facts", "tags": ["zoo"], "is_archived": True}
        )
    )
    assert [hit["type"] for hit in page(user, "quokka")["results"]] == ["conversation", "message"]
    assert marked(user, "#zoo") == [["#zoo"]]

    ok(user.delete(f"conversations/{chat}"))
    assert marked(user, "quokka") == []
    ok(user.post(f"conversations/{chat}/restore"))
    assert len(marked(user, "quokka")) == 2

    User.objects.filter(pk=user.id).delete()
    eventually(lambda: not SearchVolume.objects.filter(user_id=user.id).exists())
    assert not SearchEntry.objects.filter(conversation_id__in=[chat, fork]).exists()


def test_a_temporary_chat_is_indexed_only_once_it_is_kept(user):
    chat = user.new_chat(is_temporary=True, title="Dugong")
    user.ask(chat, "dugong")
    assert marked(user, "dugong") == []
    assert not SearchEntry.objects.filter(conversation_id=chat).exists()

    ok(user.patch(f"conversations/{chat}", json={"is_temporary": False}))
    assert len(marked(user, "dugong")) == 3


def test_what_a_blocking_hook_has_not_passed_is_never_found(user, model, extension):
    redact = """
        def on_chat_message_received(ctx, event):
            return {"content": event["content"].replace("hunter2", "hidden")}
    """
    extension(**fields_for(redact))
    model.script([says("It is hunter2"), gate := Gate()])
    tab = user.socket()
    answer = tab.ask("The password?", model.id)
    model.request(1)
    assert marked(user, "hunter2") == []

    gate.open()
    tab.ending(answer)
    assert (marked(user, "hunter2"), marked(user, "hidden")) == ([], [["hidden"]])


def test_pages_run_from_the_newest_through_every_volume(user):
    stored = store(user.new_chat(), [f"common {n}" for n in range(700)], days_apart=1)
    found, query = [], {}
    while query is not None:
        hits = page(user, "comm", limit=90, **query)
        found += [hit["id"] for hit in hits["results"]]
        query = {"cursor": hits["next_cursor"]} if hits["next_cursor"] else None

    assert marked(user, "170 co") == [["co", "170"]]
    assert found == [str(message.pk) for message in reversed(stored)]


def test_a_search_that_runs_out_of_time_or_room_goes_on_where_it_stopped(user, monkeypatch):
    texts = ["the the the" if n % 7 == 0 else "the the and the" for n in range(30)]
    texts[7] = texts[14] = "the the the " + "long " * 500
    stored = store(user.new_chat(), texts, days_apart=9)
    page(user, "the")
    for name, value in {"SECONDS": -1, "VOLUME_SIZE": 1, "CHARACTERS_PER_PAGE": 1000}.items():
        monkeypatch.setattr(finding, name, value)
    pages, start = [], finding.START
    while start:
        hits, start = finding.search(UUID(str(user.id)), '"the the the"', start, 20)
        pages.append([hit.id for hit in hits])

    assert [] in pages[:-1]
    assert [found for each in pages for found in each] == [message.pk for message in stored[28::-7]]


def test_deleting_a_hit_does_not_make_the_next_page_pass_over_one(user):
    stored = store(user.new_chat(), ["kiwi"] * 4)
    cursor = page(user, "kiwi", limit=2)["next_cursor"]
    stored[3].delete()

    rest = page(user, "kiwi", cursor=cursor)["results"]
    assert [hit["id"] for hit in rest] == [str(stored[1].pk), str(stored[0].pk)]


def test_a_rare_phrase_of_common_words_has_few_candidates(user):
    stored = store(user.new_chat(), ["be not or to"] * 200 + ["To be, or not? To be or not."])
    assert marked(user, '"to be or not"') == [["To be or not"]]
    volumes = SearchVolume.objects.filter(user_id=user.id).values_list("pk", flat=True)
    candidates = RawSQL(*engine.matching(Query.parse('"to be or not"'), volumes))

    assert [entry.source_id for entry in SearchEntry.objects.filter(pk__in=candidates)] == [stored[-1].pk]


def test_a_deleted_chat_leaves_no_word_in_sqlites_files(new_server):
    server = new_server(**({} if connection.vendor == "sqlite" else {"DATABASE_URL": ""}))
    user = Client(server.url, server.run("create_token", "ada", "--create-user").stdout.strip())
    user.ask(user.new_chat(), " ".join(f"kept{n}" for n in range(30_000)))
    user.ask(chat := user.new_chat(), "zzaxolotl")
    assert len(marked(user, "zzaxolotl")) == 2

    server.run("shell", "-c", ERASE_AND_SCRUB.format(chat=chat))

    files = server.data_dir.glob("*.sqlite3*")
    stored = b"".join(file.read_bytes() for file in files)
    assert (b"kept29999" in stored, b"axolotl" in stored) == (True, False)
    assert len(marked(user, "kept29999")) == 2


def test_messages_from_before_the_index_are_found_after_the_upgrade(new_server):
    server = new_server()
    token = server.run("create_token", "ada", "--create-user").stdout.strip()
    user = Client(server.url, token)
    user.ask(user.new_chat(title="Old axolotl"), "axolotl")
    server.stop()
    server.run("migrate", "chat", "0002")

    assert len(marked(Client(server.start().url, token), "axolotl")) == 3


@given(st.text().map(clean_text), st.data())
def test_any_run_of_a_text_finds_it(text, data):
    runs = [run for run in tidy(text).split() if '"' not in fold(run) and fold(run).strip()]
    if not runs:
        return
    query, terms = Query.parse(data.draw(st.sampled_from(runs))), terms_in(fold(tidy(text)))

    assert set(query.terms) <= set(terms)
    assert all(any(term.startswith(prefix) for term in terms) for prefix in query.prefixes)
    snippet, spans = snippet_of(text, query)
    assert spans
    assert all(0 <= start < end <= len(snippet) for start, end in spans)
