"""Signed requests to one sidecar, with bounded answers."""

import base64
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
from django.utils.crypto import salted_hmac
from standardwebhooks.webhooks import Webhook
from yarl import URL

from extensions.runtimes.base import ExtensionFault
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject

MAX_ANSWER_BYTES = 4 << 20
# Below any common server's own limit. A call sent on a connection that is just closing could not be repeated.
KEEP_ALIVE_SECONDS = 1


class Unreachable(ExtensionFault):
    """No HTTP answer came."""


def signing_secret(extension_id: uuid.UUID, entry: str) -> str:
    """Another entry gets another secret, so the owner of an old address cannot sign for the new one."""
    key = salted_hmac("sidecar-signing", f"{extension_id} {entry}", algorithm="sha256").digest()
    return f"whsec_{base64.b64encode(key).decode()}"


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    fields: JsonObject


class Link:
    """An admin approved the address, so it may be private. Redirects are not followed."""

    def __init__(self, address: URL | Path, secret: str) -> None:
        connector: aiohttp.BaseConnector
        if isinstance(address, Path):
            self._url = URL("http://localhost/")
            connector = aiohttp.UnixConnector(str(address), keepalive_timeout=KEEP_ALIVE_SECONDS, limit=0)
        else:
            self._url = address
            connector = aiohttp.TCPConnector(keepalive_timeout=KEEP_ALIVE_SECONDS, limit=0)
        self._signer = Webhook(secret)
        self._session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            headers={
                "User-Agent": "chat-switchboard",
                "Content-Type": "application/json",
                "Accept-Encoding": "identity",
            },
        )

    async def post(self, kind: str, data: JsonObject) -> Answer:
        """Raise ExtensionFault unless it answers with a 2xx status. The caller sets the time limit."""
        now, message_id = datetime.now(UTC), f"msg_{uuid.uuid4().hex}"
        body = jsonio.dumps({"type": kind, "timestamp": now, "data": data})
        headers = {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        status, content = await self._exchange(headers, body.encode())
        try:
            fields = await jsonio.read_object(content) if content else {}
        except InvalidJson as error:
            if status < 300:
                raise ExtensionFault(f"Its answer cannot be read. {error.message}") from None
            fields = {}
        if status >= 300:
            reason = f": {fields['error']}" if isinstance(fields.get("error"), str) else "."
            raise ExtensionFault(f"It answered with status {status}{reason}")
        return Answer(status, fields)

    async def close(self) -> None:
        await self._session.close()

    async def _exchange(self, headers: dict[str, str], body: bytes) -> tuple[int, bytes]:
        if self._session.closed:
            raise Unreachable("It has been stopped.")
        content = bytearray()
        try:
            async with self._session.post(
                self._url, data=body, headers=headers, allow_redirects=False
            ) as response:
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES:
                        raise ExtensionFault(f"Its answer is larger than {MAX_ANSWER_BYTES >> 20} MiB.")
        except aiohttp.ClientConnectorError as error:
            raise Unreachable(f"It cannot be reached: {error.os_error}.") from None
        except aiohttp.ClientResponseError:
            raise Unreachable("Its answer is not HTTP.") from None
        except aiohttp.ClientError:
            raise Unreachable("It closed the connection before its answer was whole.") from None
        return response.status, bytes(content)
