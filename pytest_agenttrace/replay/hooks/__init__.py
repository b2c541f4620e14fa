"""Puts the active player under each HTTP library, as and when the program imports it."""

import functools
import importlib
from types import ModuleType

from pytest_agenttrace.replay.hooks import active
from pytest_agenttrace.replay.player import Player

_HOOKS = {
    "httpx": "httpx",
    "httpx2": "httpx",
    "urllib3": "urllib3",
    "aiohttp": "aiohttp",
    "urllib.request": "urllib",
}


def activate(player: Player | None) -> None:
    active.player = player
    if player:
        _watch_imports()


@functools.cache
def _watch_imports() -> None:
    import wrapt

    for library, hook in _HOOKS.items():
        wrapt.register_post_import_hook(functools.partial(_install, hook), library)


def _install(hook: str, library: ModuleType) -> None:
    importlib.import_module(f"{__name__}.{hook}_hook").install(library)
