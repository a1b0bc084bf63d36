"""Writes small data sets, and shows what the product reads from one."""

import json
import random
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path
from types import SimpleNamespace

from harness import BUILD


def load(path, status=0, **settings):
    """The fields of tests/data/dump.c, with `values` and what it `said`; of a refusal just that. None allows either."""
    assignments = [f"data.{key}={json.dumps(value)}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        values = Path(folder) / "values"
        done = subprocess.run([BUILD / "tests/dump", path, values, *assignments], capture_output=True, check=False)
        said = done.stderr.decode(errors="replace")
        assert done.returncode in ((0, 2) if status is None else (status,)), said
        return (
            said
            if done.returncode
            else SimpleNamespace(**json.loads(done.stdout), values=values.read_bytes(), said=said)
        )


def refusal(path, **settings):
    return load(path, status=2, **settings)


def write_png(path, rows):
    """`rows` holds the bytes of each row of RGB pixels."""

    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    packed = zlib.compress(b"".join(b"\0" + row for row in rows))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", packed) + chunk(b"IEND", b""))


def write_pictures(folder, names, each=30, tint=60, seed=1, size=(12, 16)):
    """Noisy pictures, where a class has more of one colour."""
    generator = random.Random(seed)
    for label, name in enumerate(names):
        for index in range(each):
            rows = [
                bytes(generator.randrange(180) + tint * (at % 3 == label % 3) for at in range(3 * size[1]))
                for _ in range(size[0])
            ]
            write_png(folder / name / f"part{index // 3}_{index}.png", rows)
    return folder
