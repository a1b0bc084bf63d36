"""Workers that stand still do not hold a run past its time, and cost a resumed run none of it."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import events, is_alive, read_json, sets, start, wait_until
from long_training import processes_of

# The final training fills its time, and the two workers are stopped once the journal has such an event.
WORDS = ["--backend", "cpu", "--workers", 2, *sets(final__epochs=10**6, final__patience=None)]
QUICK = sets(training__epochs=1, limits__parameters=2000, search__baselines=["knn"], final__models=1)
TOO_SLOW = "no trial finished"


def run_and_stop(words, out, kind, ranks):
    """Keeps all workers and keepers stopped, also those that take the place of others."""
    run, stopped = start(*words, ranks=ranks), set()

    def has_ended():
        for pid, (name, _) in processes_of(run).items():
            if name in ("nas-worker", "nas-keeper") and pid not in stopped:
                stopped.add(pid)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
        return run.poll() is not None

    try:
        wait_until(lambda: run.poll() is not None or events(out, kind))
        wait_until(has_ended, seconds=180)
    finally:
        run.kill()
    assert not any(map(is_alive, stopped))
    return run.returncode, run.communicate()[1]


def stop_and_resume(bars, out, kind, ranks=0):
    """A machine that is too slow to get that far in the time gets more."""
    for seconds in (4, 16, 64):
        folder = out / str(seconds)
        words = ["run", "--data", bars, "--out", folder, "--time", seconds, *WORDS, *QUICK]
        status, errors = run_and_stop(words, folder, kind, ranks)
        if not events(folder, kind) or TOO_SLOW in errors:
            continue
        assert (status, "stood still" in errors) == (75, True), errors
        resumed = start(*words)
        errors = resumed.communicate()[1]
        if TOO_SLOW not in errors:
            assert resumed.returncode == 0, errors
            assert read_json(folder, "result.json")["test_examples"] == 100
            return
    pytest.fail(errors)


def test_in_each_phase_the_run_ends_and_the_same_command_finishes_it(bars, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kind: stop_and_resume(bars, tmp_path / kind, kind), ["start", "trial", "baseline"]))


@pytest.mark.slow
def test_so_it_does_on_several_ranks(bars, out):
    stop_and_resume(bars, out, "baseline", ranks=2)
