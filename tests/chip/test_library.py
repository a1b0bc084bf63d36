"""nas-export --library, with the tools that are to take the folder as it is."""

import json
import re
import shutil

import pytest
from emulator import call
from harness import ROOT, nas
from models import DENSE, train, write_table

SAMPLES = ROOT / "tests/samples"
needs_arduino = pytest.mark.skipif(
    not (shutil.which("arduino-builder") and shutil.which("simavr")), reason="needs scripts/packages chip"
)
# The simulator has no keyboard, and runs until the core sleeps with its interrupts off.
HALT = """
#include <avr/sleep.h>
void serialEventRun() { Serial.flush(); cli(); sleep_enable(); sleep_cpu(); }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Its weights are more than the 2 KiB of RAM of an Arduino Uno."""
    folder = tmp_path_factory.mktemp("library")
    layers = [{**DENSE[0], "units": 64}] * 2
    model = train(folder, write_table(folder / "table.csv"), [5], layers, epochs=2)
    assert (
        "a library for Arduino"
        in nas("export", model, "--library", folder / "libraries/fruit", "--prefix", "fruit").stdout
    )
    return folder / "libraries/fruit"


def build_sketch(library, sketch, build, board="uno"):
    """Debian's core leaves DECIMAL_DIG to a compiler that lacks it in C++."""
    build.mkdir(exist_ok=True)
    tools = [
        "-hardware",
        "/usr/share/arduino/hardware",
        "-hardware",
        "/usr/share/arduino-builder",
        "-tools",
        "/usr/bin",
    ]
    mend = "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
    places = ["-libraries", library.parent, "-build-path", build]
    return call(build, "arduino-builder", "-compile", *tools, mend, *places, "-fqbn", f"arduino:avr:{board}", sketch)


@needs_arduino
def test_a_table_answers_rightly_on_an_arduino_uno(library, tmp_path):
    sketch = shutil.copytree(library / "examples/check", tmp_path / "check")
    (sketch / "halt.ino").write_text(HALT)
    build_sketch(library, sketch / "check.ino", tmp_path / "build")
    said = call(tmp_path, "simavr", "-m", "atmega328p", "-f", "16000000", "build/check.ino.elf")
    assert "the answer is right" in said
    assert re.search(r"one inference takes [1-9]\d{3,5} microseconds", said)


@pytest.mark.slow
@needs_arduino
def test_each_kind_of_input_has_an_example_that_builds(tmp_path):
    models = {
        "values": "format-2/regression.safetensors",
        "logs": "format-2/log.safetensors",
        "sound": "format-2/sound.safetensors",
        "pixels": "release-2/pictures",
    }
    for kind, model in models.items():
        library = tmp_path / "libraries" / kind
        nas("export", SAMPLES / model, "--library", library, "--prefix", f"of_{kind}")
        assert {path.name for path in (library / "examples").iterdir()} == {"check", kind}
        said = build_sketch(library, library / f"examples/{kind}/{kind}.ino", tmp_path / "build", "mega:cpu=atmega2560")
        assert "Sketch uses" in said


def test_cmake_builds_it_alone_and_as_a_part(library, tmp_path):
    (tmp_path / "main.c").write_text('#include "fruit_timing.h"\nint main(void) { return !fruit_check(); }\n')
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.13)\nproject(firmware C)\nadd_subdirectory({library} fruit)\n"
        "add_executable(firmware main.c)\ntarget_link_libraries(firmware fruit)\n"
    )
    for source, build in (tmp_path, "part"), (library, "alone"):
        call(tmp_path, "cmake", "-S", source, "-B", build)
        call(tmp_path, "cmake", "--build", build)
    assert call(tmp_path, "part/firmware") == ""
    assert "one inference takes" in call(tmp_path, "alone/fruit_timing")


def test_the_check_notices_a_wrong_answer(library, tmp_path):
    shutil.copytree(library / "src", tmp_path, dirs_exist_ok=True)
    source = (tmp_path / "fruit.c").read_text()
    (tmp_path / "fruit.c").write_text(source.replace("* gains[channel]", "* gains[channel] / 2"))
    call(tmp_path, "cc", "-DFRUIT_TIMING_MAIN", "fruit.c", "fruit_timing.c")
    with pytest.raises(AssertionError, match="WRONG"):
        call(tmp_path, "./a.out")


def test_it_replaces_only_its_own_files(library, tmp_path):
    model = library.parent.parent
    for _ in range(2):
        nas("export", model, "--library", tmp_path / "again")
    (tmp_path / "CMakeLists.txt").write_text("project(mine)")
    assert "would replace its CMakeLists.txt" in nas("export", model, "--library", tmp_path, status=2).stderr
    assert (tmp_path / "CMakeLists.txt").read_text() == "project(mine)"


def test_the_manifests_name_what_is_there(library):
    manifest = json.loads((library / "library.json").read_text())
    properties = dict(line.split("=", 1) for line in (library / "library.properties").read_text().splitlines())
    assert manifest["name"] == properties["name"] == "fruit"
    assert manifest["headers"] == properties["includes"] == "fruit.h"
    assert (library / manifest["build"]["includeDir"] / "fruit.h").exists()
    assert (library / "zephyr/module.yml").read_text() == "name: fruit\nbuild:\n  cmake: .\n"
    assert set(re.findall(r"src/\S+\.c", (library / "CMakeLists.txt").read_text())) == {
        "src/fruit.c",
        "src/fruit_timing.c",
    }
