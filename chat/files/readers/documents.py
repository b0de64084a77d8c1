"""The text of a document, chosen by its bytes and never by its name.

Each reader imports its own library, so that a file waits for no other.
"""

import csv
import ctypes
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from chat.files.readers import MAX_CHARACTERS, MAX_UNPACKED_BYTES, Refused

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
# A scanner's stamp or a page number is not a page's text.
STAMP_CHARACTERS = 50


def read(source: BinaryIO, opening: bytes) -> tuple[str, int]:
    """The text, and how many scanned pages are missing from it."""
    if re.match(rb"(\xef\xbb\xbf)?\s*%PDF-", opening):
        return _pdf(source)
    if opening.startswith(b"PK\x03\x04"):
        return _zipped(source), 0
    if opening.startswith(OLD_OFFICE):
        return _old_office(source), 0
    return _plain(source), 0


def _joined(pieces: Iterable[str], separator: str) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        if (length := length + len(piece)) > MAX_CHARACTERS:
            raise Refused("too_long")
    return separator.join(kept)


def _plain(source: BinaryIO) -> str:
    import chardet

    # No encoding spends more than four bytes on a character.
    content = source.read(4 * MAX_CHARACTERS + 1)
    # A log's colour codes would pass for binary data.
    sample = content.replace(b"\x1b[", b"[")
    found = chardet.detect(sample, max_bytes=len(sample) or 1, encoding_era=chardet.EncodingEra.MODERN_WEB)
    if not found["encoding"]:
        raise Refused("unknown")
    if source.read(1):
        raise Refused("too_long")
    return content.decode(found["encoding"], "replace")


def _pdf(source: BinaryIO) -> tuple[str, int]:
    import pypdfium2

    raw: Any = pypdfium2.raw
    try:
        document = pypdfium2.PdfDocument(source.read())
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Refused("encrypted" if is_locked else "damaged") from None
    document.init_forms()
    scanned, written = [], []

    def pages() -> Iterator[str]:
        for number, page in enumerate(document, 1):
            # pdfium puts this noncharacter where a word was hyphenated.
            text = page.get_textpage().get_text_range().replace("\ufffe", "").strip()
            text = "\n".join([text, *_filled_fields(raw, document, page)]).strip()
            if len(text) < STAMP_CHARACTERS and _is_picture(raw, page):
                scanned.append(number)
                yield f"[Page {number} is a picture, which was not read]\n{text}".strip()
            elif text:
                written.append(number)
                yield f"[Page {number}]\n{text}"
            page.close()

    text = _joined(pages(), "\n\n")
    if not written:
        raise Refused("scanned" if scanned else "empty")
    return text, len(scanned)


def _is_picture(raw: Any, page: Any) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 4)


def _filled_fields(raw: Any, document: Any, page: Any) -> Iterator[str]:
    """What was typed into a form is no part of its page's text."""

    def text_of(getter: Any, annotation: Any) -> str:
        buffer = (ctypes.c_ushort * (getter(document.formenv, annotation, None, 0) // 2))()
        getter(document.formenv, annotation, buffer, ctypes.sizeof(buffer))
        return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")

    for index in range(raw.FPDFPage_GetAnnotCount(page) if document.formenv else 0):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if value := text_of(raw.FPDFAnnot_GetFormFieldValue, annotation):
            yield f"{text_of(raw.FPDFAnnot_GetFormFieldName, annotation)}: {value}"
        raw.FPDFPage_CloseAnnot(annotation)


def _zipped(source: BinaryIO) -> str:
    with zipfile.ZipFile(source) as archive:
        names = archive.namelist()
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused("unpacks_too_large")
        is_ods = "mimetype" in names and b".spreadsheet" in archive.open("mimetype").read(100)
    if any(name.startswith("word/") for name in names):
        return _joined(_word_blocks(source), "\n\n")
    if is_ods or any(name.startswith("xl/") for name in names):
        return _joined(_sheet_lines(source), "").strip("\n")
    raise Refused("unknown")


def _old_office(source: BinaryIO) -> str:
    """The container of .xls and .doc, and of any Office file that has a password."""
    content = source.read()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise Refused("encrypted")
    if "WordDocument".encode("utf-16-le") in content:
        raise Refused("old_word")
    if "Workbook".encode("utf-16-le") not in content:
        raise Refused("unknown")
    return _joined(_sheet_lines(source), "").strip("\n")


def _word_blocks(source: BinaryIO) -> Iterator[str]:
    from docx2python import docx2python

    source.seek(0)
    with docx2python(io.BytesIO(source.read()), duplicate_merged_cells=False) as document:
        # The library gives everything as tables of rows of cells of paragraphs.
        for table in document.document:
            for row in table:
                cells = [[paragraph for paragraph in cell if paragraph.strip()] for cell in row]
                if len(cells) == 1:
                    yield from cells[0]
                elif any(cells):
                    yield f"| {' | '.join(' '.join(cell) for cell in cells)} |"


def _sheet_lines(source: BinaryIO) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    source.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(source)
    except PasswordError:
        raise Refused("encrypted") from None
    for name in workbook.sheet_names:
        try:
            sheet = workbook.get_sheet_by_name(name)
        except CalamineError as error:
            raise Refused("memory" if "Cell limit" in str(error) else "damaged") from None
        if sheet.start is None:
            continue
        yield f"\n[Sheet: {name}]\n"
        for row in sheet.iter_rows(preserve_errors=True):
            if any(cells := [_cell_text(cell) for cell in row]):
                line = io.StringIO()
                csv.writer(line, lineterminator="\n").writerow(cells)
                yield line.getvalue()


def _cell_text(cell: object) -> str:
    # Fifteen digits are what Excel shows, so 3.0 reads 3 and 0.1 + 0.2 reads 0.3.
    return f"{cell:.15g}" if isinstance(cell, float) else str(getattr(cell, "value", cell))
