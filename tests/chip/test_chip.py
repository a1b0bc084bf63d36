"""Exported C, on the host and on an emulated Cortex-M4."""

import json
import re

import pytest
from emulator import measure_model
from firmware import STRICT, assert_compiles_as_cpp, assert_within_predicted, call, needs_qemu
from harness import ROOT, events, nas, read_json, sets
from models import DENSE, EVERY_LAYER, ODD_NAMES, PLAIN, train, write_table

MAIN = r"""
#include "model_test.h"
#include "model_test.h"
#include "other_test.h"
#include <stdio.h>
int main(void) {
    static const char *const names[] = MODEL_CLASS_NAMES;
    float scores[MODEL_CLASSES];
    int wrong = model_predict(model_test_input, scores) != MODEL_TEST_CLASS;
    for (int i = 0; i < MODEL_CLASSES; i++) {
        wrong |= scores[i] > model_test_scores[i] + 1e-5f || scores[i] < model_test_scores[i] - 1e-5f;
        printf("%.9g %s%c", scores[i], names[i], 0);
    }
    return wrong || other_predict(model_test_input, scores) != MODEL_TEST_CLASS ||
           other_predict(other_test_input, scores) != OTHER_TEST_CLASS;
}
"""
SOURCES = ["main.c", "model.c", "other.c"]


@pytest.fixture(scope="module", params=["every layer", "plain", "table"])
def exported(request, bars, tmp_path_factory):
    """The folder of a model with its C files, and what nas-export said."""
    folder = tmp_path_factory.mktemp("chip")
    data = write_table(folder / "table.csv") if request.param == "table" else bars
    layers = {"every layer": EVERY_LAYER, "plain": PLAIN, "table": DENSE}[request.param]
    model = train(folder, data, [5] if request.param == "table" else [16, 16, 1], layers, epochs=10)
    nas("export", model, "--c", folder, "--prefix", "other")
    return folder, nas("export", folder, "--c", folder, "--data", data).stdout


def host_answers(folder):
    (folder / "main.c").write_text(MAIN)
    call(folder, "cc", *STRICT, "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *SOURCES)
    return [line.split(" ", 1) for line in call(folder, "./a.out").stdout.split("\0")[:-1]]


def test_int8_keeps_the_accuracy(exported):
    folder, said = exported
    before, after = map(float, re.findall(r"([\d.]+)%", said))
    assert before == round(100 * read_json(folder, "result.json")["test_accuracy"], 2)
    assert after >= before - 1 > 90


def test_two_models_share_a_program_and_names_stay_text(exported):
    names = [name for _, name in host_answers(exported[0])]
    assert names in (["0", "1", "2"], sorted(ODD_NAMES))


@needs_qemu
@pytest.mark.parametrize("level", ["-Os", "-O2"])
def test_a_cortex_m4_gives_the_hosts_answers_within_the_predicted_memory(exported, level):
    folder = exported[0]
    measured = measure_model(folder, "cortex-m4", [*STRICT, level])
    scores = [float(score) for score, _ in host_answers(folder)]
    assert measured.chosen == scores.index(max(scores))
    assert measured.scores == pytest.approx(scores, abs=1e-5)
    assert_within_predicted(folder, measured, input_bytes=20 if (folder / "table.csv").exists() else 256)


def test_it_compiles_as_cpp(exported):
    assert_compiles_as_cpp(exported[0])


def test_a_search_keeps_to_the_chip(bars, out):
    limits = sets(limits__ram_bytes="3KiB", limits__flash_bytes=9000, final__epochs=1)
    said = nas(
        "run", "--config", "mcu", "--data", bars, "--out", out, "--trials", 8, "--backend", "cpu", *limits
    ).stdout
    result = read_json(out, "result.json")
    assert (
        f"100 test examples, accuracy: {result['test_accuracy']:.2%} in fp32, {result['int8_test_accuracy']:.2%}"
        in said
    )
    assert result["fp32_test_accuracy"] == pytest.approx(result["test_accuracy"])
    assert all(trial["ram_bytes"] <= 3072 and trial["flash_bytes"] <= 9000 for trial in events(out, "trial"))
    nas("export", out, "--c", out)
    assert f"MODEL_FLASH_BYTES {read_json(out, 'result.json')['flash_bytes']}\n" in (out / "model.h").read_text()


def test_inverted_blocks_never_hold_their_wide_maps():
    answer = json.loads(nas("decode", "--json", "--architecture", ROOT / "networks/inverted.json").stdout)
    assert answer["ram_bytes"] < 16 * 16 * (32 + 64)  # a block's input and one of its two wide maps


def test_the_layer_that_passes_a_limit_is_at_fault(tmp_path):
    layers = [{"type": "conv", "filters": filters} for filters in (8, 64)] + [
        {"type": "max_pool", "kernel": 3, "stride": 2}
    ]
    (tmp_path / "a.json").write_text(json.dumps({"input": [32, 32, 3], "classes": 2, "layers": layers}))
    answer = json.loads(nas("decode", "--config", "mcu", "--json", "--architecture", tmp_path / "a.json").stdout)
    assert (answer["feasible"], answer["cost"]) == (False, 999)
    assert "limits.ram_bytes" in answer["reason"]
    assert 0 < answer["ram_bytes"] - 32 * 32 * (3 + 64) - 15 * 15 * 64 < 400  # the input, and both sides of the pool
    assert "limits.ram_bytes" in nas("decode", "--start", 2, *sets(limits__ram_bytes=5000), status=2).stderr


@pytest.mark.parametrize("exported", ["table"], indirect=True)
def test_changed_data_calibrates_but_gives_no_score(exported, tmp_path):
    header, _, *rows = (exported[0] / "table.csv").read_text().splitlines(keepends=True)
    (tmp_path / "changed.csv").write_text(header + "".join(rows))
    done = nas("export", exported[0], "--c", tmp_path, "--data", tmp_path / "changed.csv")
    assert "differs from the data that the model was trained on" in done.stderr
    assert "%" not in done.stdout
    assert re.search(r"same class in fp32 and in int8: (\d+) of \1 examples", done.stdout)


def test_bad_requests_are_refused(exported, tmp_path):
    folder = exported[0]
    other = write_table(tmp_path / "other.csv", names=["a", "b", "c"])
    refused = nas("export", folder, "--c", tmp_path, "--data", other, status=2).stderr
    assert "does not suit" in refused
    assert "--prefix" in nas("export", folder, "--c", tmp_path, "--prefix", "../x", status=2).stderr
    assert "not a safetensors" in nas("export", other, "--c", tmp_path, status=2).stderr
