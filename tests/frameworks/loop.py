"""One event loop for a whole run, since frameworks keep their connections between tests."""

import asyncio
import atexit

_runner = asyncio.Runner()
atexit.register(_runner.close)

wait_for = _runner.run
