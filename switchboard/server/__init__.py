"""daphne on uvloop, with the beat beside it."""

import asyncio

import uvloop
from twisted.internet.main import installReactor

from switchboard.server.reactor import Reactor

asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
# daphne installs Twisted's own as it is imported, unless it finds one.
installReactor(Reactor(asyncio.new_event_loop()))
