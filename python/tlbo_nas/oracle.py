"""The oracle, for other optimizers."""

import itertools
import json
import math
import threading
import time
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._data import Examples, labelled
from ._library import PathLike, Pointer, call, call_for_json, ffi, from_c, lib, to_c
from ._options import Options, Settings
from .errors import InputError

SPELL_SECONDS = 0.1  # Python takes a signal only between calls


def _close(handle: Pointer, *_borrowed: object) -> None:
    lib.nas_oracle_close(handle)


class Oracle:
    """Screens the candidates of another optimizer, and trains them on this machine's workers. Use it in a `with`.

    Attributes:
        dimensions: The number of a candidate's genes.
        upper: Each gene lies in [0, upper).
        workers: How many candidates train at once.
    """

    def __init__(
        self,
        data: Examples | None,
        out: PathLike,
        *,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        config: PathLike | None = None,
        seed: int | None = None,
        settings: Settings | None = None,
    ) -> None:
        """Starts the workers. The arguments are those of `search`, but `data` may be None with `oracle.command`.

        A folder that holds a run is resumed, so what was trained there is answered at once.
        """
        examples, implied = (None, {}) if data is None else labelled(data, y, groups)
        options = Options(implied, config, settings, {"seed": seed})

        def start(error: Pointer) -> None:
            """Takes charge of the handle on the thread that gets it, where no Ctrl-C comes between."""
            self._handle = lib.nas_oracle_start(
                examples.pointer if examples else ffi.NULL, to_c(out), options.pointer, error
            )
            self._close = weakref.finalize(self, _close, self._handle, examples, options)

        self._listener, self._lock = options.listener, threading.RLock()
        self._numbers = itertools.count(1)
        self._open: dict[int, Any] = {}
        try:
            self._listener.follow(start, notices=False, bar=False)
        except BaseException:
            if hasattr(self, "_close"):
                self._close()
            raise
        self._space = lib.nas_oracle_space(self._handle)
        self.dimensions: int = lib.nas_space_dimensions(self._space)
        self.upper: float = lib.nas_space_upper(self._space)
        self.workers: int = lib.nas_oracle_workers(self._handle)

    def _call(self, caller: Any, *arguments: Any) -> Any:
        with self._lock:
            if not self._close.alive:
                raise InputError("the oracle is closed")
            return self._listener.attend(caller, *arguments)[0]

    def _genes(self, genes: ArrayLike) -> Pointer:
        vector = np.ascontiguousarray(genes, np.float64)
        if vector.shape != (self.dimensions,):
            raise InputError(f"genes: expected {self.dimensions} numbers, got the shape {vector.shape}")
        return ffi.from_buffer("double[]", vector)

    def decode(self, genes: ArrayLike) -> dict[str, Any]:
        """What `nas-decode --json` says of a candidate. Nothing is trained."""
        return dict(self._call(call_for_json, lib.nas_space_decode, self._space, self._genes(genes)))

    def submit(self, genes: ArrayLike, id: Any = None) -> Any:
        """Hands in a candidate without waiting, and returns its id: any value that you give, or else a number.

        Submit any number ahead. A free worker gets the next one only within `submit` and `wait`.
        """
        with self._lock:
            number = next(self._numbers)
            self._call(call, lib.nas_oracle_submit, self._handle, number, self._genes(genes))
            self._open[number] = number if id is None else id
            return self._open[number]

    def wait(self, timeout: float | None = None) -> dict[str, Any] | None:
        """The next answer to be ready, with its "id", "cost", "status" and a trial's other fields.

        It is None if no candidate is open, or once `timeout` seconds have passed.
        """
        end = math.inf if timeout is None else time.monotonic() + timeout
        number, cost = ffi.new("uint64_t *"), ffi.new("double *")
        while True:
            seconds = min(max(end - time.monotonic(), 0), SPELL_SECONDS)
            with self._lock:
                if self._call(call, lib.nas_oracle_wait, self._handle, seconds, number, cost):
                    answer = json.loads(from_c(lib.nas_oracle_answer(self._handle)))
                    return {**answer, "id": self._open.pop(number[0])}
            if not self._open or time.monotonic() >= end:
                return None

    def close(self) -> None:
        """Ends the workers. Candidates without an answer are dropped."""
        with self._lock:
            self._close()
        self._listener.pass_on()

    def __enter__(self) -> "Oracle":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
