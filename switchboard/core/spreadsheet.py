"""CSV that a spreadsheet opens as text, streamed from a query."""

import csv
import io
from collections.abc import AsyncIterator, Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

ROWS_AT_ONCE = 1000


def download(name: str, rows: QuerySet[Any, Any], columns: Mapping[str, str]) -> StreamingHttpResponse:
    """`rows` yields dictionaries, and `columns` gives the heading for each of their keys."""
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(_csv(rows, columns), content_type="text/csv; charset=utf-8", headers=headers)


async def _csv(rows: QuerySet[Any, Any], columns: Mapping[str, str]) -> AsyncIterator[str]:
    buffer = io.StringIO()
    # Without the mark, Excel does not read it as UTF-8.
    buffer.write("\ufeff")
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(columns.values())
    async for row in rows.aiterator(ROWS_AT_ONCE):
        writer.writerow(_as_cell(row[column]) for column in columns)
        if buffer.tell() > 1 << 16:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _as_cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = "" if value is None else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text
