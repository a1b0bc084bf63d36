"""C models whose front end centres, takes a spectrum, or makes ramps."""

import itertools
import random
import re
from pathlib import Path

import pytest
from emulator import INSTALLED, measure_model
from firmware import STRICT, answers, assert_compiles_as_cpp, needs_qemu
from harness import nas, read_json
from models import predictions, write_log
from streams import feed, parts_of
from views import ROWS, TRANSFORMS, hum, train_on_bands, train_on_hums

TINY = [{"type": "global_avg_pool"}]


def assert_agree(ours, lines):
    assert len({line["class"] for line in lines}) > 1
    for (_, scores), line in zip(ours, lines, strict=True):
        assert scores == pytest.approx(line["probabilities"], abs=0.06)


def assert_as_screened(folder, core, input_bytes=0):
    """It also gives the scores that this machine expects of its test input."""
    predicted = read_json(folder, "result.json")
    measured = measure_model(folder, core, [*STRICT[1:], "-O2"])
    expected = re.findall(r"([-+.e\d]+)f,", (folder / "model_test.h").read_text().partition("model_test_scores")[2])
    assert measured.scores == pytest.approx([float(score) for score in expected], abs=1e-5)
    assert measured.ram_bytes + input_bytes <= predicted["ram_bytes"]
    assert measured.flash_bytes <= predicted["flash_bytes"]
    assert 0.55 * predicted["instructions"] <= measured.instructions <= predicted["instructions"]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_log_at_once_and_in_pieces(tmp_path, transform):
    nas("export", train_on_hums(tmp_path, transform), "--c", tmp_path)
    logs = {str(tmp_path / f"{label}.csv"): hum(label, 110, random.Random(label)) for label in range(3)}
    lines = predictions(tmp_path, *(write_log(Path(name), rows) for name, rows in logs.items()))
    at_once = answers(tmp_path, [list(itertools.chain(*logs[line["file"]][line["start"] :][:ROWS])) for line in lines])
    assert_agree(at_once, lines)
    if INSTALLED:
        for (_, fed), (_, whole) in zip(
            feed(tmp_path, "cortex-m4", list(parts_of(tmp_path, lines))), at_once, strict=True
        ):
            assert fed == pytest.approx(whole, abs=1e-5)
        assert_as_screened(tmp_path, "cortex-m4")


def test_ramps(tmp_path):
    model, features = train_on_bands(tmp_path)
    nas("export", model, "--c", tmp_path)
    assert_agree(answers(tmp_path, features[:100]), predictions(model, tmp_path / "bands.csv")[:100])
    assert_compiles_as_cpp(tmp_path)
    if INSTALLED:
        assert_as_screened(tmp_path, "cortex-m4", input_bytes=12)


@pytest.mark.slow
@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0plus"])
@pytest.mark.parametrize(
    ("transform", "rows", "origin"),
    [
        ("centre", 100, 0),
        ("centre", 100, 1e12),
        ("spectrum", 128, 0),
        ("both", 65, 0),
        ("spectrum", 20, 1e12),
        ("bins", 3, 0),
        ("bins", 64, 0),
    ],
)
def test_the_screen_counts_a_front_end_that_outweighs_the_layers(tmp_path, transform, rows, origin, core):
    options = ["--set", f"chip.core={core}"]
    if transform == "bins":
        model, _ = train_on_bands(tmp_path, rows, [{"type": "batch_norm"}], options)
    else:
        model = train_on_hums(tmp_path, transform, origin, rows, TINY, options)
    nas("export", model, "--c", tmp_path)
    assert_as_screened(tmp_path, core, input_bytes=12 * (transform == "bins"))
    assert_compiles_as_cpp(tmp_path)
