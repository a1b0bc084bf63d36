"""What the tests of the commands share."""

import json
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NAS_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
SANITIZED = "NAS_SANITIZED" in os.environ
# Open MPI leaks by design, so the leak check is left to the runs without it.
MPIRUN = [
    "env",
    "ASAN_OPTIONS=detect_leaks=0",
    "mpirun",
    "--oversubscribe",
    "--bind-to",
    "none",
    "--mca",
    "btl",
    "self,vader",
    *(["--allow-run-as-root"] if os.geteuid() == 0 else []),
]


def sets(**values):
    """`sets(search__cycles=2)` gives ["--set", "search.cycles=2"]."""
    return [
        word for key, value in values.items() for word in ("--set", f"{key.replace('__', '.')}={json.dumps(value)}")
    ]


SMALL_PAPER = [
    "--config",
    "paper",
    "--backend",
    "cpu",
    *sets(search__population=16, search__cycles=2, training__epochs=2, limits__parameters=20000),
]


def words_of(name, *arguments, ranks=0, folder=BIN):
    return [str(word) for word in [*([*MPIRUN, "-n", ranks] if ranks else []), folder / f"nas-{name}", *arguments]]


def nas(name, *arguments, ranks=0, status=0, folder=BIN, env=None, **options):
    done = subprocess.run(
        words_of(name, *arguments, ranks=ranks, folder=folder),
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def start(name, *arguments, ranks=0, **options):
    return subprocess.Popen(
        words_of(name, *arguments, ranks=ranks),
        text=True,
        start_new_session=True,
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options},
    )


def scripted(folder, **script):
    """Settings for scripted_worker.py on a space of 100 x 100 architectures. It keeps its notes in `folder`."""
    command = [sys.executable, "-S", str(ROOT / "tests/support/scripted_worker.py"), str(folder), json.dumps(script)]
    return [
        "--backend",
        "cpu",
        *sets(
            oracle__command=command,
            space__layers=2,
            space__types=[{"type": "custom", "name": "cell", "n": {"from": 0, "to": 99}}],
        ),
    ]


def events(folder, kind):
    return [event for event in read_lines(Path(folder) / "journal.jsonl") if event["event"] == kind]


def trials(folder):
    """What has to be the same however a run was spread out or interrupted."""
    keys = ("trial", "genes", "architecture", "status", "cost", "curve", "proposals")
    return sorted(([event[key] for key in keys] for event in events(folder, "trial")), key=lambda row: row[0])


def read_json(folder, name):
    return json.loads((Path(folder) / name).read_text())


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.005)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def write_bars(folder, count=400, side=16, seed=1):
    """An IDX folder of noisy pictures with a horizontal bar, a vertical one, or none."""
    generator = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for part, size in (("train", count), ("t10k", count // 4)):
        labels, pixels = bytes(index % 3 for index in range(size)), bytearray()
        for label in labels:
            at = generator.randrange(2, side - 4)
            pixels += bytes(
                generator.randrange(90) + 150 * (label < 2 and at <= (y, x)[label] < at + 2)
                for y in range(side)
                for x in range(side)
            )
        (folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, size, side, side) + pixels)
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, size) + labels)
    return folder


def standin_tree(folder, variant="right"):
    """Copies the programs beside a plug-in that runs on the stand-in of tests/gpu, or beside none. Returns bin/."""
    shutil.copytree(BIN, folder / "bin")
    shutil.copy(BUILD / "tests/test_ops", folder / "bin")
    shutil.copytree(BUILD / "libexec", folder / "libexec", ignore=shutil.ignore_patterns("*.so"))
    if variant:
        shutil.copy(BUILD / "tests/gpu" / variant / "libexec/nas-cudnn.so", folder / "libexec")
    return folder / "bin"


def read_lines(path):
    """The whole lines of a JSON Lines file that may still be growing."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def kill_rank(folder, rank):
    """Kills the rank of a scripted worker that has had a job: the parent of its keeper."""
    keeper = next(job["parent"] for job in read_lines(folder / "jobs.jsonl") if job["rank"] == str(rank))
    os.kill(int(Path(f"/proc/{keeper}/stat").read_text().split()[3]), signal.SIGKILL)
