"""Reads HTML, and writes its title and its main text, in the format given, as a JSON pair."""

import json
import sys

import trafilatura

if __name__ == "__main__":
    page = trafilatura.load_html(sys.stdin.buffer.read())
    title = text = ""
    if page is not None:
        title = " ".join((page.findtext(".//title") or "").split())
        text = trafilatura.extract(page, output_format=sys.argv[1]) or ""
    if sys.argv[1] == "txt":
        # Each line is a paragraph, and would be taken for a wrapped one.
        text = text.replace("\n", "\n\n")
    json.dump([title, text], sys.stdout)
