"""Python's arguments as a nas_search_options."""

import json
import os
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeAlias

from ._library import PathLike, ffi, list_to_c, to_c
from ._listener import Listener
from .errors import InputError

Duration: TypeAlias = str | float | timedelta
Settings: TypeAlias = Mapping[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"settings: {value!r} is no number, text, list or dictionary")


class Options:
    """Later settings beat earlier ones: those that the data implies, the user's, and then `flags` that are not None."""

    def __init__(
        self,
        implied: Settings,
        config: PathLike | None,
        settings: Settings | None,
        flags: Settings,
        start_from: PathLike | None = None,
        retry_failed: bool = False,
    ) -> None:
        if not isinstance(settings, Mapping | None):
            raise InputError(f'settings: expected a dictionary such as {{"training.epochs": 4}}, got {settings!r}')
        pairs = [*implied.items(), *(settings or {}).items(), *(pair for pair in flags.items() if pair[1] is not None)]
        self.listener = Listener()
        self._kept: list[object] = [config_text := to_c(config), from_text := to_c(start_from)]
        assignments = list_to_c((f"{key}={json.dumps(value, default=_plain)}" for key, value in pairs), self._kept)
        self.pointer = ffi.new(
            "nas_search_options *",
            {
                "config": config_text,
                "settings": assignments,
                "from": from_text,
                "retry_failed": bool(retry_failed),
                "listener": self.listener.pointer[0],
            },
        )
