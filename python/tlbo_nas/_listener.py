"""Passes on what the library says, and keeps long calls open to Ctrl-C."""

import contextlib
import inspect
import queue
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ._library import FOLDER, Pointer, call, ffi, from_c, lib
from .errors import NasError, NasWarning


def _hear(context: Pointer, kind: int, text: Pointer) -> None:
    ffi.from_handle(context).put((kind, from_c(text)))


_HEAR = ffi.callback("void(void *, nas_message, const char *)", _hear)


def warn(text: str) -> None:
    """Blames the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(str(FOLDER)):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, NasWarning, stacklevel=level)


class Listener:
    """A nas_listener. Messages wait in a queue, since an exception could not pass through the library."""

    def __init__(self) -> None:
        self._heard: queue.SimpleQueue[tuple[int, str] | None] = queue.SimpleQueue()
        self._context, self._stop, self._done = ffi.new_handle(self._heard), ffi.new("int *"), ffi.new("double *")
        self.pointer = ffi.new(
            "nas_listener *", {"hear": _HEAR, "context": self._context, "stop": self._stop, "done": self._done}
        )

    def pass_on(self) -> list[str]:
        """Gives the warnings that are waiting, and returns the other lines."""
        lines = []
        while not self._heard.empty():
            message = self._heard.get()
            if message and message[0] == lib.NAS_WARNING:
                warn(message[1])
            elif message:
                lines.append(message[1])
        return lines

    def attend(self, caller: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
        """Makes a short call, and returns its result and its lines. Those of a failure name its causes."""
        try:
            return caller(*arguments), self.pass_on()
        except NasError as error:
            error.args = ("\n".join([*self.pass_on(), str(error)]),)
            raise

    def follow(self, function: Callable[[Pointer], None], *, notices: bool, bar: bool) -> None:
        """Calls it with a nas_error on another thread. An exception on this one stops it, and waits for its end."""
        with ThreadPoolExecutor(1, "tlbo_nas") as pool:
            try:
                work = pool.submit(call, function)
                work.add_done_callback(lambda _: self._heard.put(None))
                self._show(work, notices, bar)
            except BaseException:
                self._stop[0] = 1
                raise
        work.result()

    def _show(self, work: Future[Any], notices: bool, bar: bool) -> None:
        from tqdm.auto import tqdm  # in a notebook this is slow, and may warn

        form = "{percentage:3.0f}%|{bar:20}| {desc}"
        with tqdm(total=1.0, bar_format=form, disable=not bar) as progress:
            while message := self._next():
                kind, text = message
                if kind in (lib.NAS_PROGRESS, lib.NAS_NEW_BEST):
                    progress.n = self._done[0]
                    progress.set_description_str(text)
                elif kind == lib.NAS_WARNING:
                    progress.clear()
                    warn(text)
                elif kind == lib.NAS_NOTICE and notices:
                    progress.write(text, file=sys.stderr)
            if not work.exception():
                progress.n = 1.0
                progress.set_description_str("done")

    def _next(self) -> tuple[int, str] | None:
        """Wakes now and then, for a signal that another thread took."""
        while True:
            with contextlib.suppress(queue.Empty):
                return self._heard.get(timeout=0.1)
