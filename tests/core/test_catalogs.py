import re

import polib
import pytest

from tests.support import catalogs

PLACEHOLDER = re.compile(r"%\(\w+\)[a-z]|\{\w+(?:![rs])?(?::[,.\w]+)?\}|\{\{|\}\}")


@pytest.fixture(scope="module")
def strings():
    return catalogs.strings()


@pytest.mark.parametrize("domain", ["django", "djangojs"])
@pytest.mark.parametrize("locale", catalogs.LOCALES, ids=lambda locale: locale.parent.name)
def test_every_string_is_translated_with_its_placeholders(strings, locale, domain):
    entries = polib.pofile(locale / f"{domain}.po").translated_entries()
    translated = {(entry.msgid, entry.msgid_plural) for entry in entries}
    missing = [one for one, many in strings[domain].items() if (one, many) not in translated]
    assert strings[domain]
    assert missing == [], "Run `make messages`, and translate these."
    assert [
        text
        for entry in entries
        for text in catalogs.translations_of(entry)
        if set(PLACEHOLDER.findall(text)) != set(PLACEHOLDER.findall(entry.msgid_plural or entry.msgid))
    ] == []
