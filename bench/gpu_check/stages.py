"""The stages. A docstring is the stage's line in --help."""

import gzip
import json
import os
import random
import shutil
import statistics
import struct
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import FIVE, ROOT, Word, settings
from step_timing import STAND_IN_BATCH, WINNERS, bench_words, slow_paths

from gpu_check.build import KIT
from gpu_check.check import STAGE_SECONDS, Check

Json = dict[str, Any]
PRECISIONS = ("fp32", "tf32")
RESNET, SEED = ROOT / "networks/resnet8.json", ROOT / "networks/seed.json"
MOST_SEED_LAUNCHES = 130
DATA_FOLDERS = (KIT / "fashion-mnist", Path("/usr/share/datasets/fashion-mnist"))
# A linear model gets about 84% of Fashion-MNIST right, and guessing 10%.
LEAST_ACCURACY, LEAST_STAND_IN_ACCURACY = 0.85, 0.3
STAND_IN_EXAMPLES = 500
STAND_IN_SEARCH = {"limits.macs": 60000, "training.epochs": 1, "final.epochs": 4, "final.candidates": 1}
# Convolutions with even and odd kernels, and every kind of sum whose order could vary.
MIXED_NETWORK = {
    "input": [28, 28, 1],
    "classes": 10,
    "layers": [
        {"type": "conv", "filters": 8, "kernel": 4, "stride": 2, "padding": "same"},
        {"type": "residual", "filters": 8, "stride": 2},
        {"type": "max_pool", "kernel": 2},
        {"type": "dropout", "rate": 0.1},
        {"type": "separable", "filters": 16, "kernel": 3},
        {"type": "inverted", "filters": 16, "kernel": 3, "activation": "hard_swish"},
        {"type": "global_avg_pool"},
    ],
}
# Our kernels that share memory between threads, without cuDNN's.
FUSED_NETWORK = {
    "input": [8, 8, 3],
    "classes": 10,
    "layers": [
        {"type": "batch_norm"},
        {"type": "inverted", "filters": 20, "kernel": 3, "stride": 2, "repeats": 2, "activation": "hard_swish"},
        {"type": "global_avg_pool"},
    ],
}


def pictures(check: Check, scratch: Path) -> Path:
    """Fashion-MNIST, or its first examples for the stand-in."""
    source = next((folder for folder in DATA_FOLDERS if folder.is_dir()), None)
    if not source:
        raise FileNotFoundError("no Fashion-MNIST: run scripts/gpu-kit, or scripts/packages demo")
    if not check.stand_in:
        return source
    folder = scratch / "pictures"
    folder.mkdir()
    for path in source.glob("*-ubyte.gz"):
        header_bytes, example_bytes = (16, 28 * 28) if "images" in path.name else (8, 1)
        with gzip.open(path) as file:
            start = file.read(header_bytes + STAND_IN_EXAMPLES * example_bytes)
        (folder / path.stem).write_bytes(start[:4] + struct.pack(">I", STAND_IN_EXAMPLES) + start[8:])
    return folder


def small_batch(check: Check) -> int:
    return STAND_IN_BATCH if check.stand_in else 16


def time_network(check: Check, network: Path, precision: str, batch: int) -> Json | None:
    """Reports the launches and the speed with Muon, as a default search trains, and fails on a slow path."""
    title = f"{network.stem} in {precision} at batch {batch}"
    output = check.run(title, bench_words(check.build, network, "cudnn", precision, batch, "muon"), 60)
    if not output:
        return None
    timing: Json = json.loads(output.stdout)
    complaints = slow_paths(timing)
    figures = f"{timing.get('launches', 'uncounted')} launches, {timing['images_per_second']:,.0f} images/s"
    check.expect(f"{title}, {figures}", not complaints, "; ".join(complaints))
    return timing


