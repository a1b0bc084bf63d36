"""The latency as a limit, and its prediction."""

import json
import re
import shutil
from functools import partial

import pytest
from emulator import CLANG, CORES, GCC, call, emulate, gcc, link, measure_model, numbers_in
from emulator import BOARDS
from firmware import STRICT, needs_qemu
from harness import ROOT, events, nas, read_json, sets
from models import EVERY_LAYER, SEQUENCE, train, write_swings
from sounds import write_whistles

PRICED = ["cortex-m4", "cortex-m0plus", "cortex-m55", "rv32imc"]
RESNET8 = ROOT / "networks" / "resnet8.json"


def decode(network, *options, **settings):
    return json.loads(nas("decode", "--json", "--architecture", network, *options, *sets(**settings)).stdout)


@pytest.fixture(scope="module")
def exported(bars, tmp_path_factory):
    folder = tmp_path_factory.mktemp("latency")
    nas("export", train(folder, bars, [16, 16, 1], EVERY_LAYER, epochs=1), "--c", folder)
    return folder


@needs_qemu
@pytest.mark.parametrize("core", PRICED)
def test_the_prediction_holds_on_an_emulated_core(exported, core):
    predicted = decode(exported / "network.json", chip__core=core)
    fast, small = (measure_model(exported, core, [level]) for level in ("-O2", "-Os"))
    assert fast.instructions == pytest.approx(predicted["instructions"], rel=0.03)
    assert small.instructions < 1.3 * fast.instructions
    assert core != "cortex-m4" or fast.instructions < 1.5 * predicted["macs"]
    for measured in fast, small:
        assert measured.ram_bytes + 16 * 16 <= predicted["ram_bytes"]
        assert measured.flash_bytes <= predicted["flash_bytes"]
    macros = call(exported, CORES[core].gcc, *CORES[core].flags.split(), "-dM", "-E", "model.h")
    for key in "ram_bytes", "flash_bytes":
        assert f"MODEL_{key.upper()} {predicted[key]}\n" in macros


@pytest.mark.slow
@needs_qemu
@pytest.mark.parametrize("core", PRICED)
@pytest.mark.parametrize(
    ("write", "shape", "layers"),
    [
        (partial(write_whistles, each=10), [1, 22, 32], [{"type": "batch_norm"}]),
        (partial(write_swings, origin=1e12), [1, 100, 3], [{"type": "batch_norm"}]),
        (
            partial(write_swings, origin=1e12),
            [1, 100, 3],
            [{"type": "separable", "filters": 4, "kernel_w": 3}, *SEQUENCE],
        ),
    ],
    ids=["sound", "doubles", "doubles and layers"],
)
def test_the_prediction_holds_where_the_front_end_outweighs_the_layers(tmp_path, write, shape, layers, core):
    options = sets(chip__core=core, data__copies=0)
    nas("export", train(tmp_path, write(tmp_path / "data"), shape, layers, epochs=1, options=options), "--c", tmp_path)
    predicted, measured = read_json(tmp_path, "result.json"), measure_model(tmp_path, core, ["-O2"])
    assert measured.instructions == pytest.approx(predicted["instructions"], rel=0.1)
    assert measured.ram_bytes <= predicted["ram_bytes"]
    assert measured.flash_bytes <= predicted["flash_bytes"]


@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("compiler", [f"{GCC} -x c++ -std=c++17 -fno-exceptions", CLANG], ids=["c++", "clang"])
def test_other_compilers_get_the_same_kernels(exported, compiler, core):
    if not shutil.which(compiler.split()[0]):
        pytest.skip("needs clang")
    measured = measure_model(exported, core, ["-O2", *STRICT[1:]], compiler=compiler)
    expected = re.findall(r"[\d.]+e[-+]\d+", (exported / "model_test.h").read_text().partition("model_test_scores")[2])
    assert measured.scores == pytest.approx([float(score) for score in expected], abs=1e-5)
    assert measured.instructions == pytest.approx(
        decode(exported / "network.json", chip__core=core)["instructions"], rel=0.1
    )
    macros = call(exported, *compiler.split(), *CORES[core].flags.split(), "-dM", "-E", "model_timing.h")
    assert "MODEL_HAS_CYCLES 1" in macros


TIMED_BY_SYSTICK = """
#include "model_timing.h"
#include "start.h"
static void run(void) { print((uint32_t)model_time(ticks)); }
"""


