"""Workers that stand still do not hold a run past its time, and cost a resumed run none of it."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import events, is_alive, nas, read_json, sets, start, wait_until
from long_training import processes_of

# The final training fills its time, and the two workers are stopped once the journal has such an event.
WORDS = ["--backend", "cpu", "--workers", 2, "--time", "4s", *sets(final__epochs=10**6, final__patience=None)]
QUICK = sets(training__epochs=1, limits__parameters=2000, search__baselines=["knn"], final__models=1)


def run_and_stop(bars, out, kind, ranks=0):
    """Keeps all workers and keepers stopped, also those that take the place of others."""
    run, stopped = start("run", "--data", bars, "--out", out, *WORDS, *QUICK, ranks=ranks), set()

    def has_ended():
        for pid, (name, _) in processes_of(run).items():
            if name in ("nas-worker", "nas-keeper") and pid not in stopped:
                stopped.add(pid)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
        return run.poll() is not None

    try:
        wait_until(lambda: kind is None or events(out, kind))
        wait_until(has_ended, seconds=60)
    finally:
        run.kill()
    assert not any(map(is_alive, stopped))
    return run.returncode, run.communicate()[1]


def stop_and_resume(bars, out, kind, ranks=0):
    status, errors = run_and_stop(bars, out, kind, ranks)
    assert (status, "stood still" in errors) == (75, True), errors
    nas("run", "--data", bars, "--out", out, *WORDS, *QUICK)
    assert read_json(out, "result.json")["test_accuracy"] > 0.5


def test_in_each_phase_the_run_ends_and_the_same_command_finishes_it(bars, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kind: stop_and_resume(bars, tmp_path / kind, kind), ["start", "trial", "baseline"]))


@pytest.mark.slow
def test_so_it_does_on_several_ranks(bars, out):
    stop_and_resume(bars, out, "baseline", ranks=2)
