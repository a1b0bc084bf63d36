import json
import subprocess
import sys

import pytest
from harness import ROOT, SANITIZED, events, nas, read_json, scripted, sets
from package import ENVIRONMENT, settings_of


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_optuna_drives_the_oracle_with_several_trials_in_flight(out, tmp_path):
    config = tmp_path / "config.json"
    settings = {**settings_of(scripted(tmp_path, sleep=0.1)), "oracle.workers": 3}
    groups = {key.split(".")[0] for key in settings}
    config.write_text(
        json.dumps({g: {k.split(".")[1]: v for k, v in settings.items() if k.startswith(g)} for g in groups})
    )
    example = [sys.executable, ROOT / "examples/optuna_search.py", "40", "--out", out, "--config", config]
    done = subprocess.run(example, capture_output=True, text=True, check=True, env=ENVIRONMENT)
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
