"""A command that ends with one long training, for the tests that stop and resume it."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

from harness import BIN, SANITIZED, nas, read_json, sets, standin_tree, wait_until, words_of

CONV = {"type": "conv", "filters": 4, "kernel": 3, "stride": 2, "activation": "relu", "batch_norm": True}
# Enough for a second or two of training.
EPOCHS = {"cpu": 300 if SANITIZED else 1000, "cudnn": 30}
OFTEN = sets(oracle__checkpoint=0.02)


def use_one_core():
    """A tiny network gains nothing from a second thread, and the other tests need the core."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


class Training:
    def __init__(self, command, backend, data, scratch):
        self.command, self.backend, self.data, self.scratch = command, backend, data, scratch
        self.programs = BIN if backend == "cpu" else standin_tree(scratch / "standin")
        self.name = "final-1" if command == "run" else "training-1"
        self.epochs = EPOCHS[backend]
        (scratch / "network.json").write_text(json.dumps({"input": [16, 16, 1], "classes": 3, "layers": [CONV]}))

    def arguments(self, out):
        recipe = sets(final__epochs=self.epochs, final__patience=None, final__shift=1, final__schedule="one_cycle")
        common = ["--config", "paper", "--backend", self.backend, "--data", self.data, "--out", out, *recipe]
        if self.command == "train":
            return [self.scratch / "network.json", "--final", *common]
        space = sets(space__types=[CONV], space__layers=1, space__seeds=[], training__epochs=1)
        return [*common, *space, "--trials", 1]

    def finish(self, out, *more):
        return nas(self.command, *self.arguments(out), *more, folder=self.programs, preexec_fn=use_one_core)

    def start(self, out, *more):
        words = words_of(self.command, *self.arguments(out), *more, folder=self.programs)
        return subprocess.Popen(
            words,
            text=True,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=use_one_core,  # noqa: PLW1509
        )

    def file(self, out, ending="checkpoint"):
        return out / "checkpoints" / f"{self.name}.{ending}"

    def steps(self, out, ending="checkpoint"):
        """How many its checkpoint has taken; 0 without one."""
        try:
            content = self.file(out, ending).read_bytes()
        except FileNotFoundError:
            return 0
        (size,) = struct.unpack_from("<I", content, 12)
        return json.loads(content[16 : 16 + size])["pace"]["steps_taken"]

    def stop_after_a_checkpoint(self, out, number):
        before = max(self.steps(out), self.steps(out, "previous"))
        run = self.start(out, *OFTEN)
        wait_until(lambda: self.steps(out) > before or run.poll() is not None)
        run.send_signal(number)
        errors = run.communicate()[1]
        assert run.returncode == (-signal.SIGKILL if number == signal.SIGKILL else 75), errors
        assert "warning" not in errors


def assert_same_model(out, calm):
    assert (out / "model.safetensors").read_bytes() == (calm / "model.safetensors").read_bytes()
    for key in ("cost", "epochs", "confusion"):
        assert read_json(out, "result.json")[key] == read_json(calm, "result.json")[key]
    assert not (out / "checkpoints").exists()


def processes_of(run):
    """The name and the ticks of processor time of each process that it started, and of itself, by id."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            start, _, rest = path.read_text().rpartition(")")
        except OSError:
            continue
        if int(rest.split()[3]) == run.pid:
            found[int(path.parent.name)] = (start.partition("(")[2], int(rest.split()[11]))
    return found


def workers_of(run):
    return {pid: ticks for pid, (name, ticks) in processes_of(run).items() if name == "nas-worker"}
