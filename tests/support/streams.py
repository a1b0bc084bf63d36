"""Feeds an exported model of sound or logs piece by piece in QEMU. bench/firmware.py uses this too."""

import array
import csv
import random
import re
import struct
import wave
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from emulator import BOARDS, CORES, emulate, link, numbers_in


def macro(folder: Path, name: str) -> int | None:
    found = re.search(rf"#define MODEL_{name} (\d+)", (folder / "model.h").read_text())
    return int(found[1]) if found else None


def units_of(folder: Path, file: str) -> list[bytes]:
    """The samples of a WAV file in the model's own format, or the rows of a CSV file with a header."""
    if macro(folder, "SAMPLE_RATE"):
        with wave.open(file) as sound:
            assert sound.getparams()[:3] == (1, 2, macro(folder, "SAMPLE_RATE")), f"{file} would have to be converted"
            data = sound.readframes(sound.getnframes())
        return [data[at : at + 2] for at in range(0, len(data), 2)]
    names = re.findall(
        r'"(.*?)(?: \[.*\])?", ', (folder / "model.h").read_text().split("FEATURE_NAMES")[1].split("}")[0]
    )
    with Path(file).open(newline="") as log:
        return [array.array("f", [float(row[name]) for name in names]).tobytes() for row in csv.DictReader(log)]


def parts_of(folder: Path, lines: Sequence[dict[str, Any]]) -> Iterator[tuple[bool, list[bytes]]]:
    """For each line of `nas-predict --json`: whether to start anew, and what to feed until its window is complete."""
    window = macro(folder, "INPUT_SAMPLES") or macro(folder, "WINDOW_ROWS") or 0
    step = macro(folder, "STEP_SAMPLES") or 1
    file, units, start, end = "", [], 0, 0
    for line in lines:
        # A spectrogram slides by whole frames, so a window that begins between two has to start anew.
        goes_on = line["file"] == file and line["start"] <= end and (line["start"] - start) % step == 0
        if line["file"] != file:
            file, units = line["file"], units_of(folder, line["file"])
        start = line.get("start", 0)
        yield not goes_on, units[end if goes_on else start : start + window]
        end = start + window


def feed_timed(
    folder: Path, core: str, parts: Sequence[tuple[bool, list[bytes]]]
) -> list[tuple[int, tuple[float, ...], int]]:
    """The class and the scores after each part, and the instructions that it took."""
    (folder / "inputs").write_bytes(b"".join(struct.pack("2i", anew, len(fed)) + b"".join(fed) for anew, fed in parts))
    link(folder, core, "-O2", "-I.", "-nostdlib", BOARDS / "stream_board.c", "model.c", "-lgcc")
    numbers, classes = numbers_in(emulate(folder, core)), macro(folder, "CLASSES") or 0
    words = struct.pack(f"{len(numbers)}I", *numbers)
    return [
        (chosen, tuple(scores), CORES[core].instructions(ticks))
        for chosen, *scores, ticks in struct.iter_unpack(f"i{classes}fI", words)
    ]


def feed(folder: Path, core: str, parts: Sequence[tuple[bool, list[bytes]]]) -> list[tuple[int, tuple[float, ...]]]:
    return [(chosen, scores) for chosen, scores, _ in feed_timed(folder, core, parts)]


def instructions_of_listening(folder: Path, core: str) -> int:
    """For a second of noise, with an answer every 100 ms, after two seconds to settle."""
    generator, hop = random.Random(1), (macro(folder, "SAMPLE_RATE") or 0) // 10
    hops = [[struct.pack("h", generator.randint(-3000, 3000)) for _ in range(hop)] for _ in range(30)]
    parts = [(True, [sample for part in hops[:10] for sample in part]), *((False, part) for part in hops[10:])]
    return sum(instructions for *_, instructions in feed_timed(folder, core, parts)[-10:])
