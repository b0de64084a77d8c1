"""Runs a program on a host whose key is known."""

import asyncio
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import asyncssh
from inventory import Failure, Host

CONNECT_SECONDS = 10
KILLED_AFTER_SECONDS = 5
# Of each stream: its start and its end, where errors are.
KEPT_BYTES = 20_000
TIMED_OUT = 124


@dataclass(frozen=True, slots=True)
class Finished:
    status: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True, slots=True)
class Access:
    key: asyncssh.SSHKey
    known_hosts: asyncssh.SSHKnownHosts


@lru_cache(4)
def read_access(key: str | None, passphrase: str | None, known_hosts: str) -> Access:
    if not key:
        raise Failure("An admin has not filled in the private key.")
    try:
        private = asyncssh.import_private_key(f"{key}\n".replace("\r", ""), passphrase)
    except (asyncssh.KeyImportError, asyncssh.KeyEncryptionError) as error:
        raise Failure(f"The private key cannot be read: {error}.") from None
    try:
        return Access(private, asyncssh.import_known_hosts(known_hosts))
    except ValueError as error:
        raise Failure(f"The host keys cannot be read: {error}.") from None


class _Witness(asyncssh.SSHClient):
    """Notes a key that is not among the known ones, and refuses it."""

    shown: asyncssh.SSHKey | None = None

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self.shown = key
        return False


async def _connect(host: Host, access: Access) -> asyncssh.SSHClientConnection:
    witness = _Witness()
    try:
        return await asyncssh.connect(
            host.address,
            host.port,
            client_factory=lambda: witness,
            username=host.username,
            client_keys=[access.key],
            known_hosts=access.known_hosts,
            preferred_auth="publickey",
            connect_timeout=CONNECT_SECONDS,
            keepalive_interval=15,
            # Nothing of the account that the server runs as.
            config=None,
            agent_path=None,
            gss_host=None,
            x509_trusted_certs=None,
        )
    except asyncssh.HostKeyNotVerifiable as error:
        raise Failure(_about_key(host, access, witness.shown, error.reason)) from None
    except asyncssh.PermissionDenied:
        raise Failure(f"{host.name} does not accept the private key for {host.username}.") from None
    except TimeoutError:
        raise Failure(f"{host.name} did not answer within {CONNECT_SECONDS} s.") from None
    except (OSError, asyncssh.Error) as error:
        raise Failure(f"{host.name} cannot be reached: {error}") from None


def _about_key(host: Host, access: Access, shown: asyncssh.SSHKey | None, reason: str) -> str:
    if not shown:
        return f"The host key of {host.name} was refused: {reason}."
    known, authorities, *_ = access.known_hosts.match(
        host.address, "", None if host.port == 22 else host.port
    )
    if known or authorities:
        return (
            f"The host key of {host.name} has changed, to {shown.get_fingerprint()}, so it was refused. "
            "Someone may be intercepting the connection."
        )
    pattern = host.address if host.port == 22 else f"[{host.address}]:{host.port}"
    return (
        f"The host key of {host.name} is not known, so it was refused. If its fingerprint is "
        f"{shown.get_fingerprint()}, an admin can add this line to the host keys:\n"
        f"{pattern} {shown.export_public_key().decode().strip()}"
    )


async def run(host: Host, access: Access, words: Sequence[str], seconds: int) -> Finished:
    """The words go to `sh` on its input, quoted, so the account's own shell never reads them."""
    limited = ["timeout", "-k", str(KILLED_AFTER_SECONDS), str(seconds), *words]
    script = f"exec {shlex.join(limited)} </dev/null\n".encode()
    async with await _connect(host, access) as connection:
        try:
            async with asyncio.timeout(seconds + 2 * KILLED_AFTER_SECONDS):
                process = await connection.create_process("sh", input=script, encoding=None)
                stdout, stderr = await asyncio.gather(_read(process.stdout), _read(process.stderr))
                await process.wait_closed()
        except TimeoutError:
            raise Failure(f"{host.name} gave no result within {seconds} s. It may still run.") from None
        except (OSError, asyncssh.Error) as error:
            raise Failure(f"The connection to {host.name} broke: {error}. It may still run.") from None
    if process.returncode == TIMED_OUT:
        stderr += f"\n[Stopped after {seconds} s.]"
    return Finished(process.returncode, stdout, stderr)


async def _read(stream: asyncssh.SSHReader[bytes]) -> str:
    kept, dropped = bytearray(), 0
    while chunk := await stream.read(1 << 16):
        kept += chunk
        if (excess := len(kept) - 2 * KEPT_BYTES) > 0:
            del kept[KEPT_BYTES : KEPT_BYTES + excess]
            dropped += excess
    if dropped:
        kept[KEPT_BYTES:KEPT_BYTES] = f"\n[{dropped:,} bytes were left out.]\n".encode()
    return kept.decode(errors="replace")
