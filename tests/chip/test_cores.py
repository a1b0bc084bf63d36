"""The kernels on emulated cores, against the portable ones on this machine, which test_kernels.c checks."""

import shutil

import pytest
from emulator import CORES, INSTALLED, build_kernel_cases, call, emulate, numbers_in
from harness import BUILD

pytestmark = pytest.mark.skipif(not INSTALLED, reason="needs scripts/packages chip")


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    return folder, call(folder, BUILD / "tests" / "write_cases", "cases.bin", "dsp_cases.bin").splitlines()


@pytest.mark.parametrize(
    ("core", "flags", "fastest"),
    [
        ("cortex-m4", "-O2", "smlad"),
        ("cortex-m4", "-Os", "smlad"),
        ("cortex-m4", "-O0", "smlad"),
        ("cortex-m4", "-O2 -DMODEL_PORTABLE", None),
        ("cortex-m55", "-O2", "vmlava"),
        ("cortex-m0plus", "-Os", None),
        ("rv32imc", "-O2", None),
        pytest.param("cortex-m0plus", "-O2", None, marks=pytest.mark.slow),
        pytest.param("cortex-m4", "-O2 -fno-omit-frame-pointer", "smlad", marks=pytest.mark.slow),
        pytest.param("cortex-m55", "-O0", "vmlava", marks=pytest.mark.slow),
        pytest.param("cortex-m55", "-Os", "vmlava", marks=pytest.mark.slow),
        pytest.param("cortex-m7", "-O3 -flto -fno-omit-frame-pointer", "smlad", marks=pytest.mark.slow),
    ],
)
def test_every_build_gives_the_same_bits_within_its_arena(cases, tmp_path, core, flags, fastest):
    folder, networks = cases
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    build_kernel_cases(tmp_path, core, flags.split())
    program = call(tmp_path, *CORES[core].disassemble())
    assert next((name for name in ("vmlava", "smlad") if name in program), None) == fastest
    wrong_bytes = numbers_in(emulate(tmp_path, core))
    assert len(wrong_bytes) == len(networks)
    assert [
        network.partition(', "work"')[0] for network, wrong in zip(networks, wrong_bytes, strict=True) if wrong
    ] == []
