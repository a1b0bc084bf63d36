"""Sounds as recorders write them, and pictures of the rarer kinds."""

import json
import random
import struct

import pytest
from datasets import load, refusal, write_pictures
from devices import put
from harness import ROOT
from sounds import whistle

RATE = 8000


def packed(samples, kind="<h"):
    return struct.pack(f"{kind[0]}{len(samples)}{kind[1]}", *samples)


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body


def form(channels=1, width=2, bits=16):
    return struct.pack("<HHIIHH", 1, channels, RATE, RATE * channels * width, channels * width, bits)


def wav(body, size=None, whole=None, after=b"", **layout):
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form(**layout)) + chunk(b"data", body, size) + after, whole)


def rf64(samples, size=None):
    size = 2 * len(samples) if size is None else size
    sizes = chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 2, 0))
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + chunk(b"fmt ", form()) + chunk(b"data", packed(samples), 2**32 - 1)


def w64(samples):
    def part(name, body):
        return name + bytes.fromhex("f3acd3118cd100c04f8edb8a") + struct.pack("<Q", len(body) + 24) + body

    body = part(b"wave", b"")[:16] + part(b"fmt ", form()) + part(b"data", packed(samples))
    return b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", len(body) + 24) + body


def sphere(samples):
    fields = f"channel_count -i 1\nsample_rate -i {RATE}\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
    return f"NIST_1A\n   1024\n{fields}sample_count -i {len(samples)}\nend_head\n".encode().ljust(1024) + packed(
        samples
    )


def aiff(samples, size=None):
    common = b"COMM" + struct.pack(">IHIH", 18, 1, len(samples), 16) + bytes.fromhex("400bfa00000000000000")
    sound = b"SSND" + struct.pack(">III", 8 + 2 * len(samples) if size is None else size, 0, 0) + packed(samples, ">h")
    return b"FORM" + struct.pack(">I", 4 + len(common + sound)) + b"AIFF" + common + sound


def write_clips(folder, make=lambda samples: wav(packed(samples))):
    generator = random.Random(1)
    for name in ("down", "up"):
        for index in range(6):
            samples = [round(sample) for sample in whistle(name, 1000, generator)]
            put(folder / name / f"{index}.wav", make(samples + [generator.randint(-50, 50) for _ in range(400)]))
    return folder


def heard(folder, **settings):
    return load(folder, copies=0, window=2400, **settings)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return heard(write_clips(tmp_path_factory.mktemp("plain")))


NOTES = chunk(b"LIST", b"INFOISFT\4\0\0\0rec\0")
SIZE = "the size in the header is wrong"
SOUNDS = {
    "size 0": (lambda x: wav(packed(x), 0, 0), SIZE),
    "size 0, and notes": (lambda x: wav(packed(x), 0, after=NOTES), SIZE),
    "size in samples": (lambda x: wav(packed(x), len(x), len(x) + 36), SIZE),
    "size of the file": (lambda x: wav(packed(x), 2 * len(x) + 44, 2 * len(x) + 80), SIZE),
    "size in bits": (lambda x: wav(packed(x), 16 * len(x)), SIZE),
    "RF64 of size 0": (lambda x: rf64(x, 0), SIZE),
    "AIFF of size 0": (lambda x: aiff(x, 0), SIZE),
    "tag": (lambda x: b"ID3\3\0\0\0\0\1\0" + bytes(128) + wav(packed(x)), "a tag before"),
    "low 24 bits": (lambda x: wav(packed([s << 8 for s in x], "<i"), width=4, bits=24), "24 bits are read"),
    "low 24 bits, no sign": (lambda x: wav(packed([s << 8 & 0xFFFFFF for s in x], "<i"), width=4, bits=24), "24 bits"),
    "high 24 bits": (lambda x: wav(packed([s << 16 for s in x], "<i"), width=4, bits=24), "24 bits are read"),
    "opposed": (lambda x: wav(packed([s * sign for s in x for sign in (1, -1)]), channels=2), "the channels cancel"),
    "stereo": (lambda x: wav(packed([s for s in x for _ in range(2)]), channels=2), None),
    "notes": (lambda x: wav(packed(x), after=NOTES), None),
    "padding": (lambda x: wav(packed(x)) + bytes(512), None),
    "closing tag": (lambda x: wav(packed(x)) + b"TAG" + b"title" * 25, None),
    "RF64": (rf64, None),
    "W64": (w64, None),
    "SPHERE": (sphere, None),
    "AIFF": (aiff, None),
}


@pytest.mark.parametrize("way", SOUNDS)
def test_however_it_was_recorded_it_is_the_same_sound(tmp_path, plain, way):
    make, words = SOUNDS[way]
    data = heard(write_clips(tmp_path, make))
    assert data.values == plain.values
    assert ("in 12 files, such as down/0.wav" in data.said) == bool(words)
    assert (words or "") in data.said


@pytest.mark.parametrize("make", [rf64, w64, sphere, aiff])
def test_a_cut_file_is_noticed(tmp_path, make):
    path = write_clips(tmp_path, make) / "up/3.wav"
    path.write_bytes(path.read_bytes()[:-500])
    assert "3.wav: truncated: the header promises 2,80" in refusal(tmp_path)


@pytest.mark.parametrize("rate", [8000, 4000])
def test_an_offset_reaches_no_band_of_a_short_clip(tmp_path, rate):
    plain = heard(write_clips(tmp_path), rate=rate)
    data = heard(write_clips(tmp_path, lambda x: wav(packed([sample + 2048 for sample in x]))), rate=rate)
    differences = [found - wanted for found, wanted in zip(data.values, plain.values, strict=True)]
    assert max(differences) <= 12
    assert sum(map(abs, differences)) < 0.2 * len(differences)


