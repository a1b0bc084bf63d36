import itertools
import json
import subprocess
import sys

from harness import BUILD, ROOT, events, nas, read_json, sets


def test_the_c_optimizer_finds_a_network(bars, out):
    done = subprocess.run(
        [BUILD / "tests/example_optimizer", bars, out, "30", "space.layers=2", "oracle.backend=cpu"],
        capture_output=True,
        text=True,
        check=True,
    )
    best = min(events(out, "trial"), key=lambda event: event["cost"])
    printed = json.loads(done.stdout)
    assert (printed["cost"], printed["network"]["architecture"]) == (best["cost"], best["architecture"])


def test_the_library_exports_its_header_and_nothing_else():
    listed = subprocess.run(
        ["nm", "-D", "--defined-only", BUILD / "lib/libnas.so"], capture_output=True, text=True, check=True
    )
    header = (ROOT / "include/nas/nas.h").read_text()
    names = [line.split()[-1] for line in listed.stdout.splitlines()]
    assert len(names) == 17
    assert all(name.startswith("nas_") and f"{name}(" in header for name in names)


def test_the_table_worker_serves_custom_layers(out, tmp_path):
    keys = map("".join, itertools.product("012", repeat=8))
    (tmp_path / "table.json").write_text(json.dumps({key: {"mean_acc": 80 + key.count("1")} for key in keys}))
    worker = [sys.executable, str(ROOT / "examples/table_worker.py"), str(tmp_path / "table.json")]
    nas("run", "--config", ROOT / "examples/table.json", *sets(oracle__command=worker), "--out", out, "--trials", 200)
    ones = sum(layer["choice"] == 1 for layer in read_json(out, "best.json")["layers"])
    assert ones >= 7
    assert read_json(out, "result.json")["validation_accuracy"] == (80 + ones) / 100
