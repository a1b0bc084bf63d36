"""A search, from data to a model."""

import shutil
import sys
import tempfile
from pathlib import Path

from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ._data import Data, Examples, labelled
from ._library import PathLike, Pointer, lib, to_c
from ._options import Duration, Options, Settings
from .errors import NasError
from .model import Model, load

RESUMABLE = 75


def search(
    data: Examples,
    out: PathLike | None = None,
    time: Duration | None = None,
    *,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    trials: int | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    start_from: PathLike | None = None,
    retry_failed: bool = False,
    verbose: bool = True,
) -> Model:
    """Searches as nas-run does, and returns the winner. Ctrl-C stops it, and the same call then resumes it.

    Args:
        data: A path, as for --data; a data frame, read as a file of it would be; or an array.
        out: The run's folder. One that holds a run is resumed. Without it, only the returned model is kept.
        time: The budget, such as "2m" or 120. With neither this nor `trials`, it is ten minutes.
        y: The labels of an array, or of a data frame that does not hold them.
        groups: Examples of one group stay in one split.
        trials: The most networks to try.
        config: A preset, such as "mcu", or a file.
        seed: Fixes every random choice.
        settings: As for --set, such as {"limits.parameters": 5000}.
        start_from: A finished run to start from, as with --from.
        retry_failed: Whether a resumed run tries its failed trials again.
        verbose: Whether to show how the data was read, and a progress bar.
    """
    examples, implied = labelled(data, y, groups)
    flags = {"search.time": time, "search.trials": trials, "seed": seed}
    return run(examples, out, Options(implied, config, settings, flags, start_from, retry_failed), verbose)


def _run_in(folder: PathLike, data: Data, options: Options, verbose: bool) -> Model:
    def work(error: Pointer) -> None:
        """Holds what the library borrows, also if a second Ctrl-C ends the wait for it."""
        lib.nas_search(data.pointer, to_c(folder), options.pointer, error)

    # The optimizer's matrices are too small for threads, which would spin on the workers' cores.
    with threadpool_limits(1, "blas"):
        options.listener.follow(work, notices=verbose, bar=verbose)
    return load(folder)


def run(data: Data, out: PathLike | None, options: Options, verbose: bool) -> Model:
    """Without `out` the run lies in a temporary folder, which stays only if there is something to resume."""
    if out is not None:
        return _run_in(out, data, options, verbose)
    folder, kept = Path(tempfile.mkdtemp(prefix="tlbo-nas-")), False
    try:
        return _run_in(folder, data, options, verbose)
    except (KeyboardInterrupt, NasError) as error:
        kept = getattr(error, "status", RESUMABLE) == RESUMABLE and any(folder.iterdir())
        if kept:
            print(f"the run is kept; out={str(folder)!r} resumes it", file=sys.stderr)
        raise
    finally:
        if not kept:
            shutil.rmtree(folder)
