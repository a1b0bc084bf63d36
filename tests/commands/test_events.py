"""Models that tell when something happens in a stream."""

import json
import random
import shutil

import pytest
from alarms import WHISTLE, search, write_calls, write_three_calls
from emulator import BOARDS, emulate, link, numbers_in
from firmware import assert_compiles_as_cpp
from harness import events, nas, read_json, sets
from models import predictions
from streams import macro


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return write_calls(tmp_path_factory.mktemp("calls"))


@pytest.fixture(scope="module")
def run(calls, tmp_path_factory):
    out = tmp_path_factory.mktemp("events") / "run"
    return out, search("events", calls, out).stderr


def test_a_search_finds_the_events_and_says_what_minutes_cannot_show(run):
    out, said = run
    result = read_json(out, "result.json")
    assert (result["test_alarms_due"], result["test_repeats"]) == (15, 0)
    assert result["test_missed"] <= 3
    assert result["test_false_alarms"] <= 1
    assert "cannot show 1 false alarms an hour" in said
    assert read_json(out, "config.json")["limits"]["latency"] > 0


def test_scoring_the_data_again_gives_the_result(calls, run):
    scored, result = json.loads(nas("eval", run[0], "--data", calls, "--json").stdout), read_json(run[0], "result.json")
    for key in ("test_miss_rate", "test_false_alarms_per_hour", "test_hours", "threshold"):
        assert scored[key.removeprefix("test_")] == pytest.approx(result[key])


def test_each_event_of_a_recording_is_told_once(run, tmp_path):
    starts = write_three_calls(tmp_path / "long.wav")
    lines = predictions(run[0], tmp_path / "long.wav")
    assert [line["class"] for line in lines] == ["up"] * 3
    assert all(abs(line["start"] - start) < 2 * WHISTLE for line, start in zip(lines, starts, strict=True))


@pytest.mark.skipif(not shutil.which("qemu-system-arm"), reason="needs QEMU")
def test_the_firmware_tells_the_events_that_int8_is_scored_by(run, tmp_path):
    wav, firmware = tmp_path / "new/other/long.wav", tmp_path / "firmware"
    write_three_calls(wav)
    scored = json.loads(nas("eval", run[0], "--data", tmp_path / "new", "--int8", "--json").stdout)
    nas("export", run[0], "--c", firmware)
    (firmware / "inputs").write_bytes(wav.read_bytes()[44:])
    link(firmware, "cortex-m4", "-O2", "-I.", "-nostdlib", BOARDS / "listen_board.c", "model.c", "-lgcc")
    ends, window = numbers_in(emulate(firmware, "cortex-m4")), macro(firmware, "INPUT_SAMPLES")
    assert len(ends) == 3
    assert ends == [event["start"] + window for event in scored["events"]]


def test_a_search_goes_on_under_mpi(calls, run, out):
    shutil.copytree(run[0], out, dirs_exist_ok=True)
    search("events", calls, out, trials=2, ranks=2)
    assert len(events(out, "trial")) == 2


def test_the_threshold_needs_held_out_examples(calls, out):
    assert "data.folds has to be 1" in search("events", calls, out, *sets(data__folds=3), status=2).stderr


def write_falls(path, generator):
    """A minute with six falls."""
    rows = [
        f"{10 * at},{generator.gauss(5 * falls, 0.3):.3f},{generator.gauss(0, 0.3):.3f},{'fall' if falls else 'none'}\n"
        for at in range(6000)
        for falls in [500 <= at % 1000 < 540]
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time_ms,x,y,label\n" + "".join(rows))
    return path


def test_falls_in_logs(tmp_path, out):
    generator = random.Random(1)
    for index in range(8):
        write_falls(tmp_path / f"logs/{index}.csv", generator)
    search("events", tmp_path / "logs", out)
    assert read_json(out, "result.json")["test_missed"] == 0
    assert [line["class"] for line in predictions(out, write_falls(tmp_path / "new.csv", generator))] == ["fall"] * 6
    nas("export", out, "--c", tmp_path, "--onnx", tmp_path / "m.onnx", "--tflite", tmp_path / "m.tflite")
    assert "model_listen" in (tmp_path / "model.h").read_text()
    assert_compiles_as_cpp(tmp_path)


def test_stretches_of_a_long_sound_are_events(run, tmp_path):
    starts = write_three_calls(tmp_path / "new/long.wav")
    lines = [f"{start / 8000}\t{(start + WHISTLE) / 8000}\tup\n" for start in starts]
    (tmp_path / "new/long.txt").write_text("".join(lines))
    scored = json.loads(nas("eval", run[0], "--data", tmp_path / "new", "--json").stdout)
    assert (scored["alarms_due"], scored["missed"], scored["false_alarms"]) == (3, 0, 0)