def networks(check: Check, scratch: Path) -> None:
    """The GPU agrees with the CPU, and nine networks run as CUDA graphs, the seed in few launches."""
    for precision in PRECISIONS:
        title = f"the start-up probe in {precision}"
        if output := check.run(title, [check.build / "libexec/nas-worker", "cudnn", "devices", 0, precision], 90):
            check.say(f"ok: {title}, on {json.dumps(json.loads(output.stdout)[0])}")
    for precision in PRECISIONS:
        timings = {path: time_network(check, path, precision, small_batch(check)) for path in (*FIVE, *WINNERS)}
        if launches := (timings[SEED] or {}).get("launches"):
            title = f"the seed takes at most {MOST_SEED_LAUNCHES} launches in {precision}"
            check.expect(title, launches <= MOST_SEED_LAUNCHES, f"it takes {launches}")


def ops(check: Check, scratch: Path) -> None:
    """Every op matches the reference, and a training repeats bit for bit."""
    title = "the ops against the reference"
    if check.run(title, [check.build / "tests/test_ops", "cudnn", 2 if check.stand_in else 20], 240):
        check.say(f"ok: {title}")
    network, data = scratch / "network.json", pictures(check, scratch)
    network.write_text(json.dumps(MIXED_NETWORK))
    for precision in PRECISIONS:
        words: list[Word] = [check.build / "bin/nas-train", network, "--backend", "cudnn", "--config", "modern"]
        words += ["--data", data, *settings({"training.epochs": 2, "training.precision": precision})]
        words += settings({"training.optimizer": "muon"})
        folders = [scratch / f"{precision}-{copy}" for copy in (1, 2)]
        if all(check.run(f"a training in {precision}", [*words, "--out", folder], 60) for folder in folders):
            first, second = ((folder / "model.safetensors").read_bytes() for folder in folders)
            check.expect(f"two trainings in {precision} give the same bits", first == second, "the models differ")


def run_search(
    check: Check, title: str, out: Path, arguments: list[Word], seconds: float, on_two_cores: bool = False
) -> list[Json]:
    """The trainings in the journal, of which there are none if the search failed. A crashed one is a failure too."""
    words: list[Word] = [check.build / "bin/nas-run", "--backend", "cpu" if on_two_cores else "cudnn", "--out", out]
    if on_two_cores:
        words = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])), *words]
    output = check.run(title, [*words, *settings(STAND_IN_SEARCH if check.stand_in else {}), *arguments], seconds)
    if not output:
        return []
    for line in output.printed.splitlines():
        if any(word in line for word in ("warning", "estimate", "timing", " the GPU", " on GPU")):
            check.say(f"  {line}")
    events = map(json.loads, (out / "journal.jsonl").read_text().splitlines())
    trainings = [event for event in events if event["event"] in ("trial", "promotion", "final")]
    broken = [event for event in trainings if event["status"] in ("crashed", "timed_out") or "attempts" in event]
    statuses = ", ".join(f"{count} {name}" for name, count in Counter(t["status"] for t in trainings).items())
    check.expect(f"{title}: {statuses}", not broken, f"{len(broken)} broke, the first being {json.dumps(broken[:1])}")
    return trainings


def write_table(path: Path) -> Path:
    draw = random.Random(1).random
    rows = ([draw() for _ in range(10)] for _ in range(2000))
    lines = [",".join([*(f"{value:.3f}" for value in row), "ab"[row[0] > row[1]]]) for row in rows]
    path.write_text("\n".join([",".join([*"cdefghijkl", "label"]), *lines, ""]))
    return path


def examples_per_second(data: Path, out: Path, trainings: list[Json]) -> float:
    """What all trainings of a run went through, over its whole time. A rung's examples are as in run/rungs.c."""
    config, result = (json.loads((out / name).read_text()) for name in ("config.json", "result.json"))
    labels = next(data.glob("train-labels*"))
    with gzip.open(labels) if labels.suffix == ".gz" else labels.open("rb") as file:
        available = struct.unpack(">II", file.read(8))[1] * (1 - config["data"]["validation"])
    total = 0.0
    for training in trainings:
        limit = None if training["event"] == "final" else config["data"]["limit"]
        growth = (config["search"]["halving"] or 1) ** training.get("rung", 0)
        total += training.get("epochs", 0) * (min(limit * growth, available) if limit else available)
    return total / float(result["seconds"])


