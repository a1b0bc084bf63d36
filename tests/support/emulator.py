"""Builds programs for Cortex-M and RISC-V cores and runs them in QEMU. bench/chip.py uses this too."""

import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BOARDS = ROOT / "tests" / "chip"
GCC = "arm-none-eabi-gcc"
RISCV_GCC = "riscv64-unknown-elf-gcc"
CLANG = "clang --target=arm-none-eabi -std=c99 -ffreestanding -fshort-enums"
INSTALLED = all(map(shutil.which, (GCC, RISCV_GCC, "qemu-system-arm", "qemu-system-riscv32")))


@dataclass(frozen=True)
class Core:
    flags: str
    machine: str
    mhz: int  # of the clock that start.h reads
    flash: int = 0
    ram: int = 0x20000000
    gcc: str = GCC
    qemu: str = "qemu-system-arm"

    def tool(self, name: str) -> str:
        return self.gcc.removesuffix("gcc") + name

    def disassemble(self) -> list[str]:
        vectors = ["-m", "armv8.1-m.main", "-M", "force-thumb"] if "m55" in self.flags else []
        return [self.tool("objdump"), "-d", *vectors, "board.elf"]

    def instructions(self, ticks: int) -> int:
        return ticks * 1000 // self.mhz


ROOMY_MICROBIT = "microbit -global nrf51-soc.flash-size=4194304 -global nrf51-soc.sram-size=4194304"
CORES = {
    "cortex-m0plus": Core("-mcpu=cortex-m0plus -mthumb", ROOMY_MICROBIT, 16),
    "cortex-m4": Core("-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16", "mps2-an386", 25),
    "cortex-m7": Core("-mcpu=cortex-m7 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16", "mps2-an500", 25),
    # It starts from its ITCM, which is too small for the kernels' cases. So only a copy of the vectors lies there.
    "cortex-m55": Core("-mcpu=cortex-m55 -mthumb -mfloat-abi=hard", "mps3-an547", 32, 0x60000000, 0x21000000),
    "rv32imc": Core(
        "-march=rv32imc -mabi=ilp32 --specs=picolibc.specs",
        "virt -bios none",
        1000,
        0x80000000,
        0x80400000,
        RISCV_GCC,
        "qemu-system-riscv32",
    ),
}


def call(folder: Path, *words: str | Path) -> str:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def gcc(folder: Path, core: str, *words: str | Path) -> None:
    call(folder, CORES[core].gcc, *CORES[core].flags.split(), *words)


def link(folder: Path, core: str, *words: str | Path) -> None:
    starts = f"-Wl,--no-gc-sections,--defsym=flash_start={CORES[core].flash},--defsym=ram_start={CORES[core].ram}"
    gcc(folder, core, "-nostartfiles", starts, "-T", BOARDS / "board.ld", *words, "-o", "board.elf")


def emulate(folder: Path, core: str, *options: str) -> str:
    """What board.elf prints. Its clock advances by a nanosecond with each instruction."""
    machine = ["-machine", *CORES[core].machine.split(), "-nographic", "-nic", "none", "-semihosting"]
    if core == "cortex-m55":
        call(folder, CORES[core].tool("objcopy"), "-O", "binary", "-j", ".board", "board.elf", "vectors.bin")
        (folder / "vectors.bin").write_bytes((folder / "vectors.bin").read_bytes()[:16])
        machine += ["-device", "loader,file=vectors.bin,addr=0"]
    return call(folder, CORES[core].qemu, *machine, "-icount", "shift=0", *options, "-kernel", "board.elf")


def numbers_in(text: str) -> list[int]:
    return [int(word, 16) for word in re.findall(r"\b[0-9a-f]{8}\b", text)]


@dataclass(frozen=True)
class Measured:
    chosen: int
    scores: tuple[float, ...]
    instructions: int
    ram_bytes: int  # the stack and the scores too, but not the input
    flash_bytes: int


def measure_model(folder: Path, core: str, flags: Sequence[str], *options: str, compiler: str = "") -> Measured:
    """Runs the folder's model.c on its test input. It is linked without the C library, which it must not need."""
    call(folder, *(compiler or CORES[core].gcc).split(), *CORES[core].flags.split(), *flags, "-c", "model.c")
    gcc(folder, core, "-O1", "-I.", "-c", BOARDS / "board.c")
    link(folder, core, "-nostdlib", "board.o", "model.o", "-lgcc")
    said = emulate(folder, core, *options)
    chosen, stack, *bits = numbers_in(said)
    listed = call(folder, CORES[core].tool("size"), "-A", "board.elf")
    sizes = {name: int(size) for name, size in re.findall(r"\.(\w+) +(\d+)", listed)}
    return Measured(
        chosen=chosen,
        scores=struct.unpack(f"{len(bits)}f", struct.pack(f"{len(bits)}I", *bits)),
        instructions=CORES[core].instructions(int(said.partition("ticks_")[2][:8], 16)),
        ram_bytes=sizes["model_ram"] + sizes["board_ram"] + stack,
        flash_bytes=sizes["model_flash"],
    )


def build_kernel_cases(folder: Path, core: str, flags: Sequence[str]) -> None:
    """The folder has the two files that write_cases makes."""
    link(folder, core, *flags, "-Wall", "-Wextra", "-Werror", f"-I{ROOT}", BOARDS / "kernels_board.c")