def test_silent_files_are_left_out_or_refused_unless_they_are_meant(tmp_path):
    silent = wav(packed([7] * 1400))
    for index in range(6):
        put(write_clips(tmp_path) / f"silence/{index}.wav", silent)
    assert "silent" not in heard(tmp_path, split="random").said
    put(tmp_path / "up/2.wav", silent)
    data = heard(tmp_path, split="random")
    assert (len(data.labels), "1 sounds are silent and are left out" in data.said) == (17, True)
    assert "12 of the 18 sounds are silent" in refusal(write_clips(tmp_path, lambda _: silent))


def test_info_labels_labels_pictures_too(tmp_path):
    files = sorted(write_pictures(tmp_path, ["all"], each=20).glob("all/*"))
    entries = [
        {
            "path": f"all/{path.name}",
            "category": "testing" if i < 4 else "training",
            "label": {"type": "label", "label": "ab"[i % 2]},
        }
        for i, path in enumerate(files)
    ]
    put(tmp_path / "info.labels", json.dumps({"version": 1, "files": entries}))
    data = load(tmp_path)
    assert {data.origins[row]: data.names[data.labels[row]] for row in data.splits[2]} == {
        entry["path"]: entry["label"]["label"] for entry in entries[:4]
    }


def test_a_sounds_name_may_have_its_label_before_a_hash(tmp_path, plain):
    for path in list(write_clips(tmp_path).glob("*/*")):
        path.rename(tmp_path / f"{path.parent.name}.{path.stem}a7f.wav")
    assert heard(tmp_path).fingerprint == plain.fingerprint


def bmp(levels):
    pixels = b"".join(bytes([level] * 3 + [0]) for row in range(3, -1, -1) for level in levels[4 * row :][:4])
    return b"BM" + struct.pack("<IIIIiiHHIIiiII", 54 + 64, 0, 54, 40, 4, 4, 1, 32, 0, 64, 2835, 2835, 0, 0) + pixels


def tiff(samples, kind, photometric=1):
    """Of 4 x 4 pixels."""
    body, count = packed(samples, kind), len(samples) // 16
    tags = {256: 4, 257: 4, 258: 8 * struct.calcsize(kind), 259: 1, 262: photometric, 273: 8, 277: count, 278: 4}
    tags |= {279: len(body), 339: 3 if kind[1] in "fd" else 1 + kind[1].islower()}
    entries = b"".join(struct.pack(f"{kind[0]}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    head = (b"II*\0" if kind[0] == "<" else b"MM\0*") + struct.pack(f"{kind[0]}I", 8 + len(body))
    return head + body + struct.pack(f"{kind[0]}H", len(tags)) + entries + bytes(4)


def levels_of(index):
    """The first picture is nearly black, which says nothing of its range."""
    return [0, 1] * 8 if not index else [0, 255, *random.Random(index).choices(range(256), k=14)]


PICTURES = {
    "a.bmp": bmp,
    "unit.tif": lambda levels: tiff([level / 255 for level in levels], "<f"),
    "floats.tif": lambda levels: tiff(levels, ">d"),
    "kelvin.tif": lambda levels: tiff([290 + level / 10 for level in levels], "<f"),
    "bytes.tif": lambda levels: tiff(levels, "<i"),
    "words.tif": lambda levels: tiff([257 * level for level in levels], "<i"),
    "full.tif": lambda levels: tiff([0x01010101 * level for level in levels], "<I"),
    "signed.tif": lambda levels: tiff([8 * level - 1000 for level in levels], "<h"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_whatever_its_samples_are_it_is_the_same_picture(tmp_path, name):
    for index in range(12):
        put(tmp_path / "ab"[index // 6] / f"{index:02}{name}", PICTURES[name](levels_of(index)))
    assert list(load(tmp_path, split="random").values) == [level for index in range(12) for level in levels_of(index)]


def test_cielab_becomes_rgb(tmp_path):
    colours = {
        (138, 81, 70): (255, 0, 0),
        (224, 256 - 79, 81): (0, 255, 0),
        (255, 0, 0): (255, 255, 255),
        (137, 0, 0): (128,) * 3,
    }
    for index in range(12):
        put(
            tmp_path / "ab"[index // 6] / f"{index}.tif",
            tiff([part for colour in colours for part in colour] * 4, "<B", 8),
        )
    assert list(load(tmp_path, split="random").values[:12]) == pytest.approx(
        [part for colour in colours.values() for part in colour], abs=10
    )


def test_an_animated_webp_gives_its_first_frame(tmp_path):
    still = ROOT / "tests/cases/other-formats/data"
    for path in still.glob("*/*.webp"):
        content = path.read_bytes()
        put(tmp_path / "still" / path.parent.name / path.name, content)
    plain = load(tmp_path / "still", split="random")
    size = b"".join((side - 1).to_bytes(3, "little") for side in (plain.shape[1], plain.shape[0]))
    paths = sorted((tmp_path / "still").glob("*/*"))
    for path in paths:
        frames = [chunk(b"ANMF", bytes(6) + size + b"\x64\0\0\2" + each.read_bytes()[12:]) for each in (path, paths[0])]
        body = b"WEBP" + chunk(b"VP8X", b"\2\0\0\0" + size) + chunk(b"ANIM", bytes(6)) + b"".join(frames)
        put(tmp_path / "moving" / path.parent.name / path.name, chunk(b"RIFF", body))
    assert load(tmp_path / "moving", split="random", channels=plain.shape[2]).values == plain.values