@needs_qemu
def test_the_timer_gives_the_ticks_of_a_boards_clock(exported):
    (exported / "timed.c").write_text(TIMED_BY_SYSTICK)
    link(exported, "cortex-m4", "-O2", f"-I{BOARDS}", "timed.c", "model.c", "model_timing.c")
    instructions_per_tick = 40
    timed = numbers_in(emulate(exported, "cortex-m4"))[0] * instructions_per_tick
    assert timed == pytest.approx(decode(exported / "network.json")["instructions"], rel=0.03)
    gcc(exported, "cortex-m4", *STRICT, "-DMODEL_TIMING_MAIN", "-c", "model_timing.c")


def test_the_timing_program_runs_on_this_machine(exported):
    call(exported, "cc", *STRICT, "-DMODEL_TIMING_MAIN", "model.c", "model_timing.c")
    assert re.fullmatch(r"one inference takes [1-9]\d* microseconds\n", call(exported, "./a.out"))


@pytest.mark.parametrize(("mhz", "warned"), [(0.01, True), (400, False)])
@pytest.mark.parametrize("write", [partial(write_whistles, each=10), write_swings], ids=["sound", "logs"])
def test_a_model_that_falls_behind_its_stream_is_warned_of(tmp_path, out, write, mhz, warned):
    quick = sets(data__copies=0, data__folds=1, training__epochs=1, final__epochs=1)
    chosen = sets(chip__mhz=mhz, data__window="300ms")
    done = nas(
        "run", "--data", write(tmp_path / "data"), "--out", out, "--trials", 1, "--backend", "cpu", *quick, *chosen
    )
    assert "(an estimate)" in done.stdout
    assert ("cannot keep up with its stream" in done.stderr) == ("every 150 ms" in done.stderr) == warned


def test_the_latency_follows_the_core_and_its_clock():
    usual = decode(RESNET8)
    assert usual == decode(RESNET8, chip__core="cortex-m4", chip__mhz=80)
    assert 1 < usual["latency_seconds"] * 80e6 / usual["instructions"] < 2
    assert decode(RESNET8, chip__mhz=160)["latency_seconds"] == pytest.approx(usual["latency_seconds"] / 2)
    slow, fast = (decode(RESNET8, chip__core=core)["latency_seconds"] for core in ("cortex-m0plus", "cortex-m7"))
    assert fast < usual["latency_seconds"] < slow
    assert "cortex-m33" in nas("decode", "--start", 2, *sets(chip__core="m4"), status=2).stderr


def test_the_layer_that_passes_the_latency_is_at_fault():
    seconds = decode(RESNET8)["latency_seconds"]
    assert decode(RESNET8, limits__latency=1.001 * seconds)["feasible"]
    late = decode(RESNET8, limits__latency="130ms")
    assert (late["feasible"], late["cost"], late["latency_seconds"]) == (False, 998, seconds)
    assert late["reason"].startswith("layer 3 (residual)")
    assert late["reason"].endswith("past limits.latency (130 ms)")
    assert "limits.latency (0.0100 ms)" in nas("decode", "--start", 2, *sets(limits__latency=1e-5), status=2).stderr


def test_a_search_keeps_to_the_latency_and_prints_it(bars, out):
    limits = sets(limits__latency="2ms", chip__mhz=64, final__epochs=1)
    done = nas("run", "--data", bars, "--out", out, "--trials", 6, "--backend", "cpu", *limits)
    assert all(trial["latency_seconds"] <= 0.002 for trial in events(out, "trial"))
    assert 0 < read_json(out, "result.json")["instructions"] < 0.002 * 64e6
    assert "ms on a cortex-m4 at 64 MHz (an estimate)" in done.stdout


def test_a_fused_pool_is_not_blamed_on_its_convolution(tmp_path):
    layers = [
        {"type": "conv", "filters": 64},
        {"type": "max_pool", "kernel": 2, "stride": 2},
        {"type": "dense", "units": 16},
    ]
    (tmp_path / "a.json").write_text(json.dumps({"input": [32, 32, 3], "classes": 2, "layers": layers}))
    answer = decode(tmp_path / "a.json", "--config", "mcu")
    assert answer["ram_bytes"] < 32 * 32 * 64 / 2
    assert "layer 3 (dense)" in answer["reason"]
    assert "limits.flash_bytes" in answer["reason"]
