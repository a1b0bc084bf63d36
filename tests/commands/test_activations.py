"""A new activation takes one row and its arithmetic, and the compiler lists the places that lack it."""

import json
import re
import shlex
import subprocess

import pytest
from harness import BUILD, ROOT

# All that name a curved activation, apart from the table. The C model fills its tables from the plain definition.
ARITHMETIC = [
    "encoding/activations.c",
    "export/onnx.c",
    "export/tflite/tflite.cpp",
    "nn/cpu/kernels/pointwise.c",
    "nn/cudnn/chain.cuh",
    "nn/launches.c",
    "tests/nn/reference_ops.c",
]
CASE = "case ACTIVATION_TANH:"


def test_only_the_table_and_the_arithmetic_know_an_activation():
    folders = [path.parent for path in ROOT.glob("*/CMakeLists.txt")]
    endings = (".c", ".h", ".cpp", ".cu", ".cuh")
    sources = [path for folder in folders for path in folder.rglob("*") if path.suffix in endings]
    outside_cases = {str(path.relative_to(ROOT)): path.read_text().replace(CASE, "") for path in sources}
    assert sorted(str(path.relative_to(ROOT)) for path in sources if CASE in path.read_text()) == sorted(ARITHMETIC)
    named = [name for name, text in outside_cases.items() if "ACTIVATION_TANH" in text]
    tables = ["encoding/activations.h", "import/translation.c"]  # ours, and that of other formats' names
    assert sorted(name for name in named if not name.startswith("tests/")) == tables


def compile_with_new_row(folder, source, text):
    """With the build's own command. CUDA goes through the host's compiler, as the stand-in GPU has it."""
    ending = "right/nn/cudnn/pointwise.cpp" if source.endswith(".cuh") else source
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next((entry for entry in commands if entry["file"].endswith(ending)), None)
    if not entry:
        pytest.skip(f"this build leaves {source} out")
    table, rows = re.subn(
        r"(#define EACH_ACTIVATION\(ROW\)(?:.*\\\n)*.*)",
        r'\1 ROW(ACTIVATION_NEW, "new", INFINITY, false)',
        (ROOT / "encoding/activations.h").read_text(),
    )
    assert rows == 1
    (folder / "encoding").mkdir(exist_ok=True)
    (folder / "encoding/activations.h").write_text(table)
    copy = folder / source
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text)
    words = shlex.split(entry["command"])
    flags = [word for word in words[1 : words.index("-o")] if word != "-Werror"]
    command = [words[0], f"-I{folder}", *flags, "-fsyntax-only", copy if ending == source else entry["file"]]
    return subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("source", ARITHMETIC)
def test_a_row_compiles_with_its_arithmetic_and_not_without(tmp_path, source):
    text = (ROOT / source).read_text()
    whole = compile_with_new_row(tmp_path, source, text.replace(CASE, f"case ACTIVATION_NEW: {CASE}"))
    assert whole.returncode == 0, whole.stderr
    lacking = compile_with_new_row(tmp_path, source, text)
    assert lacking.returncode != 0
    assert len(set(re.findall(r"(\d+):\d+: error: .*ACTIVATION_NEW.* not handled", lacking.stderr))) == text.count(CASE)
