"""daphne on uvloop, with the beat beside it."""

import uvloop
from twisted.internet.main import installReactor

from switchboard.server.reactor import Reactor

# daphne installs Twisted's own as it is imported, unless it finds one.
installReactor(Reactor(uvloop.new_event_loop()))
