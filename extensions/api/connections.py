from extensions import connections
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core.crowds import Queues
from switchboard.core.jsonio import JsonObject

# Each call that runs holds a socket, and a reply of many megabytes.
QUEUES = Queues(running=16, in_all=200)


class CallConnection(ApiEndpoint[connections.ConnectionRequest]):
    """Make a request on one of the extension's connections. The server adds its secret."""

    route = "extensions/<str:id>/connections/<str:name>"
    request_shape = connections.ConnectionRequest
    responses = {200: connections.ConnectionReply}

    async def respond(self, caller: Caller, request: connections.ConnectionRequest) -> JsonObject:
        async with QUEUES.turn_of(caller.user_id):
            reply = await connections.call(
                caller.user_id, self.captured["id"], self.captured["name"], request
            )
        return reply.model_dump()
