"""Whole searches on stand-in GPUs."""

import json

import pytest
from alarms import write_calls, write_readings
from harness import SMALL_PAPER, events, nas, read_json, read_lines, scripted, sets, standin_tree, trials
from views import write_bands

TINY = [*SMALL_PAPER, "--backend", "cudnn", *sets(limits__macs=30000, space__seeds=[], training__epochs=1)]


def test_a_search_on_two_gpus_learns_and_leaks_nothing(standin, bars, out, tmp_path):
    space = [
        {
            "type": "conv",
            "filters": [4, 6],
            "kernel": [3, 4],
            "stride": 2,
            "padding": "same",
            "activation": "relu",
            "batch_norm": True,
        },
        {"type": "max_pool", "kernel": 2, "stride": 2},
    ]
    done = nas(
        "run",
        "--data",
        bars,
        "--out",
        out,
        "--trials",
        6,
        "--backend",
        "cudnn",
        *sets(space__types=space, space__layers=2, training__batch=16, final__epochs=6),
        *sets(oracle__trials_per_gpu=1),
        folder=standin,
        env={"STANDIN_LOG": str(tmp_path / "log")},
    )
    assert read_json(out, "result.json")["test_accuracy"] > 0.9
    assert "2 workers on GPU 0 (stand-in, GPU-00000000-0000-0000-0000-000000000000), GPU 1 (" in done.stderr
    assert "warning" not in done.stderr
    config = read_json(out, "config.json")
    assert (config["oracle"]["backend"], config["training"]["precision"]) == ("cudnn", "tf32")
    workers = [line for line in read_lines(tmp_path / "log") if line["worker"] >= 0]
    assert sorted((line["worker"], line["device"], line["leaks"]) for line in workers) == [(0, 0, 0), (1, 1, 0)]
    assert "oracle.backend" in nas("run", "--data", bars, "--out", out, "--backend", "cpu", status=2).stderr


def test_the_host_does_not_wait_inside_an_epoch(standin, bars, undisturbed, tmp_path):
    for batch in (2, 100):
        nas(
            "train",
            undisturbed / "best.json",
            *TINY,
            "--data",
            bars,
            "--out",
            tmp_path,
            *sets(training__batch=batch),
            folder=standin,
            env={"STANDIN_LOG": str(tmp_path / f"log{batch}")},
        )
    small, large = (read_lines(tmp_path / f"log{batch}")[-1] for batch in (2, 100))
    assert small["graphs"] > large["graphs"] + 150
    assert small["waits"] == large["waits"]


@pytest.mark.parametrize(("first", "second"), [("cudnn", "cpu"), ("cpu", "cudnn")])
def test_a_model_from_one_back_end_scores_the_same_on_the_other(standin, bars, out, first, second):
    nas("run", *TINY, "--backend", first, "--data", bars, "--out", out, "--trials", 2, folder=standin)
    before = read_json(out, "result.json")
    config = read_json(out, "config.json")
    config["oracle"]["backend"] = second
    (out / "config.json").write_text(json.dumps(config))
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join(line for line in lines if '"event": "test"' not in line))
    nas("run", "--data", bars, "--out", out, folder=standin)
    assert [event["backend"] for event in events(out, "start")] == [first, second]
    assert (len(events(out, "final")), len(events(out, "test"))) == (1, 1)
    assert read_json(out, "result.json")["confusion"] == before["confusion"]


def test_a_sticky_error_costs_one_restart(standin, bars, out, tmp_path):
    arguments = [*TINY, "--data", bars, "--trials", 8]
    nas("run", *arguments, "--out", tmp_path / "calm", folder=standin)
    nas("run", *arguments, "--out", out, folder=standin, env={"STANDIN_STICKY": str(tmp_path / "struck")})
    assert trials(out) == trials(tmp_path / "calm")
    assert [event["attempts"] for event in events(out, "trial") if "attempts" in event] == [2]


