"""One bad trial costs one trial, and one bad worker costs none."""

import os
import signal
import time

import pytest
from harness import SMALL_PAPER, events, is_alive, nas, read_json, read_lines, scripted, sets, start, wait_until


def by_number(out):
    return {event["trial"]: event for event in events(out, "trial")}


def notes(folder, name="jobs.jsonl"):
    return read_lines(folder / name)


@pytest.mark.parametrize(
    ("deed", "status", "attempts"),
    [
        ("nan", "diverged", 1),
        ("memory", "out_of_memory", 1),
        ("hang", "timed_out", 1),
        ("crash", "crashed", 2),
        ("SIGKILL", "crashed", 2),
        ("wrong_trial", "crashed", 2),
        ("no_cost", "crashed", 2),
    ],
)
@pytest.mark.parametrize("ranks", [0, 2])
def test_a_fault_gets_its_status(out, tmp_path, deed, status, attempts, ranks):
    nas(
        "run",
        *scripted(tmp_path, **{"4": deed}),
        "--out",
        out,
        "--trials",
        12,
        "--workers",
        1 if ranks else 2,
        *sets(oracle__timeout=2 if deed == "hang" else None),
        ranks=ranks,
    )
    done = by_number(out)
    failed = done.pop(4)
    assert (failed["status"], failed["cost"]) == (status, 1000)
    assert failed["stderr"] == "last words of trial 4\n"
    assert [event["status"] for event in done.values()] == ["trained"] * 11
    workers = [job["worker"] for job in notes(tmp_path) if job["trial"] == 4]
    assert len(workers) == len(set(workers)) == attempts


@pytest.mark.parametrize(("retries", "status"), [(0, "crashed"), (1, "trained")])
def test_a_passing_crash_is_retried(out, tmp_path, retries, status):
    nas(
        "run",
        *scripted(tmp_path, **{"2": "crash_once"}),
        "--out",
        out,
        "--trials",
        4,
        "--workers",
        1,
        *sets(oracle__retries=retries),
    )
    assert by_number(out)[2]["status"] == status


def test_chatter_goes_to_a_capped_log(out, tmp_path):
    nas("run", *scripted(tmp_path, all="chatter"), "--out", out, "--trials", 3)
    assert [event["status"] for event in events(out, "trial")] == ["trained"] * 3
    log = (out / "workers.log").read_bytes()
    assert 1000 < len(log) <= 1 << 20
    assert b"\x1b" not in log


def test_a_trained_network_beats_a_failed_one_at_any_cost(out, tmp_path):
    nas("run", *scripted(tmp_path, all="nan", **{"3": "dear"}), "--out", out, "--trials", 5)
    assert (read_json(out, "result.json")["trial"], read_json(out, "result.json")["cost"]) == (3, 5000)


@pytest.mark.parametrize(
    ("sick", "ranks", "retries", "most_lost"),
    [
        ("worker1", 0, 1, 0),
        ("worker1", 0, 0, 2),
        ("rank1", 2, 1, 0),
    ],
)
def test_sick_workers_are_retired(out, tmp_path, sick, ranks, retries, most_lost):
    done = nas(
        "run",
        *scripted(tmp_path, sleep=0.05, **{sick: "crash"}),
        "--out",
        out,
        "--trials",
        60,
        "--workers",
        2,
        *sets(oracle__retries=retries, search__population=60),
        ranks=ranks,
    )
    assert sum(event["status"] != "trained" for event in events(out, "trial")) <= most_lost
    assert done.stderr.count("is retired") == (2 if ranks else 1)
    assert len(notes(tmp_path)) <= 72


def test_when_everything_crashes_it_stops_and_can_be_mended(out, tmp_path):
    arguments = [*scripted(tmp_path, all="crash"), "--out", out, "--trials", 200, "--workers", 2]
    stopped = nas("run", *arguments, status=1)
    assert "every trial crashes" in stopped.stderr
    assert "last words of trial" in stopped.stderr
    assert len(by_number(out)) < 20
    (tmp_path / "mended").touch()
    nas("run", *arguments, "--retry-failed")
    assert {event["status"] for event in by_number(out).values()} == {"trained"}


def test_our_trainer_reports_divergence_and_memory(bars, out, tmp_path):
    arguments = [*SMALL_PAPER, "--data", bars, "--trials", 6]
    assert (
        "6 out_of_memory" in nas("run", *arguments, "--out", out, *sets(oracle__memory_bytes="1KiB"), status=1).stderr
    )
    assert "oracle.memory_bytes allows 1 KiB" in by_number(out)[1]["reason"]
    nas("run", *arguments, "--out", out, "--retry-failed", *sets(oracle__memory_bytes=None))
    assert {event["status"] for event in by_number(out).values()} == {"trained"}
    diverged = nas("run", *arguments, "--out", tmp_path / "fast", *sets(training__learning_rate=1e37), status=1)
    assert "6 diverged" in diverged.stderr


@pytest.mark.parametrize("ending", ["timeout", "SIGINT", "SIGKILL"])
def test_no_process_outlives_the_run(out, tmp_path, ending):
    run = start(
        "run",
        *scripted(tmp_path, **{"1": "breed"}),
        "--out",
        out,
        "--trials",
        3,
        *sets(oracle__timeout=2 if ending == "timeout" else None),
    )
    wait_until(lambda: notes(tmp_path, "pids.jsonl"))
    if ending != "timeout":
        os.killpg(run.pid, getattr(signal, ending))
    run.communicate()
    assert run.returncode == {"timeout": 0, "SIGINT": 75, "SIGKILL": -9}[ending]
    wait_until(lambda: not any(map(is_alive, notes(tmp_path, "pids.jsonl")[0])), seconds=10)


def test_a_worker_killed_by_the_shutdown_has_not_failed(out, tmp_path):
    run = start(
        "run",
        *scripted(tmp_path, **{"3": "SIGTERM"}),
        "--out",
        out,
        "--trials",
        5,
        "--workers",
        1,
        *sets(oracle__retries=0),
    )
    wait_until(lambda: len(notes(tmp_path)) == 3 and not is_alive(notes(tmp_path)[2]["parent"]))
    run.terminate()
    run.communicate()
    assert run.returncode == 75
    assert [event["status"] for event in events(out, "trial")] == ["trained"] * 2


def test_a_suspended_job_has_not_hung(out, tmp_path):
    run = start("run", *scripted(tmp_path, sleep=2), "--out", out, "--trials", 1, *sets(oracle__timeout=3))
    wait_until(lambda: notes(tmp_path))
    both = (run.pid, notes(tmp_path)[0]["pid"])
    for pid in both:
        os.kill(pid, signal.SIGSTOP)
    for pid, pause in zip(both, (4, 0.3), strict=True):
        time.sleep(pause)
        os.kill(pid, signal.SIGCONT)
    run.communicate()
    assert by_number(out)[1]["status"] == "trained"


def test_the_costliest_networks_of_a_stage_go_first(undisturbed):
    start_stage = [event["macs"] for event in events(undisturbed, "trial") if event["proposals"] <= 16]
    assert len(start_stage) >= 14
    assert start_stage == sorted(start_stage, reverse=True)
