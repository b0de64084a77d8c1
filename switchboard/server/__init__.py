"""daphne on uvloop, with the beat beside it."""

import asyncio

import uvloop

# daphne makes its event loop as it is imported.
asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