def search(check: Check, scratch: Path) -> None:
    """A default search of Fashion-MNIST learns, beside one on two cores, and `auto` says what it would choose."""
    data, out = pictures(check, scratch), scratch / "run"
    budget: list[Word] = ["--trials", 12] if check.stand_in else ["--time", "2m"]
    if trainings := run_search(check, "a default search", out, ["--data", data, *budget], 240):
        result = json.loads((out / "result.json").read_text())
        least = LEAST_STAND_IN_ACCURACY if check.stand_in else LEAST_ACCURACY
        title = f"test accuracy {result['test_accuracy']:.2%} with {result['parameters']:,} parameters"
        check.expect(title, result["test_accuracy"] >= least, f"it should be {least:.0%} at least")
        cores = scratch / "cores"
        if on_cores := run_search(check, "the same on two cores", cores, ["--data", data, *budget], 180, True):
            ours, theirs = examples_per_second(data, out, trainings), examples_per_second(data, cores, on_cores)
            check.say(f"{ours:,.0f} examples/s, {ours / theirs:.2f}x the {theirs:,.0f} of two cores; the aim is 30x")
    for kind, path in (("pictures", data), ("a made-up table", write_table(scratch / "table.csv"))):
        words: list[Word] = [check.build / "bin/nas-run", "--data", path, "--out", scratch / "dry", "--dry-run"]
        title = f"auto for {kind}"
        if output := check.run(title, [*words, *budget, *settings(STAND_IN_SEARCH if check.stand_in else {})], 60):
            reasons = [line for line in output.printed.splitlines() if "estimated to be" in line]
            check.expect(f"{title}: {' '.join(reasons)}", bool(reasons), "it weighed nothing")


def speed(check: Check, scratch: Path) -> None:
    """The benchmark's networks beside PyTorch, eager and in a CUDA graph, in equal precision."""

    def report(line: str) -> None:
        if line.startswith("FAILED: "):
            check.fail(*line.removeprefix("FAILED: ").split(": ", 1))
        else:
            check.say(line)

    check.say("The aims are 10x PyTorch eager at batch 16, and 2x PyTorch graph. Missing them does not fail the stage.")
    for row in ("winners",) if check.stand_in else ("winners", "auto", "five", "large"):
        words: list[Word] = [sys.executable, "bench/speed.py", row, "--rounds", 1, "--device"]
        check.run(f"row {row}", [*words, "stand-in" if check.stand_in else "cuda"], STAGE_SECONDS, on_line=report)


