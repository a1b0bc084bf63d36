"""scripts/gpu-check on the stand-in, and what CMake makes of CUDA's libraries. rehearsal.py has the whole visit."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(plugin C)
set(NAS_CUDA ON)
include({ROOT}/cmake/Compiler.cmake)
include({ROOT}/cmake/Dependencies.cmake)
include({ROOT}/cmake/Cuda.cmake)
if(NAS_HAS_CUDA)
  file(WRITE plugin.cu "")
  add_library(plugin MODULE plugin.cu)
  target_link_libraries(plugin PRIVATE cudnn cublas cudart)
  install(TARGETS plugin DESTINATION libexec)
endif()
"""


def gpu_check(out, *stages, status, built=BUILD, **environment):
    done = subprocess.run(
        [ROOT / "scripts/gpu-check", "--stand-in", "--out", out, *stages],
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "PYTHON": sys.executable, "NAS_BUILT": str(built), **environment},
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.mark.slow
def test_slow_paths_fail_the_check_which_goes_on(tmp_path):
    done = gpu_check(tmp_path, "networks", status=1, STANDIN_REFUSED_WIDTH="3", STANDIN_NO_CAPTURE="1")
    report = (tmp_path / "report.txt").read_text()
    assert report == done.stdout
    assert re.search(r"FAILED: resnet8 in fp32.*refused 7 of .*no CUDA graph: cudaStream\w+Capture", report)
    assert "FAILED: seed in tf32" in report


def test_every_fault_of_a_stage_is_written_down(tmp_path):
    gpu_check(tmp_path, "networks", status=1, STANDIN_DRIVER="0")
    report = (tmp_path / "report.txt").read_text()
    assert (report.count("FAILED: the start-up probe"), report.count("no driver")) == (2, 20)
    assert "nas-worker cudnn devices 0 tf32\nno driver" in (tmp_path / "log.txt").read_text()


def test_a_build_without_the_plugin_fails_the_check(tmp_path):
    assert "FAILED: the plug-in" in gpu_check(tmp_path, status=1, built=tmp_path).stdout


def test_an_unknown_stage_is_refused(tmp_path):
    assert "they are networks, ops" in gpu_check(tmp_path, "opps", status=2).stderr


def output_of(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def configure(folder, *arguments):
    (folder / "CMakeLists.txt").write_text(PROJECT)
    arguments += (f"-DNVCC={CACHE['NVCC']}", f"-DCMAKE_PREFIX_PATH={CACHE.get('CMAKE_PREFIX_PATH', '')}")
    return output_of("cmake", "-S", folder, "-B", folder / "build", "-DCMAKE_CUDA_ARCHITECTURES=80", *arguments)


def write_wheel(folder, name, headers):
    """As PyTorch's are: the library has its versioned name alone."""
    library = Path(CACHE[f"{name}_LIBRARY"])
    versioned = re.search(r"SONAME +(\S+)", output_of("objdump", "-p", library))[1]
    for part in ("lib", "include"):
        (folder / part).mkdir(parents=True)
    (folder / "lib" / versioned).symlink_to(library)
    for header, text in headers.items():
        (folder / "include" / header).write_text(text)
    return f"-D{name}_ROOT={folder}"


def test_cudnn_8_leaves_the_plugin_out_and_says_why(tmp_path):
    old = write_wheel(tmp_path / "old", "CUDNN", {"cudnn.h": "", "cudnn_version.h": "#define CUDNN_MAJOR 8\n"})
    assert f"not cudnn: the cuDNN in {tmp_path}/old/include is older than version 9" in configure(tmp_path, old)


@pytest.mark.slow
def test_wheels_serve_and_the_installed_plugin_remembers_them(tmp_path):
    cudnn = write_wheel(tmp_path / "cudnn", "CUDNN", {"cudnn.h": "", "cudnn_version.h": "#define CUDNN_MAJOR 9\n"})
    cublas = write_wheel(tmp_path / "cublas", "CUBLAS", {"cublas_v2.h": ""})
    assert "Back ends: cpu, cudnn" in configure(tmp_path, cudnn, cublas)
    output_of("cmake", "--build", tmp_path / "build")
    output_of("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    folders = re.search(r"R(?:UN)?PATH +(\S+)", output_of("objdump", "-p", tmp_path / "prefix/libexec/libplugin.so"))[1]
    wanted = {f"{tmp_path}/cudnn/lib", f"{tmp_path}/cublas/lib", os.path.dirname(CACHE["CUDART_LIBRARY"])}
    assert wanted - {"/usr/lib/x86_64-linux-gnu"} <= set(folders.split(":"))
