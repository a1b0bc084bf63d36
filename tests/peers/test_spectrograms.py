"""The front end of sound against one that is written from the definitions in docs/sound.md."""

import ctypes
import ctypes.util

import numpy as np
import pytest
from datasets import load, refusal

WAV, AIFF, FLAC, OGG, MPEG = 0x10000, 0x20000, 0x170000, 0x200000, 0x230000
PCM_16, PCM_24, PCM_32, PCM_U8, FLOAT, VORBIS, LAYER_III = 2, 3, 4, 5, 6, 0x60, 0x82


class Info(ctypes.Structure):
    _fields_ = (
        ("frames", ctypes.c_int64),
        *((name, ctypes.c_int) for name in ("rate", "channels", "kind", "_a", "_b")),
    )


def write(path, samples, rate, kind):
    """Through libsndfile. The samples have a column for each channel. Whole numbers are not scaled."""
    library, writing, set_normalizing = ctypes.CDLL(ctypes.util.find_library("sndfile")), 0x20, 0x1012
    library.sf_open.restype = ctypes.c_void_p
    path.parent.mkdir(exist_ok=True)
    info = Info(rate=rate, channels=samples.shape[1], kind=kind)
    file = ctypes.c_void_p(library.sf_open(bytes(path), writing, ctypes.byref(info)))
    assert file
    library.sf_command(file, set_normalizing, None, samples.dtype.kind == "f")
    values = np.ascontiguousarray(samples, np.float64)
    library.sf_writef_double(file, ctypes.c_void_p(values.ctypes.data), ctypes.c_int64(len(values)))
    library.sf_close(file)


def spectrogram(samples, rate, window, frame, step, bands, **_):
    end = samples[-256:]
    offset = round(end.mean()) if abs(end.mean()) >= max(32, end.std() / 4) else 0
    padded = np.pad(samples.astype(float), (0, window - len(samples)), constant_values=offset)
    frames = np.lib.stride_tricks.sliding_window_view(padded, frame)[::step]
    power = np.abs(np.fft.rfft(frames * np.sin(np.pi * np.arange(frame) / frame) ** 2)) ** 2 / frame
    mels = np.log(1 + np.fft.rfftfreq(frame, 1 / rate) / 700)
    points = np.linspace(mels[1], mels[-1], bands + 2)
    triangles = np.array([np.interp(mels, points[band : band + 3], [0, 1, 0]) for band in range(bands)])
    return np.minimum(20 * np.log10(1 + power @ triangles.T), 255)


def levels(data):
    return np.frombuffer(data.values, np.uint8).reshape(-1, *data.shape[1:]).astype(float)


@pytest.mark.parametrize(
    ("rate", "settings"), [(8000, {}), (16000, {"window": "1s"}), (44100, {"rate": 44100, "bands": 64, "step": 700})]
)
def test_levels_are_those_of_the_definition(tmp_path, rate, settings):
    generator = np.random.default_rng(1)
    sounds = []
    for index in range(12):
        time = np.arange(generator.integers(rate // 4, rate // 2)) / rate
        tone = np.sin(2 * np.pi * (100 + 3000 * time) * time) * np.hanning(len(time))
        sounds.append(np.round(30000 / 2**index * (tone + generator.normal(0, 0.01, len(time))) + 500).astype(int))
        write(tmp_path / f"{index // 6}/{index:02}.wav", sounds[-1][:, None], rate, WAV | PCM_16)
    data = load(tmp_path, copies=0, **settings)
    for ours, samples in zip(levels(data), sounds, strict=True):
        errors = np.abs(ours - spectrogram(samples, **data.front_end["sound"]))
        assert errors.max() < 1  # integers may round a level the other way,
        assert (errors > 0.55).mean() < 0.02  # but seldom


def chord(rate, channels=1):
    """The channels differ, and their mean is the same."""
    time = np.arange(rate // 2) / rate
    mono = sum(0.2 * np.sin(2 * np.pi * hertz * time) for hertz in (300, 1100, 2500)) * np.hanning(len(time))
    sides = np.arange(channels) - (channels - 1) / 2
    return mono[:, None] + 0.1 * np.sin(2 * np.pi * 700 * time)[:, None] * sides


FORMS = {
    "8-bit.wav": (chord(8000), 8000, WAV | PCM_U8),
    "24-bit.WAV": (chord(44100, 2), 44100, WAV | PCM_24),
    "32-bit.wav": (chord(96000, 6), 96000, WAV | PCM_32),
    "floats.wav": (chord(22050), 22050, WAV | FLOAT),
    "large-floats.wav": (chord(8000) * 32768, 8000, WAV | FLOAT),
    "a.aiff": (chord(11025), 11025, AIFF | PCM_16),
    "a.flac": (chord(48000, 2), 48000, FLAC | PCM_24),
    "a.ogg": (chord(16000), 16000, OGG | VORBIS),
    "a.mp3": (chord(16000), 16000, MPEG | LAYER_III),
}


def test_one_sound_in_any_rate_depth_and_channel_count(tmp_path):
    for label in "ab":
        for name, form in FORMS.items():
            write(tmp_path / label / name, *form)
    data = load(tmp_path, copies=0, window=4000)
    expected = spectrogram(chord(8000)[:, 0] * 32768, **data.front_end["sound"])
    assert len(data.labels) == 2 * len(FORMS)
    loud = expected > expected.max() - 60
    for name, ours in zip(sorted(FORMS), levels(data), strict=False):
        lossy = name in ("a.ogg", "a.mp3", "8-bit.wav")
        assert np.abs(ours - expected)[loud].mean() < (1.5 if lossy else 0.3), name
        assert ours[~loud].max() < expected.max() - 50, name


@pytest.mark.parametrize("name", ["24-bit.WAV", "a.aiff", "a.flac", "a.ogg", "floats.wav"])
def test_a_damaged_sound_is_refused(tmp_path, name):
    samples, rate, kind = FORMS[name]
    for path in ("a/1", "a/2", "b/1", "b/2"):
        write(tmp_path / f"{path}{name}", samples, rate, kind)
    path = tmp_path / f"b/2{name}"
    if name == "floats.wav":
        write(path, np.where(samples > 0.3, np.nan, samples), rate, kind)
    else:
        path.write_bytes(path.read_bytes()[:-300])
    assert f"broken, such as {path}: " in refusal(tmp_path)
