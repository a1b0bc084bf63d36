"""Rehearses a visit to a GPU machine, on the stand-in: python3 tests/gpu/rehearsal.py FOLDER [STAGE...]

It copies the repository to FOLDER and fills the kit there. Then, in a mount namespace of its own where Debian's
development packages and `make` cannot be seen, it runs scripts/gpu-check, and sees that a planted fallback, a failed
capture and a missing plug-in each fail it. A second time in the same FOLDER it redoes only what has changed.
"""

import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILERS_OWN = re.compile(r"(libc6|linux-libc|libcrypt|libgcc-\d+|libstdc\+\+-\d+)-dev")
TOOLS = ("make", "pkgconf", "pkgconf-bin", "protobuf-c-compiler", "protobuf-compiler", "flatbuffers-compiler")
TOOLCHAIN = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|gomp)\.so")
KIT_SOURCES = ("scripts/gpu-kit", "scripts/packages", "cmake/Dependencies.cmake")
COVERED = ("/usr/include", "/usr/lib", "/usr/bin")


def output_of(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files_of(repository):
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=repository)
    return {name for name in names.split("\0") if (repository / name).is_file()}


def copy_repository(copy):
    output_of("git", "init", "--quiet", copy)
    wanted = files_of(ROOT)
    for name in files_of(copy) - wanted:
        (copy / name).unlink()
    for name in wanted:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, copy / name)
    kit = copy / "gpu-kit/libraries.tar.xz"
    if not kit.exists() or any((copy / name).stat().st_mtime > kit.stat().st_mtime for name in KIT_SOURCES):
        subprocess.run([copy / "scripts/gpu-kit"], check=True)


def hide_packages(mask):
    """Lays a read-only overlay over the system's folders, with a whiteout for each file. Nothing is removed."""
    installed = output_of("dpkg-query", "--show", "--showformat", "${Package}\n").split()
    hidden = [name for name in installed if name in TOOLS or name.endswith("-dev")]
    hidden = [name for name in hidden if not COMPILERS_OWN.fullmatch(name)]
    for path in output_of("dpkg-query", "--listfiles", *hidden).splitlines():
        whiteout = mask / path.lstrip("/")
        if path.startswith(COVERED) and not os.path.isdir(path) and not os.path.lexists(whiteout):
            whiteout.parent.mkdir(parents=True, exist_ok=True)
            os.mknod(whiteout, stat.S_IFCHR, os.makedev(0, 0))
    for folder in COVERED:
        output_of("mount", "-t", "overlay", "overlay", "-o", f"ro,lowerdir={mask}{folder}:{folder}", folder)
    assert not shutil.which("make") and not Path("/usr/include/jansson.h").exists()


def gpu_check(copy, out, *stages, **environment):
    words = [copy / "scripts/gpu-check", "--stand-in", "--out", out, *stages]
    shutil.rmtree(out, ignore_errors=True)
    return subprocess.run(words, check=False, env={**os.environ, **environment}).returncode


def expect_failure(copy, out, cause, **environment):
    status = gpu_check(copy, out, "networks", **environment)
    assert status == 1 and cause in (out / "report.txt").read_text(), f"the check missed: {cause}"


def expect_libraries_from_the_kit(build):
    """The system's run-time libraries stay in sight, since CMake and Python need some of them."""
    for program in ("bin/nas-run", "libexec/nas-worker", "tests/test_ops"):
        for name, path in re.findall(r"(\S+) => (.*) \(", output_of("ldd", build / program)):
            assert TOOLCHAIN.match(name) or path.startswith(str(build / "kit")), f"{program} takes {path}"


def rehearse(folder, stages):
    copy, build = folder / "copy", folder / "copy/build-gpu"
    hide_packages(folder / "mask")
    assert gpu_check(copy, folder / "out", *stages) == 0, "a stage failed"
    expect_libraries_from_the_kit(build)
    if stages:
        return
    expect_failure(copy, folder / "fallback", "cuDNN refused", STANDIN_REFUSED_WIDTH="3")
    expect_failure(copy, folder / "capture", "no CUDA graph", STANDIN_NO_CAPTURE="1")
    output_of("cmake", "-DNAS_CUDA=OFF", build)
    try:
        expect_failure(copy, folder / "no-plug-in", "FAILED: the plug-in")
    finally:
        output_of("cmake", "-DNAS_CUDA=ON", build)
    print("The rehearsal passed: every stage ran, and each planted fault failed the check.")


def main():
    inside = sys.argv[1:2] == ["--inside"]
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") and not inside:
        sys.exit(__doc__)
    folder, stages = Path(sys.argv[1 + inside]).resolve(), sys.argv[2 + inside :]
    if inside:
        return rehearse(folder, stages)
    copy_repository(folder / "copy")
    if "PYTHON" not in os.environ:
        os.environ["PYTHON"] = f"{output_of(ROOT / 'scripts/peers').strip()}/bin/python"
    os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, __file__, "--inside", *sys.argv[1:]])


if __name__ == "__main__":
    main()
