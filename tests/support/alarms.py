"""Small data for models that raise alarms."""

import random

from harness import nas, sets
from models import write_log
from sounds import whistle, write_wav

QUICK = [*sets(training__epochs=3, final__epochs=8, final__models=1, final__candidates=1), "--workers", 1]
QUICK += [*sets(limits__parameters=4000, limits__macs=100000), "--backend", "cpu"]
WHISTLE = 2400


def hiss(count, generator):
    return [generator.uniform(-50, 50) for _ in range(count)]


def chatter(whistles, generator):
    """Whistles that do not go up."""
    names = [generator.choice(["down", "level"]) for _ in range(whistles)]
    return [sample for name in names for sample in whistle(name, WHISTLE, generator) + hiss(1200, generator)]


def write_calls(folder):
    """The event is a whistle that goes up."""
    generator = random.Random(1)
    for split, clips, recordings in [("train", 60, 6), ("test", 15, 2)]:
        for index in range(clips):
            write_wav(folder / split / f"up/{split}{index}.wav", whistle("up", WHISTLE, generator))
        for index in range(recordings):
            write_wav(folder / split / f"other/{split}{index}.wav", chatter(25, generator))
    return folder


def write_three_calls(path):
    """Returns where each starts."""
    generator, samples, starts = random.Random(2), [], []
    for _ in range(3):
        samples += chatter(2, generator) + hiss(4000, generator)
        starts.append(len(samples))
        samples += whistle("up", WHISTLE, generator) + hiss(6000, generator)
    write_wav(path, samples)
    return starts


def reading(generator, is_odd=False):
    """Pressure follows flow. An odd reading is hot."""
    flow = generator.gauss(10, 2)
    return [flow, 3 * flow + generator.gauss(0, 0.5), generator.gauss(40 + 12 * is_odd, 1)]


def write_readings(folder):
    """Only the test has labels. Its last 30 rows are odd."""
    generator = random.Random(1)
    folder.mkdir(parents=True)
    train = [reading(generator) for _ in range(1200)]
    test = [[*reading(generator, row >= 600), int(row >= 600)] for row in range(630)]
    for name, header, rows in [("train", "flow,pressure,heat", train), ("test", "flow,pressure,heat,label", test)]:
        (folder / f"{name}.csv").write_text("".join(f"{','.join(map(str, row))}\n" for row in [[header], *rows]))
    return folder


def write_pumps(folder):
    generator = random.Random(1)
    for place, logs in [("train/normal", 6), ("test/normal", 2), ("test/hot", 2)]:
        for index in range(logs):
            write_log(folder / place / f"{index}.csv", [reading(generator, "hot" in place) for _ in range(600)])
    return folder


def search(task, data, out, *options, trials=1, **more):
    return nas(
        "run", "--data", data, "--out", out, "--trials", trials, *QUICK, *sets(data__task=task), *options, **more
    )
