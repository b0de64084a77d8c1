"""The core works with any set of bundled extensions, since it names none of them."""

import re

import pytest

from extensions.governance import BUNDLED
from tests.support.server import ROOT

CORE = ("switchboard", "tools", "extensions", "chat", "templates", "static/src")
BUILD = ("static/build.js", "static/vendor.js", "hatch_build.py", "Makefile")
SOURCES = (".py", ".ts", ".tsx", ".js", ".css", ".html", ".json", ".star")


def names(line, extension_id):
    """An id such as "editor" is also a word, so it counts in a path, or quoted where extensions are meant."""
    name = re.escape(extension_id)
    in_path = re.search(rf"\b(extensions|bundled|m)[/.]{name}(?![\w.-])", line)
    quoted = re.search(rf"""["'`]{name}["'`/]""", line)
    return bool(
        in_path or (quoted and re.search(r"(?i)extension|slug|bundled|manifest|\bid [=!]=|mode\b", line))
    )


@pytest.mark.parametrize(
    ("line", "is_named"),
    [
        ('Extension.objects.get(slug="editor")', True),
        ('if (host.extension.id === "editor") return;', True),
        ('setMode("editor/editor")', True),
        ("fetch(`/api/v1/extensions/editor/storage`)", True),
        ('<form method="post" class="editor">', False),
        ('Preset(id="editor")', False),
    ],
)
def test_what_counts_as_naming(line, is_named):
    assert names(line, "editor") == is_named


@pytest.mark.bundled
def test_no_line_of_the_core_names_a_bundled_extension():
    ids = [path.parent.name for path in BUNDLED.glob("*/manifest.json")]
    paths = [path for folder in CORE for path in (ROOT / folder).rglob("*") if path.suffix in SOURCES]
    paths = [path for path in paths if not path.is_relative_to(BUNDLED)] + [ROOT / name for name in BUILD]

    found = [
        f"{path.relative_to(ROOT)}: {line.strip()}"
        for path in paths
        for line in path.read_text().splitlines()
        if any(each in line and names(line, each) for each in ids)
    ]

    assert ids
    assert not found
