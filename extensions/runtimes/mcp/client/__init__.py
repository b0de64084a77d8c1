"""Everything that imports the `mcp` package, which is slow to load. Reach it through `pool.load_client`."""

import logging

# The package logs a traceback for each failure of a server, and can quote a URL's secret.
# The admin reads the reason on the extension's page instead.
for name in ("mcp.client", "client"):
    logging.getLogger(name).setLevel(logging.CRITICAL)