def sanitizer(check: Check, scratch: Path) -> None:
    """No kernel leaves its buffers or races, by compute-sanitizer with each buffer allocated alone."""
    folders = [f"{os.environ[name]}/bin" for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    program = shutil.which("compute-sanitizer", path=":".join([*os.get_exec_path(), *folders, "/usr/local/cuda/bin"]))
    if check.stand_in:
        program = None  # its buffers end at guard pages, and it shuffles the threads
    elif not program:
        check.fail("compute-sanitizer", "it is not installed, so what follows runs without it")
    fused = scratch / "fused.json"
    fused.write_text(json.dumps(FUSED_NETWORK))
    on_fused = bench_words(check.build, fused, "cudnn", "tf32", small_batch(check), "muon")
    runs: list[tuple[str, str, list[Word], int]] = [
        ("memcheck", "resnet8", bench_words(check.build, RESNET, "cudnn", "tf32", small_batch(check)), 90),
        ("memcheck", "the seed", bench_words(check.build, SEED, "cudnn", "tf32", small_batch(check), "muon"), 90),
        ("racecheck", "the fused kernels", on_fused, 90),
        ("synccheck", "the fused kernels", on_fused, 45),
        ("memcheck", "the ops", [check.build / "tests/test_ops", "cudnn", 2], STAGE_SECONDS),
    ]
    for tool, subject, words, seconds in runs:
        # Refused algorithms are API errors that we expect and handle.
        options: list[Word] = ["--tool", tool, "--error-exitcode", 1, "--report-api-errors", "no"]
        title = f"{subject} under {tool}" if program else f"{subject} with separate buffers, without {tool}"
        watched = [program, *options, *words] if program else words
        if check.run(title, watched, seconds, {"NAS_GPU_SEPARATE_BUFFERS": "1"}):
            check.say(f"ok: {title}")


def fit_step_time(check: Check) -> None:
    """A step is taken to need a time for each launch, and for each MAC and each byte of its batch."""
    batches = (2, 4) if check.stand_in else (16, 64, 256, 512)
    launch_seconds, bytes_per_mac, seconds_per_mac = [], [], []
    for network in (RESNET, *WINNERS[:-1]):  # a table's step hardly grows with its batch
        timings = [timing for batch in batches if (timing := time_network(check, network, "tf32", batch))]
        if len(timings) < len(batches) or "launches" not in timings[0]:
            return
        slope, latency = statistics.linear_regression(batches, [t["batch"] / t["images_per_second"] for t in timings])
        launch_seconds.append(latency / timings[0]["counted_launches"])
        bytes_per_mac.append(timings[0]["traffic_bytes"] / timings[0]["macs"])
        seconds_per_mac.append(slope / timings[0]["macs"])
    if output := check.run("the devices", [check.build / "libexec/nas-worker", "cudnn", "devices", -1], 60):
        multiprocessors = json.loads(output.stdout)[0]["multiprocessors"]
        byte_seconds, mac_seconds = statistics.linear_regression(bytes_per_mac, seconds_per_mac)
        check.say(f"GPU_LAUNCH_SECONDS {statistics.median(launch_seconds):.2g}")
        for name, seconds in (("MULTIPROCESSOR_MACS", mac_seconds), ("MULTIPROCESSOR_BYTES", byte_seconds)):
            check.say(f"{name} {1 / seconds / multiprocessors:.2g}" if seconds > 0 else f"{name} is lost in noise")


def tune(check: Check, scratch: Path) -> None:
    """Measures the constants of oracle/rank/estimate.c, and what more workers on a GPU gain."""
    fit_step_time(check)
    same_trials = {"search.optimizer": "random", "search.halving": None, "search.prune": False, "final.epochs": 1}
    arguments: list[Word] = ["--data", pictures(check, scratch), "--trials", 4 if check.stand_in else 48]
    arguments += settings({**same_trials, "final.candidates": 1, "final.models": 1, "search.baselines": []})
    one_step = {"data.limit": 32, "data.validation_limit": 32, "training.epochs": 1, "oracle.trials_per_gpu": 1}
    trainings = run_search(check, "trials of one step", scratch / "start", [*arguments, *settings(one_step)], 60)
    if seconds := [training["seconds"] for training in trainings if training["event"] == "trial"]:
        check.say(f"GPU_START_SECONDS {statistics.median(seconds):.2g}")
    for workers in ("auto", 2) if check.stand_in else ("auto", 1, 2, 4):
        title, chosen = f"oracle.trials_per_gpu {workers}", settings({"oracle.trials_per_gpu": workers})
        trainings = run_search(check, title, scratch / f"workers-{workers}", [*arguments, *chosen], 90)
        if trials := [training for training in trainings if training["event"] == "trial"]:
            span = max(t["started"] + t["seconds"] for t in trials) - min(t["started"] for t in trials)
            check.say(f"{title}: {len(trials) / span:.2f} trials/s")


STAGES: dict[str, Callable[[Check, Path], None]] = {
    stage.__name__: stage for stage in (networks, ops, search, speed, sanitizer, tune)
}
