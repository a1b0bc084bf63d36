"""Data that was once read or split wrongly. tests/samples/mended has a run of each from that time."""

import math
import random
import struct

from sounds import write_wav


def write_rows(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header.split(","), *rows]))
    return path


def noise(generator, count, deviation=1):
    return [round(generator.gauss(0, deviation), 3) for _ in range(count)]


def hum(generator, count=1600, pitch=300, loudness=1000):
    phase = generator.uniform(0, 6)
    return [
        loudness * (math.sin(phase + 2 * math.pi * pitch * at / 8000) + generator.gauss(0, 0.1)) for at in range(count)
    ]


def write_floats(path, samples):
    body = struct.pack(f"<{len(samples)}f", *samples)
    form = struct.pack("<IHHIIHH", 16, 3, 1, 8000, 32000, 4, 32)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"RIFF" + struct.pack("<I", len(body) + 36) + b"WAVEfmt " + form + b"data" + struct.pack("<I", len(body)) + body
    )
    return path


def falls(folder):
    """Each log walks, sits, and falls three times for 20 rows."""
    generator = random.Random(1)
    for log in range(10):
        labels = ["fall" if 100 <= row % 300 - 7 * log < 120 else "walk" if row < 450 else "sit" for row in range(900)]
        levels = {"fall": 5, "walk": 1, "sit": 0}
        rows = [
            [10 * row, round(levels[label] + generator.gauss(0, 0.2), 3), label] for row, label in enumerate(labels)
        ]
        write_rows(folder / f"{log}.csv", "time_ms,x,label", rows)
    return folder


def far_labels(folder):
    generator = random.Random(1)
    rows = [[*(x := noise(generator, 2)), 999999 if row % 100 == 7 else round(50 + 10 * x[0], 2)] for row in range(300)]
    write_rows(folder / "table.csv", "a,b,price", rows)
    return folder


def counts(folder):
    generator = random.Random(1)
    rows = [[*(x := noise(generator, 2)), int(generator.expovariate(1) * math.exp(1 + 0.3 * x[0]))] for _ in range(600)]
    write_rows(folder / "table.csv", "a,b,visits", rows)
    return folder


def repeated_rows(folder):
    generator = random.Random(1)
    rows = [[*noise(generator, 5), generator.choice("ab")] for _ in range(100)] * 3
    write_rows(folder / "table.csv", "a,b,c,d,e,label", generator.sample(rows, len(rows)))
    return folder


def floats_in_units(folder, unit=1):
    generator = random.Random(1)
    for index in range(40):
        loudness = unit * (1 + index / 13)
        write_floats(
            folder / "ab"[index % 2] / f"{index}.wav", hum(generator, pitch=300 + 600 * (index % 2), loudness=loudness)
        )
    return folder


def long_negative(folder):
    generator = random.Random(1)
    for index in range(40):
        write_wav(folder / ("word", "other")[index % 2] / f"{index}.wav", hum(generator, pitch=300 + 900 * (index % 2)))
    write_wav(folder / "other/room.wav", hum(generator, 48000, pitch=600))
    return folder


MENDED = [falls, far_labels, counts, repeated_rows, floats_in_units, long_negative]
