"""Writes logs as boards, monitors, phones and spreadsheets do. A way changes a Log, which still has the same rows."""

import dataclasses
import math
import random
import struct
from collections.abc import Callable

CLASSES = ["fast", "slow"]
ROWS = 120


def swing(label, seed, rows=ROWS):
    generator = random.Random(seed)
    return [
        [round(2 * math.sin((0.9, 0.2)[label] * i + axis + seed) + generator.gauss(0, 0.1), 3) for axis in range(3)]
        for i in range(rows)
    ]


def floats(data):
    return list(struct.unpack(f"{len(data.values) // 4}f", data.values))


def put(path, content):
    """Bytes, a text, or its lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, (bytes, str)) else "".join(f"{line}\n" for line in content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@dataclasses.dataclass
class Log:
    """50 rows a second."""

    clock_name: str = "time_ms"
    clock: Callable = lambda i: 20 * i
    cell: Callable = lambda value: f"{value:.3f}"
    delimiter: str = ","
    pair: str = ""
    has_header: bool = True
    before: tuple = ()
    below: tuple = ()
    units: bool = False
    wrap: str = "{}"
    prefix: Callable = lambda line: ""
    end: str = "\n"
    cut: int = 0
    after: bytes = b""

    def content(self, rows):
        names = [self.clock_name, "x", "y", "z"]

        def line(i, row):
            cells = [str(self.clock(i)), *map(self.cell, row)]
            pairs = (self.pair.format(*both) for both in zip(names, cells, strict=True))
            return self.wrap.format(self.delimiter.join(pairs if self.pair else cells))

        head = [self.delimiter.join(names)] if self.has_header and not self.pair else []
        head += [self.delimiter.join(["", "g", "g", "m/s^2"])] * (bool(head) and self.units and self.delimiter != " ")
        lines = [*self.before, *head, *self.below, *(line(i, row) for i, row in enumerate(rows))]
        text = "".join(self.prefix(i) + each + self.end for i, each in enumerate(lines))
        torn = (
            (self.prefix(0) + line(len(rows), rows[0]))[: -self.cut - len(self.wrap.format("|").partition("|")[2])]
            if self.cut
            else ""
        )
        return (text + torn).encode("latin-1") + self.after


def write_logs(folder, takes=4, **changes):
    for label, name in enumerate(CLASSES):
        for take in range(takes):
            put(folder / name / f"take{take}.csv", Log(**changes).content(swing(label, 10 * label + take)))
    return folder


def written(takes=4):
    return [
        value for label in range(2) for take in range(takes) for row in swing(label, 10 * label + take) for value in row
    ]


def stamp(line):
    return f"10:07:{line / 50:06.3f}"


BOOT = ("ets Jul 29 2019 12:21:46", "", "rst:0x1 (POWERON),boot:0x13", "clk:0x00,q:0x00,d:0x00,cs0:0x00", 'mode "DIO')
# Ways of one kind exclude each other. Those of different kinds go together.
WAYS = {
    "start": {
        "boot": {"before": BOOT},
        "long boot": {
            "before": tuple(f"I ({i}) boot: step {i}, {i * 7} bytes" + ": ok" * (i % 5 == 0) for i in range(300))
        },
        "wrong baud rate": {"before": ("r\x02l\x9c\x81\xff|\x00\x8cl\xe0", "ready")},
        "joined in mid-row": {"before": ("17,0.25",), "has_header": False},
        "message below the header": {"below": ("calibrating...", "offset = 12")},
        "messages like rows": {
            "before": ("offsets: 1,2,3,4",),
            "below": ("sensor found, range set, filter on, go on",),
        },
        "units": {"units": True},
    },
    "prefix": {
        "arrow": {"prefix": lambda line: f"{stamp(line)} -> "},
        "angle": {"prefix": lambda line: f"{stamp(line)} > "},
        "brackets": {"prefix": lambda line: f"[2024-03-04 {stamp(line)}] "},
        "bare time": {"prefix": lambda line: f"{stamp(line)} "},
        "logger": {"prefix": lambda line: f"\x1b[0;32mI ({20 * line}) imu: "},
        "kernel": {"prefix": lambda line: f"[00:00:{line / 50:06.3f},000] <inf> main: "},
    },
    "cells": {
        "name:value": {"pair": "{}:{}"},
        "name: value": {"pair": "{}: {}", "delimiter": ", "},
        "name=value": {"pair": "{}={}", "delimiter": " "},
        "JSON lines": {"pair": '"{}": {}', "delimiter": ", ", "wrap": "{{{}}}"},
        "tabs": {"delimiter": "\t"},
        "decimal commas": {"delimiter": ";", "cell": lambda value: f"{value:.3f}".replace(".", ",")},
        "debits": {"cell": lambda value: f"({-value:.3f})" if value < 0 else f"{value:.3f}"},
        "semicolon": {"wrap": "{};"},
        "comma and semicolon": {"wrap": "{},;"},
        "tuples": {"wrap": "({})", "delimiter": ", ", "has_header": False},
    },
    "clock": {
        "16 bits": {"clock": lambda i: (64500 + 20 * i) % 2**16},
        "32 bits": {"clock_name": "time_us", "clock": lambda i: (2**32 - 10**6 + 20000 * i) % 2**32},
        "signed": {"clock_name": "time_us", "clock": lambda i: (2**32 - 10**6 + 20000 * i) % 2**32 - 2**31},
        "of each second": {"clock": lambda i: 20 * i % 1000},
        "packets": {"clock_name": "timestamp", "clock": lambda i: f"{1.7e9 + i // 20 * 0.4 + i % 20 * 2e-5:.6f}"},
        "uneven packets": {"clock": lambda i: 300 * (i // 15) + 7 * (i // 15 % 3) + i % 15 // 4},
        "repeats": {"clock": lambda i: (i + 3) // 25 * 500},
        "minutes": {
            "clock_name": "time",
            "clock": lambda i: f"{(59 + (2950 + i) // 3000) % 60:02}:{(2950 + i) % 3000 // 5 / 10:04.1f}",
        },
        "serial dates": {"clock_name": "time", "clock": lambda i: f"{45123.4 + i / 50 / 86400:.10f}"},
    },
    "end": {
        "torn row": {"cut": 9},
        "torn number": {"cut": 2},
        "zeros": {"cut": 1, "after": bytes(700)},
        "erased flash": {"after": b"\xff" * 512},
        "stale bytes": {"cut": 4, "after": random.Random(1).randbytes(600)},
        "farewell": {"after": b"done\nrows: 120\n"},
    },
    "newline": {"windows": {"end": "\r\n"}},
}


def cbor(value):
    """As a board writes it: lists without a length, and floats of 32 bits."""
    if isinstance(value, dict):
        return bytes([0xA0 + len(value)]) + b"".join(cbor(key) + cbor(each) for key, each in value.items())
    if isinstance(value, list):
        return b"\x9f" + b"".join(map(cbor, value)) + b"\xff"
    if isinstance(value, str):
        return bytes([0x78, len(value.encode())]) + value.encode()
    return (
        struct.pack(">Bf", 0xFA, value)
        if isinstance(value, float)
        else struct.pack(">BI", *((0x1A, value) if value >= 0 else (0x3A, -1 - value)))
    )
