"""CSV that a spreadsheet opens as text, streamed from a query."""

import csv
import io
from collections.abc import AsyncIterator, Generator, Iterable, Mapping
from itertools import islice
from typing import Any, cast

from asgiref.sync import sync_to_async
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

ROWS_AT_ONCE = 1000


def download(name: str, rows: QuerySet[Any, Any], columns: Mapping[str, str]) -> StreamingHttpResponse:
    """`columns` gives the heading for each field that is wanted."""
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(_Csv(rows, columns), content_type="text/csv; charset=utf-8", headers=headers)


class _Csv:
    def __init__(self, rows: QuerySet[Any, Any], columns: Mapping[str, str]) -> None:
        self._headings = columns.values()
        self._cells = cast(Generator[Any], rows.values_list(*columns).iterator(ROWS_AT_ONCE))

    async def __aiter__(self) -> AsyncIterator[str]:
        # Without the mark, Excel does not read it as UTF-8.
        yield "\ufeff" + _lines([self._headings])
        # On the request's own thread, which has the cursor.
        while lines := await sync_to_async(_lines)(islice(self._cells, ROWS_AT_ONCE)):
            yield lines

    def close(self) -> None:
        """Django calls it. On SQLite, an open query would keep the thread's later requests in the past."""
        self._cells.close()


def _lines(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(buffer := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(map(_as_cell, row) for row in rows)
    return buffer.getvalue()


def _as_cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = "" if value is None else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text
