"""Exported C where `int` has 16 bits and `double` 32: on a simulated AVR."""

import shutil
import struct
import subprocess

import pytest
from emulator import BOARDS, call, numbers_in
from firmware import STRICT
from harness import ROOT, nas
from models import SAME, train

GCC = ["avr-gcc", "-mmcu=atmega1284p", *STRICT, "-Os", "-I."]
EVERY_KERNEL = [
    {"type": "batch_norm"},
    {"type": "conv", "filters": 7, "kernel": 3, "activation": "relu", **SAME},
    {"type": "max_pool", "kernel": 3, "stride": 2},
    {"type": "residual", "filters": 8},
    {"type": "separable", "filters": 12, "kernel": 3, "activation": "hard_swish"},
    {"type": "avg_pool", "kernel": 2},
    {"type": "dense", "units": 6, "activation": "tanh"},
]

pytestmark = pytest.mark.skipif(
    not (shutil.which("avr-gcc") and shutil.which("simavr")), reason="needs scripts/packages chip"
)


def assert_answers_as_on_the_host(model, folder):
    nas("export", model, "--c", folder)
    call(folder, *GCC, BOARDS / "avr_board.c", "model.c", "-o", "board.elf")
    numbers = numbers_in(call(folder, "simavr", "-m", "atmega1284p", "-f", "16000000", "board.elf"))
    (chosen, *found), (expected, *wanted) = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    found, wanted = (struct.unpack(f"{len(bits)}f", struct.pack(f"{len(bits)}I", *bits)) for bits in (found, wanted))
    assert chosen == expected
    assert found == pytest.approx(wanted, rel=1e-4, abs=1e-7)


def test_the_layers_give_the_hosts_answer(bars, tmp_path):
    assert_answers_as_on_the_host(train(tmp_path, bars, [16, 16, 1], EVERY_KERNEL, epochs=2), tmp_path)
    source = (tmp_path / "model.c").read_text()
    for kernel in ("affine", "conv", "max_pool", "add", "depthwise_3x3", "lookup", "avg_pool", "dense"):
        assert f"{{{kernel}, " in source


@pytest.mark.parametrize("name", ["format-3/table", "format-2/sound", "format-2/log", "format-2/regression"])
def test_so_does_each_front_end(tmp_path, name):
    assert_answers_as_on_the_host(ROOT / f"tests/samples/{name}.safetensors", tmp_path)


def test_a_model_that_needs_doubles_does_not_compile_without_them(tmp_path):
    assert "_double" in nas("export", ROOT / "tests/samples/format-2/table.safetensors", "--c", tmp_path).stderr
    done = subprocess.run([*GCC, "-c", "model.c"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode
    assert "needs a double of 64 bits" in done.stderr
