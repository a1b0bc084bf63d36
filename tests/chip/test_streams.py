"""C models of sound and of logs, at once and piece by piece."""

import itertools
import math
import random
import re
import shutil
import struct

import pytest
from emulator import CLANG, measure_model
from firmware import STRICT, answers, assert_compiles_as_cpp, assert_within_predicted, needs_qemu
from harness import nas, read_json, sets
from models import (
    SAME,
    predictions,
    swings,
    train,
    train_on_swings,
    train_on_whistles,
    whistle_clips,
    write_log,
    write_swings,
)
from sounds import whistle, write_wav, write_whistles
from streams import feed, feed_timed, macro, parts_of


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    nas("export", train_on_whistles(folder), "--c", folder)
    return folder


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    nas("export", train_on_swings(folder), "--c", folder)
    return folder


@pytest.fixture(params=["sound", "logs"])
def stream(request):
    return request.getfixturevalue(request.param)


def assert_agree(ours, lines):
    assert len(lines) > 10
    for (chosen, scores), line in zip(ours, lines, strict=True):
        assert scores == pytest.approx(line["probabilities"], abs=0.05)
        assert chosen == scores.index(max(scores))


def test_whole_clips(sound):
    assert (macro(sound, "SAMPLE_RATE"), macro(sound, "INPUT_SAMPLES")) == (8000, 2400)
    assert_agree(answers(sound, whistle_clips(sound), "h"), predictions(sound, sound / "whistles"))


@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0plus", "rv32imc"])
def test_short_clips_and_a_long_recording_in_pieces(sound, core):
    generator = random.Random(2)
    samples = [sample for name in ("up", "down", "level") * 2 for sample in whistle(name, 2400, generator)]
    lines = predictions(sound, *sorted(sound.glob("whistles/*/*p1*")), write_wav(sound / "long.wav", samples))
    parts = list(parts_of(sound, lines))
    assert sum(not anew for anew, _ in parts) == 10
    assert_agree(feed(sound, core, parts), lines)


def long_log(origin=0):
    generator = random.Random(2)
    return [row for label in (2, 0, 1) for row in swings(label, 70, generator, origin)]


@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0plus"])
def test_a_log_in_pieces_gives_the_answers_of_its_windows(logs, core):
    assert (macro(logs, "WINDOW_ROWS"), macro(logs, "HOP_ROWS")) == (30, 14)
    rows = long_log()
    lines = predictions(logs, write_log(logs / "long.csv", rows))
    fed = feed(logs, core, list(parts_of(logs, lines)))
    assert_agree(fed, lines)
    windows = [list(itertools.chain(*rows[line["start"] :][:30])) for line in lines]
    for (_, in_pieces), (_, whole) in zip(fed, answers(logs, windows), strict=True):
        assert in_pieces == pytest.approx(whole, abs=1e-5)


@needs_qemu
def test_rows_that_have_not_come_count_as_the_mean(logs):
    rows = long_log()
    packed = [struct.pack("3f", *row) for row in rows]
    _, (_, scores) = feed(logs, "cortex-m4", [(True, packed[:100]), (True, packed[:17])])
    assert scores == pytest.approx(answers(logs, [[math.nan] * 39 + list(itertools.chain(*rows[:17]))])[0][1], abs=1e-5)


@needs_qemu
def test_a_log_of_doubles_in_pieces(tmp_path):
    nas("export", train_on_swings(tmp_path, origin=1e12), "--c", tmp_path)
    rows = long_log(origin=1e12)
    lines = predictions(tmp_path, write_log(tmp_path / "long.csv", rows))
    with (tmp_path / "model.c").open("a") as source:
        source.write("int fed(const double *v, float *s) { model_feed_double(v, 30); return model_finish(s); }\n")
    with (tmp_path / "model.h").open("a") as header:
        header.write("int fed(const double *v, float *s);\n")
    windows = [list(itertools.chain(*rows[line["start"] :][:30])) for line in lines]
    assert_agree(answers(tmp_path, windows, "d", "fed"), lines)
    assert_within_predicted(tmp_path, measure_model(tmp_path, "cortex-m4", ["-O2"]))


@needs_qemu
@pytest.mark.parametrize("level", ["-Os", "-O2"])
def test_the_front_end_counts_in_ram_and_flash(stream, level):
    measured = measure_model(stream, "cortex-m4", [*STRICT, level])
    assert_within_predicted(stream, measured)
    assert measured.instructions == pytest.approx(read_json(stream, "result.json")["instructions"], rel=0.1)
    expected = re.findall(r"([-+.e\d]+)f,", (stream / "model_test.h").read_text().split("model_test_scores")[1])
    assert measured.scores == pytest.approx([float(score) for score in expected], abs=1e-5)


