"""Loads libnas. Its declarations come from nas.h itself, so that the two cannot drift apart."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import cffi

from .errors import InputError, NasError

Pointer: TypeAlias = Any
PathLike: TypeAlias = str | os.PathLike[str]

FOLDER = Path(__file__).parent
# What libnas may link, with its package in Debian and in conda-forge.
PACKAGES = {
    "libdnnl": ("libdnnl-dev", "onednn"),
    "libjansson": ("libjansson-dev", "jansson"),
    "liblapacke": ("liblapacke-dev", "liblapacke"),
    "libopenblas": ("libopenblas-serial-dev", "openblas"),
    "libarchive": ("libarchive-dev", "libarchive"),
    "libz": ("zlib1g-dev", "zlib"),
    "libjpeg": ("libjpeg-dev", "libjpeg-turbo"),
    "libpng": ("libpng-dev", "libpng"),
    "libGraphicsMagick": ("libgraphicsmagick1-dev", "graphicsmagick"),
    "libcsv": ("libcsv-dev", None),
    "libsndfile": ("libsndfile1-dev", "libsndfile"),
    "libsoxr": ("libsoxr-dev", "soxr"),
    "libprotobuf": ("libprotobuf-c-dev", "protobuf-c"),
    "libgomp": ("libgomp1", "libgomp"),
    "libstdc": ("libstdc++6", "libstdcxx"),
}


def _explain(failure: OSError) -> str:
    missing = re.search(r"((lib[A-Za-z]+)[^\s/:]*): cannot open shared object file", str(failure))
    if not missing or missing[2] not in PACKAGES:
        return f"tlbo_nas cannot load libnas: {failure}"
    debian, conda = PACKAGES[missing[2]]
    return f"tlbo_nas needs the system library {missing[1]}: install {debian} on Debian or Ubuntu" + (
        f", or {conda} from conda-forge" if conda else ""
    )


ffi: Any = cffi.FFI()
ffi.cdef("typedef int sig_atomic_t; void free(void *);")
ffi.cdef(re.sub(r"(?m)^#ifdef __cplusplus\n.*\n#endif|^#.*", "", (FOLDER / "nas.h").read_text(encoding="utf-8")))
free = ffi.dlopen(None).free
try:
    lib = ffi.dlopen(str(FOLDER / "lib/libnas.so.1"))
except OSError as failure:
    raise ImportError(_explain(failure)) from None


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is a nas_error, without the GIL, and raises if it fails."""
    error = ffi.new("nas_error *")
    result = function(*arguments, error)
    if not error.status:
        return result
    exception = (InputError if error.status == InputError.status else NasError)(from_c(error.message))
    exception.status = error.status
    raise exception


def call_for_json(function: Any, *arguments: Any) -> Any:
    return json.loads(from_c(ffi.gc(call(function, *arguments), free)))


def from_c(text: Pointer) -> str:
    return str(ffi.string(text), "utf-8", "replace")


def to_c(text: PathLike | None) -> Pointer:
    """The text lasts as long as what this returns."""
    if text is None:
        return ffi.NULL
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} holds a NUL character")
    return ffi.new("char[]", encoded)


def list_to_c(texts: Iterable[str], kept: list[object]) -> Pointer:
    """The list lasts as long as `kept`."""
    items = [to_c(text) for text in texts]
    kept += [items, ffi.new("char *[]", [*items, ffi.NULL])]
    return kept[-1]


def version() -> str:
    return from_c(lib.nas_version())
