"""Fits the prices of encoding/prices.h to traces from QEMU, which are turned into cycles by a table of timings.

For the Cortex-M4 and M0+ those are of Arm's Technical Reference Manuals, for memory without wait states. Where they
give a range, a taken branch costs the Cortex-M4 two more cycles, and a division seven. The other two are assumed.
"""

import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from chip_tasks import BARE, export, logs, pictures, settled, sound, write_network
from common import BUILD, run
from emulator import CORES, build_kernel_cases, call, emulate, measure_model


@dataclass(frozen=True)
class Instruction:
    name: str
    operands: str
    size: int

    def registers(self) -> int:
        """In its list, if it has one."""
        listed = self.operands.partition("{")[2].partition("}")[0].split(",")
        ends = [[int(n) for n in re.findall(r"\d+", item)] if "-" in item else [0] for item in listed]
        return sum(
            (end[-1] - end[0] + 1) * (2 if item.strip()[0] == "d" else 1)
            for end, item in zip(ends, listed, strict=True)
        )


MULTIPLE = re.compile(r"v?(ldm|stm|push|pop)")
SINGLE = re.compile(r"v?(ldr|str)(?!d)")


def m4_cycles(now: Instruction, before: Instruction | None) -> int:
    if MULTIPLE.match(now.name):
        return 1 + now.registers()
    if now.name.startswith(("ldrd", "strd", "vmla", "vmls", "vfma", "vfms", "vfnm", "vnml")):
        return 3
    if SINGLE.match(now.name):
        # A load or store overlaps with the load before it, unless it needs that for its address.
        address = re.findall(r"\w+", now.operands.partition("[")[2])
        overlaps = before and re.match(r"ldr(?!d)", before.name) and before.operands.split(",")[0] not in address
        return 1 if overlaps or (now.name.startswith("str") and not re.search(r"\[\w+, \w", now.operands)) else 2
    return 14 if now.name.startswith(("vdiv", "vsqrt")) else 7 if now.name.startswith(("sdiv", "udiv")) else 1


def m0_cycles(now: Instruction, _: Instruction | None) -> int:
    """With the multiplier of one cycle."""
    return 1 + now.registers() if MULTIPLE.match(now.name) else 2 if SINGLE.match(now.name) or now.name == "bl" else 1


def m55_cycles(now: Instruction, before: Instruction | None) -> int:
    """An M4 whose vectors take two cycles, or one for each lane that has its own address, and whose `le` is free."""
    if re.search(r"\bq\d", now.operands):
        return 8 if re.search(r"\[\w+, q", now.operands) else 2
    return -2 if now.name in ("le", "letp") else m4_cycles(now, before)


def rv32_cycles(now: Instruction, _: Instruction | None) -> int:
    """A short pipeline that issues in order."""
    return 33 if now.name.startswith(("div", "rem")) else 2 if re.fullmatch(r"l[bhw]u?|mulh\w*", now.name) else 1


# In the order of the columns of prices.h, each with what a taken branch adds.
TIMINGS: dict[str, tuple[Callable[[Instruction, Instruction | None], int], int]] = {
    "cortex-m4": (m4_cycles, 2),
    "cortex-m0plus": (m0_cycles, 1),
    "cortex-m55": (m55_cycles, 2),
    "rv32imc": (rv32_cycles, 2),
}
UNITS = ("instructions", "cycles")
TRACE = ["-d", "in_asm,exec,nochain", "-D", "trace.log"]


