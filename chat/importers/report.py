from dataclasses import dataclass, field
from typing import TypedDict

MAX_PROBLEMS = 200


class Problem(TypedDict):
    name: str
    reason: str


@dataclass(slots=True)
class Report:
    """What an import has done so far. It counts only what has been committed."""

    progress: float = 0
    sources: list[str] = field(default_factory=list)
    # Conversations: new, with new messages, already here, and without a message.
    added: int = 0
    extended: int = 0
    unchanged: int = 0
    empty: int = 0
    messages: int = 0
    files: int = 0
    missing_files: int = 0
    # Folders, personas, extensions and their data.
    others: int = 0
    # Whatever could not be imported. `problems` names the first of them.
    skipped: int = 0
    problems: list[Problem] = field(default_factory=list)

    def skip(self, name: str, reason: str) -> None:
        self.skipped += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(name=name[:200], reason=reason[:500]))
