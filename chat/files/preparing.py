"""Extracts each stored file once: an upload as it arrives, and an imported file when it is first needed."""

from concurrent.futures import Future, ThreadPoolExecutor

from django.core.files.base import ContentFile
from django.db import connection

from chat.files.extraction import Extract, Unreadable, extract
from chat.files.store import file_for
from chat.models import File
from switchboard.core import db

# Each waits for one process, so this bounds the memory and the cores that files can take.
_extractors = ThreadPoolExecutor(2, "extract")


def add_extract(file: File) -> Extract:
    """For a view. Writes the extract's bytes, and leaves the row for the caller to save."""
    return _awaited(_extractors.submit(_add_extract, file))


def prepared(file: File) -> File:
    """For a view. The same file, with its extract."""
    return file if file.extract else _awaited(prepare(file))


def prepare(file: File) -> Future[File]:
    if file.problem:
        raise Unreadable(file.problem)
    return _extractors.submit(_prepare, file)


def _awaited[T](work: Future[T]) -> T:
    # Or a few slow files would hold every pooled connection.
    connection.close()
    return work.result()


def _add_extract(file: File) -> Extract:
    with file.original.storage.open(file.original.name) as source:
        found = extract(source)
    file.extract.save("extract", ContentFile(found.content), save=False)
    file.width, file.height = found.width, found.height
    return found


def _prepare(file: File) -> File:
    row = File.objects.filter(pk=file.pk, extract="")
    try:
        _add_extract(file)
    except Unreadable as error:
        # A busy machine may have been the cause of a timeout.
        if error.cause != "time":
            db.write_and_wait(row.update, problem=error.cause)
        raise
    if db.write_and_wait(row.update, extract=file.extract.name, width=file.width, height=file.height):
        return file
    # Another request was first, or the file has been deleted.
    file.extract.delete(save=False)
    return db.write_and_wait(file_for, file.user_id, file.pk)
