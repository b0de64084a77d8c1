"""The bus, as clients reach it: by WebSocket, over plain HTTP, or with a sidecar's token."""