def test_out_of_device_memory_fails_that_trial_alone(standin, bars, out, tmp_path):
    nas(
        "run",
        *TINY,
        "--data",
        bars,
        "--out",
        out,
        "--trials",
        12,
        folder=standin,
        env={"STANDIN_MEMORY": "400000", "STANDIN_LOG": str(tmp_path / "log")},
    )
    done = events(out, "trial")
    assert {event["status"] for event in done} == {"trained", "out_of_memory"}
    assert all("on the GPU: cudaMalloc" in event["reason"] for event in done if event["status"] != "trained")
    assert [line["leaks"] for line in read_lines(tmp_path / "log") if line["worker"] >= 0] == [0, 0]


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        (None, "no plug-in"),
        ({"STANDIN_DRIVER": "0"}, "no driver"),
        ({"STANDIN_DRIVER": "11040"}, "driver too old"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "no device"),
        ({"STANDIN_WRONG": "0"}, "GPU 0 disagrees with the CPU"),
    ],
)
def test_without_working_gpus_auto_says_why_and_cudnn_fails(standin, bars, out, tmp_path, environment, cause):
    folder = standin if environment else standin_tree(tmp_path, variant=None)
    arguments = [*TINY, "--data", bars, "--out", out, "--trials", 1]
    assert cause in nas("run", *arguments, folder=folder, env=environment, status=2).stderr
    arguments += ["--backend", "auto"]
    in_job = nas("run", *arguments, folder=folder, env={**(environment or {}), "SLURM_JOB_GPUS": "0"}, status=2)
    assert cause in in_job.stderr
    assert f"training on the CPU: {cause}" in nas("run", *arguments, folder=folder, env=environment).stderr


def test_a_wrong_gpu_on_any_worker_ends_the_run_at_its_start(standin, bars, out):
    done = nas("run", *TINY, "--data", bars, "--out", out, folder=standin, env={"STANDIN_WRONG": "1"}, status=2)
    assert "worker 1 did not start: GPU 1 disagrees" in done.stderr
    done = nas(
        "run", *TINY, "--data", bars, "--out", out, folder=standin, env={"STANDIN_WRONG": "1"}, status=2, ranks=2
    )
    assert "rank 1 on " in done.stderr
    assert not trials(out)


def test_a_users_workers_get_their_gpus(standin, out, tmp_path):
    nas(
        "run",
        *scripted(tmp_path, sleep=0.05),
        "--backend",
        "auto",
        "--out",
        out,
        "--trials",
        20,
        *sets(oracle__trials_per_gpu=2),
        folder=standin,
    )
    places = {(job["worker"], job["device"]) for job in read_lines(tmp_path / "jobs.jsonl")}
    assert places == {("0", "0"), ("1", "1"), ("2", "0"), ("3", "1")}


@pytest.mark.parametrize(
    ("write", "values", "score", "bounds"),
    [
        (write_calls, {"data__task": "events", "final__epochs": 2, "training__epochs": 1}, "test_miss_rate", (0, 0.5)),
        (write_readings, {"data__task": "anomaly", "final__epochs": 2, "training__epochs": 1}, "test_auc", (0.95, 1)),
        (write_bands, {"data__bins": 8, "training__steps": 20, "training__mix": 0.3}, "test_accuracy", (0.8, 1)),
    ],
    ids=["events", "anomaly", "pooled folds through a view"],
)
@pytest.mark.slow
def test_other_searches_learn_on_a_gpu(standin, tmp_path, out, write, values, score, bounds):
    data = tmp_path / ("bands.csv" if write is write_bands else "data")
    write(data)
    small = sets(limits__parameters=1500, limits__macs=20000, final__models=1, search__baselines=[], **values)
    nas(
        "run", "--data", data, "--out", out, "--trials", 1, "--workers", 1, "--backend", "cudnn", *small, folder=standin
    )
    assert bounds[0] <= read_json(out, "result.json")[score] <= bounds[1]