LISTENER = [
    {"type": "conv", "filters": 24, "kernel_w": 5, "activation": "hard_swish", **SAME},
    {"type": "inverted", "filters": 16, "kernel_w": 5, "stride_w": 2, "repeats": 2},
    {"type": "global_avg_pool"},
]


@needs_qemu
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55", "rv32imc"])
def test_a_short_hop_costs_less_than_its_window_and_answers_the_same(listener, core):
    rows = long_log()
    packed, ends = [struct.pack("3f", *row) for row in rows], [80, 85, 90, 95, 100, 103, 108, 113, 118]
    fed = feed_timed(listener, core, [(not start, packed[start:end]) for start, end in itertools.pairwise([0, *ends])])
    whole = feed_timed(listener, core, [(True, packed[end - 80 : end]) for end in reversed(ends)])[::-1]
    assert [answer[:2] for answer in fed] == [answer[:2] for answer in whole]
    assert len({scores for _, scores, _ in fed}) > 5
    shares = {end: new[2] / old[2] for end, new, old in zip(ends, fed, whole, strict=True)}
    assert max(shares[100], shares[118]) < 0.5 < 0.7 < shares[103]
    if core == "cortex-m4":
        assert_within_predicted(listener, measure_model(listener, core, ["-O2"]))


@needs_qemu
@pytest.mark.parametrize(("members", "centre"), [(3, False), (1, True)])
def test_members_and_centred_windows_answer_the_same_hop_by_hop(tmp_path, members, centre):
    options = sets(data__window=80, data__hop=5, data__centre=centre)
    swings = write_swings(tmp_path / "swings")
    model = train(tmp_path, swings, [1, 80, 3], LISTENER, epochs=1, options=options, members=members)
    nas("export", model, "--c", tmp_path)
    rows, ends = long_log(), [80, 85, 90, 95, 100]
    packed = [struct.pack("3f", *row) for row in rows]
    fed = feed(tmp_path, "cortex-m4", [(not start, packed[start:end]) for start, end in itertools.pairwise([0, *ends])])
    whole = answers(tmp_path, [list(itertools.chain(*rows[end - 80 : end])) for end in ends])
    for (_, in_pieces), (_, at_once) in zip(fed, whole, strict=True):
        assert in_pieces == pytest.approx(at_once, abs=1e-5)
    assert measure_model(tmp_path, "cortex-m4", ["-O2"]).ram_bytes <= read_json(tmp_path, "result.json")["ram_bytes"]


@pytest.fixture(scope="module")
def listener(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listener")
    options = sets(data__window=80, data__hop=5)
    nas(
        "export",
        train(folder, write_swings(folder / "swings"), [1, 80, 3], LISTENER, epochs=1, options=options),
        "--c",
        folder,
    )
    return folder


@pytest.mark.slow
@needs_qemu
@pytest.mark.parametrize("frame", [16, 64, 512, 1024, 2048, 4096])
def test_every_build_makes_the_same_spectrogram_of_each_length(tmp_path, frame):
    """The scores of a dense layer change with nearly any level. The hop is short enough for its layers to listen."""
    step, layers = frame * 5 // 8, [{"type": "conv", "filters": 8, "kernel_w": 3}, {"type": "dense", "units": 16}]
    options = sets(
        data__copies=0,
        data__bands=4,
        data__step=step,
        data__window=frame + 11 * step,
        data__hop=step,
        data__rate=48000 if frame > 64 else 1000,
    )
    nas(
        "export",
        train(tmp_path, write_whistles(tmp_path / "data", each=6), [1, 12, 4], layers, epochs=1, options=options),
        "--c",
        tmp_path,
    )
    assert f"#define SOUND_FRAME {frame}\n" in (tmp_path / "model.c").read_text()
    expected = re.findall(r"([-+.e\d]+)f,", (tmp_path / "model_test.h").read_text().split("model_test_scores")[1])
    for flags, compiler in (["-O2"], ""), (["-O0"], ""), *[(["-O2"], CLANG)] * bool(shutil.which("clang")):
        measured = measure_model(tmp_path, "cortex-m4", flags, compiler=compiler)
        assert measured.scores == pytest.approx([float(score) for score in expected], abs=1e-6)


def test_it_compiles_as_cpp(stream):
    assert_compiles_as_cpp(stream)
