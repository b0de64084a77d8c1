import logging
import re
import traceback
from datetime import UTC, datetime

import orjson

# Whoever has one of these links can make an account, set a password or read a chat.
SECRET_LINK = re.compile(r"(/(?:invitation/|password/reset/[\w-]+/|s/|setup\?token=))[\w.-]{20,}")


class HideLinks(logging.Filter):
    """Django and daphne name the path of a request that failed."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith(("django.", "daphne.")):
            record.msg, record.args = SECRET_LINK.sub(r"\1[secret]", record.getMessage()), ()
        return True


class JsonFormatter(logging.Formatter):
    """One object a line. An exception has only its type and place, since its words may quote a user."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__qualname__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
            if record.name.partition(".")[0] not in ("switchboard", "chat", "extensions", "tools"):
                # A library's own sentence may repeat the exception's.
                line["message"] = "An exception was not handled."
        return orjson.dumps(line, str).decode()
