"""The C model of objects, on this machine and on emulated cores."""

import struct

import pytest
from emulator import BOARDS, emulate, link, measure_model, numbers_in
from firmware import answers, assert_compiles_as_cpp, assert_within_predicted, needs_qemu, run_on_all
from harness import nas
from models import predictions
from scenes import HEIGHT, WIDTH, assert_same_centres, centres_in, sample_with_scenes, train_on_scenes

LOCATE_ALL = r"""
#include "model.h"
#include "model_test.h"
#include <stdio.h>
static void show(const uint8_t *pixels) {
    model_object objects[MOST];
    for (int i = 0, count = PREDICT(pixels, objects, MOST); i < count; i++)
        printf("%d %.9g %.9g %.9g,", objects[i].class_index, objects[i].score, objects[i].x, objects[i].y);
    puts("");
}
int main(void) {
    static TYPE input[SIZE];
    FILE *inputs = fopen("inputs", "rb");
    while (fread(input, sizeof input, 1, inputs))
        show(input);
    show(model_test_input);
    (void)model_test_scores;
    return fclose(inputs);
}
"""


def locate(folder, inputs, most=64):
    """The last is of the model's test input."""
    lines = run_on_all(folder, LOCATE_ALL, inputs, "B", "model_locate", f"-DMOST={most}", "model.c").splitlines()
    return [[tuple(map(float, one.split())) for one in line.split(",")[:-1]] for line in lines]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    inputs = [b"".join(rows) for _, rows, _ in sample_with_scenes(folder)]
    assert (
        "test F1: 100.00% in fp32, 100.00% in int8"
        in nas("export", folder, "--c", folder, "--data", folder / "data").stdout
    )
    return folder, inputs, locate(folder, inputs)


def test_it_gives_the_centres_of_nas_predict_and_their_counts(exported):
    folder, inputs, found = exported
    for own, line in zip(found, predictions(folder, folder / "data/test"), strict=False):
        assert_same_centres(own, centres_in(line), 0.5, 0.05)
        assert sorted(own, key=lambda centre: -centre[1]) == own
    counts = [[sum(centre[0] == kind for centre in own) for kind in range(2)] for own in found[:-1]]
    assert answers(folder, inputs, "B") == [(own.index(max(own)), own) for own in counts]
    assert locate(folder, inputs, most=2) == [own[:2] for own in found]
    assert_compiles_as_cpp(folder)


@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0plus"])
def test_a_core_gives_the_centres_of_the_host(exported, core):
    folder, _, found = exported
    link(folder, core, "-O2", "-I.", "-nostdlib", BOARDS / "locate_board.c", "model.c", "-lgcc")
    count, *words = numbers_in(emulate(folder, core))
    centres = [struct.unpack("i3f", struct.pack("4I", *words[at : at + 4])) for at in range(0, 4 * count, 4)]
    assert count
    assert_same_centres(centres, found[-1], 1e-5, 1e-5)


@needs_qemu
@pytest.mark.parametrize("level", ["-O2", "-Os"])
def test_it_fits_in_the_predicted_memory(tmp_path, level):
    train_on_scenes(tmp_path, epochs=1)
    nas("export", tmp_path, "--c", tmp_path)
    assert_within_predicted(tmp_path, measure_model(tmp_path, "cortex-m4", [level]), input_bytes=3 * HEIGHT * WIDTH)
