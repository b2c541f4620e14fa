"""Spares a client that only replays the 20 to 30 ms of loading the system's certificates.

Sharing one context would be as quick, but httpcore sets each client's protocols on it, and users
add certificates. So each client keeps its own, which is built when something first touches it.
"""

import functools
import importlib
import os
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_agenttrace.replay.hooks import active


def install(httpx: Any) -> None:
    transports: Any = importlib.import_module(httpx.__name__ + "._transports.default")
    original = transports.create_ssl_context

    @functools.wraps(original)
    def create_ssl_context(**options: Any) -> Any:
        if active.player is None or options.get("verify") is not True or options.get("cert"):
            return original(**options)
        # The environment counts as it is now, not as it will be at the first connection.
        trusted = os.environ if options.get("trust_env", True) else {}
        if bundle := trusted.get("SSL_CERT_FILE"):
            if Path(bundle).is_file():
                return _Deferred(lambda: ssl.create_default_context(cafile=bundle))
        elif not trusted.get("SSL_CERT_DIR"):
            return _Deferred(lambda: original(**options | {"trust_env": False}))
        return original(**options)

    transports.create_ssl_context = create_ssl_context


class _Deferred:
    """Passes for the `ssl.SSLContext` that `build` gives."""

    __class__ = ssl.SSLContext  # type: ignore[assignment]

    def __init__(self, build: Callable[[], ssl.SSLContext]) -> None:
        vars(self).update(_build=functools.cache(build), _lock=threading.Lock())

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            return getattr(self._build(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        with self._lock:
            setattr(self._build(), name, value)
