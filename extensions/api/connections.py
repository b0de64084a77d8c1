from extensions import connections
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core.jsonio import JsonObject


class CallConnection(ApiEndpoint[connections.ConnectionRequest]):
    """Make a request on one of the extension's connections. The server adds its secret."""

    route = "extensions/<str:id>/connections/<str:name>"
    request_shape = connections.ConnectionRequest
    responses = {200: connections.ConnectionReply}

    async def respond(self, caller: Caller, request: connections.ConnectionRequest) -> JsonObject:
        reply = await connections.call(caller.user_id, self.captured["id"], self.captured["name"], request)
        return reply.model_dump()
