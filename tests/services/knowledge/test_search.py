import re
import runpy

from hypothesis import given
from hypothesis import strategies as st

from chat.models import UsageRecord
from extensions.governance import BUNDLED
from tests.services.knowledge import handbook
from tests.services.knowledge.conftest import Owner
from tests.support import exports
from tests.support.server import eventually

passages = runpy.run_path(BUNDLED / "knowledge-index/passages.py")
PIECES = st.sampled_from(
    ["word ", "A sentence. ", "\r\n\r\n", "\n# Title\n", "汉字" * 70, "。", "😀" * 99, " " * 500]
)


@given(st.lists(PIECES | st.text(), max_size=40).map("".join))
def test_passages_are_short_and_lose_nothing(text):
    cut = [text[start:stop] for start, stop in passages["spans_of"](text)]

    assert "".join("".join(cut).split()) == "".join(text.split())
    assert all(0 < len(each.encode()) <= passages["PASSAGE_BYTES"] for each in cut)


def test_meaning_finds_paraphrases_that_keywords_miss(owner, knowledge, model_folder):
    owner.collect("Handbook", handbook.DOCUMENTS)
    eventually(lambda: "Not fully" not in owner.search("leave")["note"])
    keywords_recall, keywords_rank = handbook.quality(owner, "paraphrase")
    knowledge(embeddings="local", local_model=model_folder)
    owner.wait_until_indexed()

    recall, rank = handbook.quality(owner, "paraphrase")

    assert recall > keywords_recall + 0.2
    assert rank > keywords_rank + 0.2
    assert handbook.quality(owner, "exact")[0] == 1
    owner.collect("中文", {"年假": "员工每年有二十五天带薪年假。", "报销": "差旅费用须在三十天内报销。"})
    found = owner.search("差旅费怎么报销？")
    assert found["passages"][0]["document"] == "报销"
    assert "does not read this language" in found["note"]


def test_a_user_finds_only_their_own_and_deleting_leaves_nothing(owner, stranger, model, server, knowledge):
    other = Owner(stranger, model, server)
    secret, _ = owner.collect("Plans", {"a": "The zanzibar merger.", "b": "The quokka budget."})
    other.collect("Pets", {"c": "A quokka is no pet."})

    assert sorted(owner.finds('zanzibar" OR (quokka* NEAR')) == ["a", "b"]
    assert other.finds("zanzibar quokka") == ["c"]
    assert other.call("zanzibar", collection="Plans")["result"].endswith("The collections are: Pets.")
    for args in ({"user_id": owner.user.id}, {"collection": f"../{owner.user.id}"}):
        assert other.call("zanzibar", **args)["is_error"]
    assert stranger.get(f"extensions/knowledge/records/document:{secret}").status_code == 404

    assert owner.index_holds("zanzibar")
    owner.user.delete(f"extensions/knowledge/records/document:{secret}")
    assert owner.finds("zanzibar quokka", collection=" plans") == ["b"]
    assert not owner.index_holds("anzibar")

    for file in owner.folder.glob("*.sqlite3*"):
        file.unlink()
    assert owner.finds("quokka") == ["b"]

    assert owner.user.post("me/deletion", json={"password": owner.user.password}).is_success
    assert not owner.folder.exists()
    assert other.finds("quokka") == ["c"]


def test_a_providers_vectors_are_metered_and_never_mixed_with_anothers(
    owner, embedder, knowledge, model_folder
):
    def embedded():
        return [text for request in embedder.requests for text in request.get("input", [])]

    owner.collect("Notes", {"dogs": "Dogs are welcome on Fridays.", "pay": "Salaries come on the 25th."})
    knowledge(embeddings="local", local_model=model_folder)
    owner.wait_until_indexed()

    knowledge(embeddings="provider", provider_model="no/such")
    found = owner.search("dogs")
    assert [each["document"] for each in found["passages"]] == ["dogs"]
    assert re.search("keywords alone.*no/such", found["note"])

    knowledge(provider_model=embedder.id)
    owner.wait_until_indexed()
    assert len([text for text in embedded() if "Fridays" in text or "25th" in text]) == 2
    metered = UsageRecord.objects.filter(user_id=owner.user.id, input_tokens=1000)
    eventually(lambda: metered.count() == len(embedded()))

    knowledge(embeddings="local")
    owner.wait_until_indexed()
    assert owner.finds("Can I bring my puppy?")[0] == "dogs"


def test_the_account_archive_carries_collections_and_their_citations(
    owner, stranger, model, server, knowledge
):
    owner.collect("Plans", {"a": "The zanzibar merger."})
    (original,) = owner.search("zanzibar")["passages"]

    exports.ended(stranger, exports.upload(stranger, owner.user.get("me/archive").content))

    assert Owner(stranger, model, server).search("zanzibar")["passages"] == [original]
