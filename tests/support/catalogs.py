"""Finds the strings to translate, and brings the .po files up to date with them: `make messages`."""

import ast
import re
from pathlib import Path

import polib
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[2]
LOCALES = sorted(ROOT.glob("switchboard/locale/*/LC_MESSAGES"))
PACKAGES = ("switchboard", "tools", "extensions", "chat")
MARKERS = {"_", "gettext", "gettext_lazy", "gettext_noop", "ngettext", "ngettext_lazy"}
LITERAL = r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""


def in_python():
    for path in (path for package in PACKAGES for path in sorted((ROOT / package).rglob("*.py"))):
        source = path.read_text()
        if "bundled" in path.relative_to(ROOT).parts or not re.search("gettext|NotFound", source):
            continue
        for call in ast.walk(ast.parse(source)):
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
                continue
            texts = [each.value for each in call.args[:2] if isinstance(each, ast.Constant)]
            if texts and call.func.id in MARKERS:
                yield texts[0], texts[1] if texts[1:] else ""
            elif texts and call.func.id == "NotFound":
                yield f"There is no such {texts[0]}.", ""


def calls_in(source, names):
    for one, many in re.findall(rf"(?<![\w.])(?:{names})\(\s*u?{LITERAL}(?:,\s*u?{LITERAL})?", source):
        yield ast.literal_eval(one), many and ast.literal_eval(many)


def in_templates():
    for path in sorted(ROOT.glob("templates/**/*.html")):
        yield from calls_in(templatize(path.read_text()), "n?gettext|_")


def in_page():
    for path in sorted(ROOT.glob("static/src/**/*.ts*")):
        yield from calls_in(path.read_text(), "t|tn|tx")


def strings():
    """For each domain, the plural of each string, or "". Sorting puts a plural last, so that it wins."""
    return {
        "django": dict(sorted({*in_python(), *in_templates()})),
        "djangojs": dict(sorted(set(in_page()))),
    }


def translations_of(entry):
    return list(entry.msgstr_plural.values()) if entry.msgid_plural else [entry.msgstr]


def update(path, wanted):
    """Entries are sorted and name no line of code, so the file changes only when a string does."""
    catalog = polib.pofile(path, wrapwidth=0)
    forms = int(re.search(r"nplurals=(\d+)", catalog.metadata["Plural-Forms"])[1])
    known = {(entry.msgid, entry.msgid_plural): entry for entry in catalog}
    catalog[:] = [
        known.get((one, many))
        or polib.POEntry(
            msgid=one, msgid_plural=many, msgstr_plural=dict.fromkeys(range(forms), "") if many else {}
        )
        for one, many in wanted.items()
    ]
    catalog.save()
    print(f"{path.relative_to(ROOT)}: {len(catalog.untranslated_entries())} to translate")


if __name__ == "__main__":
    for domain, wanted in strings().items():
        for locale in LOCALES:
            update(locale / f"{domain}.po", wanted)
