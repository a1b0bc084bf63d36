import itertools
import json
import re
import re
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


def test_the_c_search_predicts_and_exports_from_arrays(tmp_path):
    assert len((ROOT / "examples/search.c").read_text().splitlines()) <= 30
    done = subprocess.run([BUILD / "tests/example_search"], cwd=tmp_path, capture_output=True, text=True, check=True)
    near, far = map(float, re.fullmatch(r"inside: (\S+) and (\S+)\n", done.stdout).groups())
    assert (near > 0.8, far < 0.2, done.stderr) == (True, True, "")
    assert read_json(tmp_path / "circle", "result.json")["test_accuracy"] > 0.9
    assert "nas-run" not in (tmp_path / "circle/report.html").read_text()
    (tmp_path / "main.c").write_text(
        '#include "firmware/model.h"\n'
        "int main(void) {\n"
        "    float near[] = {0.1f, 0.2f}, far[] = {0.9f, 0.9f}, scores[2];\n"
        "    return model_predict(near, scores) != 1 || model_predict(far, scores) != 0;\n"
        "}\n"
    )
    subprocess.run(["cc", "main.c", "firmware/model.c", "-o", "main"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "main"], check=True)


def test_the_library_exports_its_header_and_nothing_else():
    listed = subprocess.run(
        ["nm", "-D", "--defined-only", BUILD / "lib/libnas.so"], capture_output=True, text=True, check=True
    )
    header = (ROOT / "include/nas/nas.h").read_text()
    names = [line.split()[-1] for line in listed.stdout.splitlines()]
    assert set(names) == set(re.findall(r"^\w[^(\n]*\b(nas_\w+)\(", header, re.MULTILINE))


def test_the_table_worker_serves_custom_layers(out, tmp_path):
    keys = map("".join, itertools.product("012", repeat=8))
    (tmp_path / "table.json").write_text(json.dumps({key: {"mean_acc": 80 + key.count("1")} for key in keys}))
    worker = [sys.executable, str(ROOT / "examples/table_worker.py"), str(tmp_path / "table.json")]
    nas("run", "--config", ROOT / "examples/table.json", *sets(oracle__command=worker), "--out", out, "--trials", 200)
    ones = sum(layer["choice"] == 1 for layer in read_json(out, "best.json")["layers"])
    assert ones >= 7
    assert read_json(out, "result.json")["validation_accuracy"] == (80 + ones) / 100
