import json
import subprocess
import sys

from harness import ROOT, events, nas, read_json, scripted, sets, words_of


def test_optuna_drives_the_oracle_with_several_trials_in_flight(out, tmp_path):
    oracle = words_of("oracle", *scripted(tmp_path, sleep=0.1), "--out", out, "--workers", 3)
    done = subprocess.run(
        [sys.executable, ROOT / "examples/optuna_search.py", "40", *oracle], capture_output=True, text=True, check=True
    )
    trained = events(out, "trial")
    assert json.loads(done.stdout)["cost"] == min(event["cost"] for event in trained) < 0.02
    assert {event["worker"] for event in trained} == {0, 1, 2}


def test_a_search_runs_on_the_pytorch_worker(bars, out):
    worker = [sys.executable, str(ROOT / "examples/pytorch_worker.py")]
    nas(
        "run",
        "--data",
        bars,
        "--out",
        out,
        "--trials",
        3,
        *sets(oracle__command=worker, training__batch=16, training__epochs=3, limits__macs=2_000_000),
    )
    assert [(event["status"], event["epochs"]) for event in events(out, "trial")] == [("trained", 3)] * 3
    assert read_json(out, "result.json")["validation_accuracy"] > 0.9
    assert not (out / "model.safetensors").exists()
