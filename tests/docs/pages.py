"""Reads the manual's sections and tables."""

import re

from tests.support.server import ROOT

DOCS = ROOT / "docs"


def sections(page):
    """By heading, down to the second level. What comes before the first is under ""."""
    top, *rest = re.split(r"^## (.+)\n", (DOCS / f"{page}.md").read_text(), flags=re.MULTILINE)
    return {"": top, **dict(zip(rest[::2], rest[1::2], strict=True))}


def whole(page):
    return "\n".join(sections(page).values())


def code_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def rows(text, heading):
    """The rows of every table whose first column has this heading."""
    tables = re.findall(rf"^\| {re.escape(heading)} \|.*\n\|---.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    return [
        [cell.strip() for cell in line.split("|")[1:-1]] for table in tables for line in table.splitlines()
    ]


def entries(text, heading):
    """Each name in a first column, with the second cell of its row. A call's arguments are dropped."""
    pairs = [(name.partition("(")[0], row[1]) for row in rows(text, heading) for name in code_in(row[0])]
    assert len(dict(pairs)) == len(pairs), "A name is listed twice."
    return dict(pairs)
