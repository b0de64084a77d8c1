"""A stand-in for the Messages API as the real `claude` program uses it."""

from tests.support.model import ScriptedModel
from tests.support.model_wires import Messages, Refusal


class WithSystemRoles(Messages):
    def check(self):
        spoken = [message for message in self.body["messages"] if message["role"] != "system"]
        Messages({**self.body, "messages": spoken}, self.issuer).check()


class ForClaudeCode(ScriptedModel):
    WIRES = {"/v1/messages": WithSystemRoles}

    def _check_key(self, request):
        given = request.headers.get("x-api-key") or request.headers.get("Authorization", "")
        if given.removeprefix("Bearer ") != self.key:
            raise Refusal(f"invalid x-api-key {given}", 401)
