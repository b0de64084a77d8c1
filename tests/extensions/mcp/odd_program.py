"""An MCP server from before 2026 that lists two tools a page, some of which no library would send."""

import json
import sys
from pathlib import Path


def answer(method, params):
    if method == "initialize":
        server = {"name": "odd", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        tools, start = json.loads(Path(sys.argv[1]).read_text()), int(params.get("cursor") or 0)
        more = {"nextCursor": str(start + 2)} if start + 2 < len(tools) else {}
        return {"tools": tools[start : start + 2], **more}
    if method == "tools/call":
        if params["name"] == "announce":
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
        if params["name"] == "garbage":
            return {"content": 7}
        return {"content": [{"type": "text", "text": f"Ran {params['name']}"}]}
    return None


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params") or {})
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
