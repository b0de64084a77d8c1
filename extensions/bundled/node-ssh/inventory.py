"""The hosts that an admin has listed. No other address is ever connected to."""

from dataclasses import dataclass

from yarl import URL


class Failure(Exception):
    """Its text is for the model and the user."""


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    username: str
    address: str
    port: int


def read_inventory(text: str, username: str) -> dict[str, Host]:
    hosts: dict[str, Host] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            host = _host(words, username)
        except ValueError:
            raise Failure(f"Line {number} of the hosts must be NAME [USER@]ADDRESS[:PORT].") from None
        if hosts.setdefault(host.name, host) is not host:
            raise Failure(f"Line {number} of the hosts repeats the name {host.name}.")
    return hosts


def _host(words: list[str], username: str) -> Host:
    url = URL(f"ssh://{words[-1]}")
    if len(words) > 2 or not url.host or url.password or url.path not in ("", "/"):
        raise ValueError
    return Host(words[0] if len(words) == 2 else url.host, url.user or username, url.host, url.port or 22)
