"""However a run ends, the next one goes on to the same result."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
import time

import pytest
from harness import (
    MPIRUN,
    ROOT,
    SMALL_PAPER,
    events,
    kill_rank,
    nas,
    read_json,
    scripted,
    sets,
    start,
    trials,
    wait_until,
    words_of,
    write_bars,
)


def screened(folder):
    return sum(sum(event["infeasible"].values()) + event["repeated"] for event in events(folder, "screened"))


def assert_same_result(folder, expected):
    assert trials(folder) == trials(expected)
    assert screened(folder) == screened(expected)
    assert read_json(folder, "best.json") == read_json(expected, "best.json")


def test_twenty_kills_change_nothing(bars, out, tmp_path):
    arguments = [*SMALL_PAPER, "--data", bars, *sets(search__population=20, search__cycles=6)]
    nas("run", *arguments, "--out", tmp_path / "calm")
    generator, total = random.Random(1), len(trials(tmp_path / "calm"))
    for mark in sorted(generator.randrange(total - 10) for _ in range(20)):
        starts = len(events(out, "start"))
        run = start("run", *arguments, "--out", out, "--workers", generator.randint(1, 3))
        if generator.random() < 0.8:  # else it dies while it starts
            wait_until(lambda: len(events(out, "start")) > starts and len(trials(out)) >= mark)  # noqa: B023
        time.sleep(generator.uniform(0, 0.02))
        os.killpg(run.pid, generator.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        errors = run.communicate()[1]
        assert run.returncode in (-9, -15, -2, 75, 0), errors
    assert len(events(out, "start")) >= 12
    nas("run", *arguments, "--out", out)
    assert_same_result(out, tmp_path / "calm")
    for key in ("cost", "test_accuracy", "confusion"):
        assert read_json(out, "result.json")[key] == read_json(tmp_path / "calm", "result.json")[key]


def test_a_torn_last_line_costs_one_trial(bars, undisturbed, out):
    out.mkdir()
    shutil.copy(undisturbed / "config.json", out)
    journal = (undisturbed / "journal.jsonl").read_bytes()
    (out / "journal.jsonl").write_bytes(journal[: journal.index(b'"trial": 9,') + 40])
    nas("run", "--data", bars, "--out", out)
    assert_same_result(out, undisturbed)


def test_a_full_disk_is_status_75_and_fails_no_trial(bars, undisturbed, out):
    arguments = [*SMALL_PAPER, "--data", bars, "--out", out]
    run = start("run", *arguments)
    wait_until(lambda: events(out, "start"))
    resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (9000, 9000))
    errors = run.communicate()[1]
    assert run.returncode == 75
    assert "journal.jsonl" in errors
    assert (out / "journal.jsonl").read_text().endswith("}\n")
    nas("run", *arguments)
    assert_same_result(out, undisturbed)


def test_a_dead_rank_ends_the_job_and_loses_nothing(out, tmp_path):
    arguments = [*scripted(tmp_path, sleep=0.03), "--trials", 80, "--workers", 1, *sets(search__window=4)]
    run = start("run", *arguments, "--out", out, ranks=3)
    wait_until(lambda: any(event["worker"] == 2 for event in events(out, "trial")))
    kill_rank(tmp_path, 2)
    run.communicate(timeout=60)
    assert run.returncode != 0
    nas("run", *arguments, "--out", out, "--workers", 4)
    nas("run", *arguments, "--out", tmp_path / "calm", "--workers", 4)
    assert_same_result(out, tmp_path / "calm")


def test_time_counts_across_restarts(out, tmp_path):
    arguments = [*scripted(tmp_path, sleep=0.05), "--out", out, "--time", 4, *sets(search__optimizer="random")]
    run = start("run", *arguments)
    wait_until(lambda: any(event["started"] > 2 for event in events(out, "trial")))
    run.kill()
    run.communicate()
    before = len(trials(out))
    nas("run", *arguments)
    assert events(out, "start")[1]["time"] > 2
    assert all(2 < event["started"] < 4.1 for event in events(out, "trial")[before:])
    assert read_json(out, "result.json")["seconds"] >= 4


def test_a_second_run_is_refused(out, tmp_path):
    arguments = [*scripted(tmp_path, all="hang"), "--out", out, "--trials", 5]
    run = start("run", *arguments)
    wait_until(lambda: events(out, "start"))
    assert f"in use by another run (process {run.pid}" in nas("run", *arguments, status=2).stderr
    run.terminate()
    run.communicate()
    assert len(events(out, "start")) == 1


def test_a_holder_on_another_node_counts_while_it_beats(out, tmp_path):
    out.mkdir()
    stop = threading.Event()

    def beat():
        while not stop.wait(0.1):
            (out / "lock.3").write_text(json.dumps({"host": "far", "pid": 1, "realm": "far", "beat": time.time()}))

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    wait_until((out / "lock.3").exists)
    arguments = [*scripted(tmp_path), "--out", out, "--trials", 2]
    assert "in use by another run" in nas("run", *arguments, status=2).stderr
    stop.set()
    heart.join()
    nas("run", *arguments)
    assert not list(out.glob("lock*"))


@pytest.mark.parametrize(("other", "words"), [(False, "data: No such file"), (True, "has other data than rank 0")])
def test_a_rank_without_the_data_is_named(bars, out, tmp_path, other, words):
    for name in ("has", "lacks"):
        (tmp_path / name).mkdir()
    (tmp_path / "has/data").symlink_to(bars)
    if other:
        write_bars(tmp_path / "lacks/data", seed=2)
    command = words_of("run", *SMALL_PAPER, "--data", "data", "--out", out)
    done = subprocess.run(
        [
            *MPIRUN,
            "-n",
            "2",
            "--wdir",
            tmp_path / "has",
            *command,
            ":",
            "-n",
            "1",
            "--wdir",
            tmp_path / "lacks",
            *command,
        ],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 2
    assert "rank 2 on " in done.stderr
    assert words in done.stderr
    assert not out.exists()


def test_a_run_folder_of_format_1_goes_on(out):
    sample = ROOT / "tests/samples/format-1"
    shutil.copytree(sample / "run", out)
    stored = trials(out)
    nas("run", "--data", sample / "data", "--out", out)
    assert (trials(out), len(events(out, "final"))) == (stored, 1)
    assert (out / "model.safetensors").read_bytes() == (sample / "run/model.safetensors").read_bytes()

    # Without its "test" event, the stored model has to be read and scored again.
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join(line for line in lines if '"event": "test"' not in line))
    nas("run", "--data", sample / "data", "--out", out)
    assert read_json(out, "result.json")["confusion"] == read_json(sample / "run", "result.json")["confusion"]

    # The same genes, trial numbers and seeds come again, so a lost trial returns as it was.
    (out / "journal.jsonl").write_text("".join(line for line in lines if '"trial": 9,' not in line))
    nas("run", "--data", sample / "data", "--out", out, "--trials", 14)
    again = trials(out)
    assert len(again) == 14
    assert [row[:4] for row in again[: len(stored)]] == [row[:4] for row in stored]
    assert again[8][4] == pytest.approx(stored[8][4], rel=1e-3)


def test_a_guided_run_on_a_table_of_format_1_goes_on(out):
    sample = ROOT / "tests/samples/format-1"
    shutil.copytree(sample / "table-run", out)
    stored, result = trials(out), read_json(out, "result.json")
    assert (
        f"{result['test_accuracy']:.2%} in fp32"
        in nas("export", out, "--c", out, "--data", sample / "table.csv").stdout
    )
    assert nas("predict", out, sample / "table.csv").stdout.startswith(f"{sample}/table.csv[0]: cat (")
    nas("export", out, "--c", out)
    nas("run", "--data", sample / "table.csv", "--out", out, "--trials", 9)
    assert trials(out)[:6] == stored
    assert len(trials(out)) == 9
