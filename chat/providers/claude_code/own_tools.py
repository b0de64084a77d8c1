"""The program's own tools, as tools of ours: the turn asks the user and keeps the record.

Each approved call is one run of the program, which resumes at that call. That run has no key and
no login, so it can neither leak them nor send the result anywhere.
"""

import asyncio
import hashlib
from pathlib import Path

from chat.providers import errors
from chat.providers.claude_code import transcript
from chat.providers.claude_code.program import Program, program_for
from chat.providers.upstream import Upstream
from switchboard.core.jsonio import JsonObject
from tools.protocol import Declaration, Invocation, Output, ToolError

SHELL = "Bash"
SECONDS = 150
TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer", "minimum": 0}, {"type": "boolean"}
# What each does, its required arguments, and its others.
TOOLS: dict[str, tuple[str, JsonObject, JsonObject]] = {
    "Read": (
        "Read a text file or an image, or `limit` lines of it from line `offset`.",
        {"file_path": TEXT},
        {"offset": NUMBER, "limit": NUMBER},
    ),
    "Glob": ("List the files whose paths match, as in **/*.py.", {"pattern": TEXT}, {"path": TEXT}),
    "Grep": (
        "Search files for a regular expression.",
        {"pattern": TEXT},
        {"path": TEXT, "glob": TEXT, "output_mode": {"enum": ["content", "files_with_matches", "count"]}},
    ),
    "Edit": (
        "Replace exact text in a file. It must occur once, unless `replace_all` is set.",
        {"file_path": TEXT, "old_string": TEXT, "new_string": TEXT},
        {"replace_all": FLAG},
    ),
    "Write": ("Create a file, or replace all that it holds.", {"file_path": TEXT, "content": TEXT}, {}),
    SHELL: ("Run a command in a new shell, for two minutes at most.", {"command": TEXT}, {}),
}


class OwnTool:
    location = "claude-code"

    def __init__(self, upstream: Upstream, folder: str, name: str) -> None:
        self._upstream, self._folder = upstream, folder
        does, required, optional = TOOLS[name]
        schema = {
            "type": "object",
            "properties": required | optional,
            "required": list(required),
            "additionalProperties": False,
        }
        self.declaration = Declaration(
            extension="claude-code",
            # An approval does not outlast a change of folder.
            release=hashlib.sha256(folder.encode()).hexdigest(),
            name=name,
            description=f"{does} It works in {folder}.",
            parameters=schema,
            wire_parameters=schema,
            read_only=False,
            needs_approval=True,
            always_asks=True,
            timeout=SECONDS,
        )

    async def run(self, invocation: Invocation) -> Output:
        name, args = self.declaration.name, invocation.args
        # The program checks this too, but only after it has said whether a file holds some text.
        if not await asyncio.to_thread(self._holds, args.get("file_path") or args.get("path") or ""):
            raise ToolError(f"Refused: the path is outside {self._folder}.")
        try:
            async with program_for(self._upstream, must_be_gone=True) as program:
                transcript.write(program.home, self._paused_at(args))
                # Without Read, it would change no file.
                arguments = [f"--tools={name},Read", f"--resume={program.home / transcript.NAME}"]
                await program.start(arguments, {"ANTHROPIC_BASE_URL": self._upstream.base_url}, self._folder)
                return _output(await self._result(program))
        except errors.ProviderError as error:
            raise ToolError(error.message) from None

    def _holds(self, path: str) -> bool:
        whole = Path(self._folder, path.strip()).resolve()
        return not path.lstrip().startswith("~") and whole.is_relative_to(Path(self._folder).resolve())

    def _paused_at(self, args: JsonObject) -> list[JsonObject]:
        name = self.declaration.name
        call = {"type": "tool_use", "id": "approved", "name": name, "input": args}
        pause = {
            "type": "hook_deferred_tool",
            "toolUseID": call["id"],
            "toolName": name,
            "toolInput": args,
            "hookName": "approval",
            "hookEvent": "PreToolUse",
            "permissionMode": "default",
        }
        messages: list[JsonObject] = [
            {"role": "user", "content": "Go on."},
            {"role": "assistant", "content": [call]},
        ]
        return [*map(transcript.record_of, messages), {"type": "attachment", "attachment": pause}]

    async def _result(self, program: Program) -> JsonObject:
        while True:
            match message := await program.receive(None):
                case {"type": "control_request", "request": {"subtype": "can_use_tool"} as request}:
                    program.reply(message, self._verdict(request))
                case {"type": "user", "message": {"content": [{"type": "tool_result"} as result, *_]}}:
                    return dict(result)
                case {"type": "result"}:
                    raise ToolError("The program did not run the call.")

    def _verdict(self, request: JsonObject) -> JsonObject:
        """It gives a reason where a file is outside the folder or is a sensitive one, such as .git/config."""
        if (reason := request.get("decision_reason")) and self.declaration.name != SHELL:
            return {"behavior": "deny", "message": f"Refused: {reason}"}
        return {"behavior": "allow", "updatedInput": request["input"]}


def _output(result: JsonObject) -> Output:
    content = result.get("content") or ""
    blocks: list[JsonObject] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    if result.get("is_error"):
        raise ToolError(text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"))
    sources = (block["source"] for block in blocks if block["type"] == "image")
    return Output(text, [f"data:{source['media_type']};base64,{source['data']}" for source in sources])