def disassemble(folder: Path, core: str) -> dict[int, Instruction]:
    rows = re.findall(r"^ *(\w+):\t([\w ]+?) *\t(\S+)\t?(.*)", call(folder, *CORES[core].disassemble()), re.M)
    return {
        int(at, 16): Instruction(name, operands, len(code.replace(" ", "")) // 2) for at, code, name, operands in rows
    }


def calls_in_trace(folder: Path, core: str, function: str) -> Iterator[tuple[int, int]]:
    """The instructions and cycles of each call of the function, which lasts until its caller runs again."""
    program = disassemble(folder, core)
    cycles_of, refill = TIMINGS[core]
    blocks: dict[str, list[int]] = {}
    translated: list[int] = []
    passes: Counter[tuple[str, str]] = Counter()
    last = caller = ""
    with open(folder / "trace.log") as trace:
        for line in trace:
            if line.startswith("0x"):
                translated.append(int(line.partition(":")[0], 16))
            if not line.startswith("Trace"):
                continue
            _, _, block, _, symbol = (line + " ?").split(None, 5)[:5]
            if translated:
                # QEMU cannot disassemble Helium, so only the ends of its listing are taken.
                blocks[block] = [at for at in range(translated[0], translated[-1] + 1, 2) if at in program]
                translated = []
            if last:
                passes[last, block] += 1
            if not last and not symbol.startswith(function):
                caller = symbol
            last = "" if symbol == caller else block
            if passes and not last:
                instructions = cycles = 0
                for (done, following), count in passes.items():
                    listed = [program[at] for at in blocks[done]]
                    jumped = blocks[following][0] != blocks[done][-1] + listed[-1].size
                    instructions += count * len(listed)
                    cycles += count * (sum(map(cycles_of, listed, [None, *listed])) + jumped * refill)
                yield instructions, cycles
                passes.clear()


def least_squares_above_zero(matrix: Any, wanted: Any) -> Any:
    """By turns, one unknown at a time."""
    gram, aims, found = matrix.T @ matrix, matrix.T @ wanted, numpy.zeros(matrix.shape[1])
    for _ in range(5000):
        for i, row in enumerate(gram):
            found[i] = max(found[i] + (aims[i] - row @ found) / row[i], 0)
    return found


def fit(work: list[dict[str, float]], totals: list[int], label: str) -> dict[str, float]:
    """The prices, none below zero, with the least squares of the relative errors."""
    kinds = [kind for kind in work[0] if any(case[kind] for case in work)]
    shares = numpy.array([[case[kind] / total for kind in kinds] for case, total in zip(work, totals, strict=True)])
    prices = least_squares_above_zero(shares, numpy.ones(len(totals)))
    errors = abs(shares @ prices - 1)
    print(f"{label}: the median error is {numpy.median(errors):.1%}, and the largest {errors.max():.1%}")
    return dict(zip(kinds, abs(prices), strict=True))


Fits = list[dict[str, float]]


def fit_core(core: str, work: list[dict[str, float]], measured: list[tuple[int, int]]) -> Fits:
    return [fit(work, [pair[i] for pair in measured], f"{core}, {unit}") for i, unit in enumerate(UNITS)]


def fit_kernels(folder: Path) -> Fits:
    cases = run([BUILD / "tests" / "write_cases", folder / "cases.bin", folder / "dsp_cases.bin"]).splitlines()
    columns = []
    for core in TIMINGS:
        build_kernel_cases(folder, core, ["-O2"])
        emulate(folder, core, *TRACE)
        measured = list(calls_in_trace(folder, core, "run_layers"))
        columns += fit_core(core, [json.loads(line)["work"][core == "cortex-m4"] for line in cases], measured)
    return columns


def work_of_ends(space: dict[str, Any], form: dict[str, Any]) -> dict[str, float]:
    """As front_end_price() and total_price() count it."""
    size, frame = math.prod(space["input"]), form["frame"]
    frames = space["input"][1] if frame else 0
    return {
        "LOOP_PREDICT": 1,
        "LOOP_BYTE_INPUT": 0 if form["floats"] or frame else size,
        "LOOP_FLOAT_INPUT": size if form["floats"] and not form["doubles"] else 0,
        "LOOP_DOUBLE_INPUT": size if form["doubles"] else 0,
        "LOOP_FRAME_SAMPLE": frames * frame,
        "LOOP_BUTTERFLY": frames * frame * (frame.bit_length() - 3) // 4,
        "LOOP_LONE_PASS": frames * frame * (frame.bit_length() % 2),
        "LOOP_BAND": size if frame else 0,
        "LOOP_PROBABILITY": space["classes"],
    }


def trace_ends(folder: Path, core: str) -> tuple[int, int]:
    """The instructions and cycles of the folder's model without its layers."""
    measure_model(folder, core, ["-O2"], *TRACE)
    (whole,), (layers,) = (calls_in_trace(folder, core, name) for name in ("model_predict", "run_layers"))
    return whole[0] - layers[0], whole[1] - layers[1]


def fit_ends(folder: Path) -> Fits:
    """On whole models with hardly any layers, less the time of those."""
    tasks = [
        *(partial(pictures, side=side, classes=classes) for side, classes in ((4, 2), (4, 10), (16, 4))),
        *(partial(logs, rows=rows, origin=origin) for rows in (8, 64) for origin in (0, 1e12)),
        *(
            partial(sound, step=step, bands=bands, steps=4)
            for step, bands in ((40, 8), (80, 32), (160, 16), (320, 32), (320, 64), (640, 20))
        ),
    ]
    work = []
    measured: dict[str, list[tuple[int, int]]] = {core: [] for core in TIMINGS}
    for make in tasks:
        task = make(Path(tempfile.mkdtemp(dir=folder)))
        config = settled(folder, task)
        export(folder, write_network(folder, config["space"], BARE), task, "cortex-m4")
        work.append(work_of_ends(config["space"], config["input"]))
        for core in TIMINGS:
            measured[core].append(trace_ends(folder, core))
    return [column for core in TIMINGS for column in fit_core(core, work, measured[core])]


def print_prices(folder: Path) -> None:
    for columns in fit_kernels(folder), fit_ends(folder):
        for kind in dict.fromkeys(kind for column in columns for kind in column):
            print(f"    ROW({kind}, {', '.join(f'{round(column.get(kind, 0), 2):g}' for column in columns)}) \\")
