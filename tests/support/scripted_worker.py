"""scripted_worker.py FOLDER SCRIPT: a worker whose cost is a bowl, and which misbehaves as the JSON script says.

The script maps "TRIAL", "workerN", "rankN", "epochsN" or "all" to a deed. "sleep" is seconds per trial,
and "per_shift" what each pixel of `training.shift` adds to the cost.
Each job is noted in FOLDER/jobs.jsonl.
"""

import json
import os
import signal
import subprocess
import sys
import time

folder, script = sys.argv[1], json.loads(sys.argv[2])


def note(name, value):
    with open(os.path.join(folder, name), "a") as file:
        file.write(json.dumps(value) + "\n")


def first_time(name):
    try:
        os.close(os.open(os.path.join(folder, name), os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def misbehave(deed, job, answer):
    print(f"last words of trial {job['trial']}", file=sys.stderr, flush=True)
    if deed == "crash" or (deed == "crash_once" and first_time(f"crashed{job['trial']}")):
        sys.exit(3)
    if deed in ("SIGKILL", "SIGTERM"):
        os.kill(os.getpid(), getattr(signal, deed))
    if deed == "breed":
        note("pids.jsonl", [os.getpid(), subprocess.Popen(["sleep", "600"], start_new_session=True).pid])
    if deed in ("hang", "breed"):
        time.sleep(600)
    if deed == "chatter":
        for stream in (sys.stdout, sys.stderr):
            stream.write("x" * 20_000_000 + "\n" + '[1]\n{"epoch": 1}\n\x1b[2J\n' * 30_000)
    answer.update(
        {
            "nan": {"cost": float("nan")},
            "wrong_trial": {"trial": -1},
            "memory": {"status": "out_of_memory"},
            "dear": {"cost": 5000},
        }.get(deed, {})
    )
    if deed == "no_cost":
        del answer["cost"]


for line in sys.stdin:
    job = json.loads(line)
    where = {name.lower(): os.environ.get(f"NAS_{name}") for name in ("WORKER", "RANK", "DEVICE")}
    note("jobs.jsonl", {**job, **where, "pid": os.getpid(), "parent": os.getppid()})
    cost = sum((layer.get("n", 0) - 42) ** 2 for layer in job["architecture"]["layers"]) / 1e4
    cost += script.get("per_shift", 0) * job["training"]["shift"]
    answer = {"trial": job["trial"], "cost": cost, "accuracy": 0.5, "metrics": {"seed": job["seed"]}}
    epochs = job["training"]["epochs"]
    keys = (str(job["trial"]), f"worker{where['worker']}", f"rank{where['rank']}", f"epochs{epochs}", "all")
    deed = next((script[key] for key in keys if key in script), None)
    if deed and not os.path.exists(os.path.join(folder, "mended")):
        misbehave(deed, job, answer)
    time.sleep(script.get("sleep", 0))
    print(json.dumps(answer), flush=True)
