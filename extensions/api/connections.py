import base64
from collections.abc import Iterator

from extensions import connections
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import jsonio, outbound
from switchboard.core.crowds import Queues

# A multiple of three, so that the pieces' base64 joins up.
PIECE_BYTES = 3 << 18


def _as_json(reply: outbound.Reply) -> Iterator[bytes]:
    yield f'{{"status":{reply.status},"headers":{jsonio.dumps(reply.headers)},"body_base64":"'.encode()
    for start in range(0, len(reply.body), PIECE_BYTES):
        yield base64.b64encode(reply.body[start : start + PIECE_BYTES])
    yield b'"}'


# Each call that runs holds a socket, and a reply of many megabytes.
QUEUES = Queues(running=16, in_all=200)


class CallConnection(ApiEndpoint[connections.ConnectionRequest]):
    """Make a request on one of the extension's connections. The server adds its secret."""

    route = "extensions/<str:id>/connections/<str:name>"
    request_shape = connections.ConnectionRequest
    responses = {200: connections.ConnectionReply}

    async def respond(self, caller: Caller, request: connections.ConnectionRequest) -> None:
        async with QUEUES.turn_of(caller.user_id):
            reply = await connections.call(
                caller.user_id, self.captured["id"], self.captured["name"], request
            )
            await self.send_json_in_pieces(_as_json(reply))
