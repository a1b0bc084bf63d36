"""The rows of wide.py. Each gives our job and the peer's, for an input of a size."""

import json
import os
import shutil
import sys
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import optuna
import pandas as pd
import tlbo_nas
import torch
from common import BUILD, ROOT, Word, command, run, settings
from numpy.lib.stride_tricks import sliding_window_view
from optuna.storages.journal import JournalFileBackend, JournalStorage
from PIL import Image
from speed import torch_rate
from step_timing import bench_words
from wide_inputs import COLUMNS, HOP, RATE, WINDOW, Inputs

Job = list[Word] | Callable[[], object]
CORES = len(os.sched_getaffinity(0))
# Workers that answer at once.
IDLE = {"oracle.command": [str(BUILD / "bench/bench_sleeper"), "0"], "oracle.backend": "cpu"}
TFLITE = """
import sys, time, numpy, tensorflow
start = time.monotonic()
interpreter = tensorflow.lite.Interpreter(sys.argv[1], num_threads=int(sys.argv[3]))
given, taken = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
interpreter.allocate_tensors()
for picture in (numpy.load(sys.argv[2]) ^ 128).view(numpy.int8):
    interpreter.set_tensor(given, picture[None])
    interpreter.invoke()
    interpreter.get_tensor(taken)
print(time.monotonic() - start)
"""


@dataclass
class Row:
    work: str
    interface: str
    count: int
    peer: str
    make: Callable[[Inputs, int], list[Job]]


ROWS: list[Row] = []


def row(work: str, interface: str, count: int, peer: str = "") -> Callable[[Callable[[Inputs, int], list[Job]]], None]:
    return lambda make: ROWS.append(Row(work, interface, count, peer, make))


def session_of(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    return onnxruntime.InferenceSession(path, options)


def runtime(inputs: Inputs, model: Path, batch: int) -> Callable[[Any], Any]:
    session = session_of(inputs.exported(model, "onnx"))
    return lambda x: np.concatenate(
        [session.run(None, {"input": np.asarray(x[i : i + batch], np.float32)})[0] for i in range(0, len(x), batch)]
    )


def read_all(folder: Path, read: Callable[[Path], Any]) -> Any:
    with ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(read, folder.glob("*/*"))))


def read_photo(path: Path) -> Any:
    with Image.open(path) as photo:
        photo.draft("RGB", (32, 32))
        return np.asarray(photo.resize((32, 32), Image.Resampling.BILINEAR))[None]


def read_wave(path: Path) -> Any:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)[None]


def read_log(path: Path) -> Any:
    rows = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)
    return sliding_window_view(rows, WINDOW, 0)[::HOP].transpose(0, 2, 1)[:, None]


def read_rows(path: Path) -> Any:
    return pd.read_csv(path).to_numpy()[:, :COLUMNS]


def print_answers(outputs: Any) -> None:
    answers = zip(outputs.argmax(1).tolist(), outputs.max(1).tolist(), strict=True)
    Path(os.devnull).write_text("".join(f"{i} {answer} {score:.3f}\n" for i, (answer, score) in enumerate(answers)))


def predicting(inputs: Inputs, model: Path, data: Path, read: Callable[[], Any], batch: int) -> list[Job]:
    answer = runtime(inputs, model, batch)
    return [[command("nas-predict"), model, data], lambda: print_answers(answer(read()))]


@row("Predict {:,} pictures in an array", "`nas-predict`", 500, "ONNX Runtime")
def pictures(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.arrays(count) / "x.npy"
    return predicting(inputs, inputs.picture_model(), data, lambda: np.load(data), 8)


@row("The same", "Python, C", 500, "ONNX Runtime")
def pictures_in_memory(inputs: Inputs, count: int) -> list[Job]:
    model, x = tlbo_nas.load(inputs.picture_model()), np.load(inputs.arrays(count) / "x.npy")
    answer = runtime(inputs, inputs.picture_model(), 8)
    return [lambda: model.outputs(x), lambda: answer(x)]


@row("Predict {:,} pictures, one in a call", "Python, C", 100, "ONNX Runtime")
def single_pictures(inputs: Inputs, count: int) -> list[Job]:
    model, x = tlbo_nas.load(inputs.picture_model()), np.load(inputs.arrays(count) / "x.npy")
    answer = runtime(inputs, inputs.picture_model(), 1)
    return [lambda: [model.outputs(x[i : i + 1]) for i in range(count)], lambda: answer(x)]


@row("Score {:,} pictures in int8", "`nas-eval`", 500, "TFLite")
def int8(inputs: Inputs, count: int) -> list[Job]:
    model, data = inputs.picture_model(), inputs.arrays(count)
    peer: list[Word] = [f"{sys.prefix}-tensorflow/bin/python", "-c", TFLITE, inputs.exported(model, "tflite")]
    return [
        [command("nas-eval"), model, "--data", data, "--int8"],
        lambda: float(run([*peer, data / "x.npy", CORES])),
    ]


@row("Predict {:,} photos", "`nas-predict`", 200, "Pillow, ONNX Runtime")
def photos(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.photos(count)
    return predicting(inputs, inputs.picture_model(), data, lambda: read_all(data, read_photo), 8)


def read_scenes(folder: Path) -> Any:
    with ThreadPoolExecutor(CORES) as pool:
        return np.stack(list(pool.map(lambda path: np.asarray(Image.open(path)), folder.glob("*.png"))))


@row("Find objects in {:,} PNG files", "`nas-predict`", 200, "Pillow, ONNX Runtime")
def objects(inputs: Inputs, count: int) -> list[Job]:
    data, model = inputs.scenes(count), inputs.object_model()
    answer = runtime(inputs, model, 8)
    return [[command("nas-predict"), model, data], lambda: np.argwhere(answer(read_scenes(data))).tolist()]


@row("Predict {:,} clips of a second", "`nas-predict`", 200, "ONNX Runtime")
def clips(inputs: Inputs, count: int) -> list[Job]:
    data, model = inputs.clips(count), inputs.sound_model()
    window = session_of(inputs.exported(model, "onnx")).get_inputs()[0].shape[1]
    return predicting(inputs, model, data, lambda: read_all(data, read_wave)[:, :window], 16)


@row("Listen to {:,} seconds for events", "`nas-predict`", 120, "ONNX Runtime")
def events(inputs: Inputs, count: int) -> list[Job]:
    data, model = inputs.recording(count), inputs.event_model()
    metadata = session_of(inputs.exported(model, "onnx")).get_modelmeta().custom_metadata_map
    sound = json.loads(metadata["preprocessing"])["sound"]
    return predicting(
        inputs, model, data, lambda: sliding_window_view(read_wave(data)[0], sound["window"])[:: sound["hop"]], 16
    )


@row("Predict {:,} logs of 2,000 rows", "`nas-predict`", 40, "numpy, ONNX Runtime")
def logs(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.logs(count)
    return predicting(inputs, inputs.log_model(), data, lambda: read_all(data, read_log), 64)


@row("Predict a table of {:,} rows", "`nas-predict`", 30_000, "pandas, ONNX Runtime")
def table(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.table(count)
    return predicting(inputs, inputs.table_model(), data, lambda: read_rows(data), 512)


@row("The same, as a data frame", "Python, C", 30_000, "ONNX Runtime")
def frame(inputs: Inputs, count: int) -> list[Job]:
    model, rows = tlbo_nas.load(inputs.table_model()), pd.read_csv(inputs.table(count)).drop(columns="label")
    answer = runtime(inputs, inputs.table_model(), 512)
    return [lambda: model.outputs(rows), lambda: answer(rows.to_numpy())]


@row("Predict {:,} rows, one in a call", "Python, C", 1000, "ONNX Runtime")
def single_rows(inputs: Inputs, count: int) -> list[Job]:
    model, x = tlbo_nas.load(inputs.table_model()), read_rows(inputs.table(count))
    answer = runtime(inputs, inputs.table_model(), 1)
    return [lambda: [model.outputs(x[i : i + 1]) for i in range(count)], lambda: answer(x)]


@row("Find anomalies in {:,} rows", "`nas-predict`", 30_000, "pandas, ONNX Runtime")
def anomalies(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.table(count)
    return predicting(inputs, inputs.anomaly_model(), data, lambda: read_rows(data), 512)


def loading(data: Path, values: dict[str, Any], read: Callable[[], Any]) -> list[Job]:
    """The peer only finds exact copies and standardizes, which is less than a run does."""

    def peer() -> None:
        x = read()
        x = x.reshape(len(x), -1)
        x = x[list({example.tobytes(): i for i, example in enumerate(x)}.values())]
        x.mean(0), x.std(0)

    return [[command("nas-run"), "--data", data, "--dry-run", *settings(IDLE | values)], peer]


@row("Load and split {:,} rows", "`nas-run`", 30_000, "pandas")
def load_table(inputs: Inputs, count: int) -> list[Job]:
    return loading(inputs.table(count), {}, lambda: read_rows(inputs.table(count)))


@row("Load and split {:,} photos", "`nas-run`", 200, "Pillow")
def load_photos(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.photos(count)
    return loading(data, {"data.size": [32, 32]}, lambda: read_all(data, read_photo))


@row("Load and split {:,} PNG files with boxes", "`nas-run`", 200, "Pillow")
def load_scenes(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.scenes(count)

    def read() -> Any:
        for path in data.glob("*.txt"):
            np.array(path.read_text().split(), float)
        return read_scenes(data)

    return loading(data, {"data.size": [96, 96]}, read)


@row("Load and split {:,} clips", "`nas-run`", 200, "PyTorch's spectrogram")
def load_clips(inputs: Inputs, count: int) -> list[Job]:
    def spectrograms() -> Any:
        samples = torch.from_numpy(read_all(inputs.clips(count), read_wave)).float()
        frames = torch.stft(samples, 512, RATE // 50, window=torch.hann_window(512), return_complex=True)
        return (torch.rand(32, 257) @ (frames.real**2 + frames.imag**2)).log1p().numpy()

    return loading(inputs.clips(count), {"data.copies": 0}, spectrograms)


@row("Load and split {:,} logs", "`nas-run`", 40, "numpy")
def load_logs(inputs: Inputs, count: int) -> list[Job]:
    data = inputs.logs(count)
    return loading(data, {"data.window": WINDOW, "data.hop": HOP}, lambda: read_all(data, read_log))


def training(name: str, batch: int, values: dict[str, Any]) -> list[Job]:
    """The seconds of a hundred steps on one core. PyTorch does not augment."""
    path = ROOT / f"networks/{name}.json"
    words: list[Word] = [*bench_words(BUILD, path, "cpu", "fp32", batch), "--threads", 1, *settings(values)]

    def peer() -> float:
        try:
            return 100 * batch / torch_rate(path, batch, "fp32")
        finally:
            torch.set_num_threads(CORES)

    return [lambda: 100 * batch / float(json.loads(run(words))["images_per_second"]), peer]


@row("100 steps of {} pictures, fully augmented", "`nas-train`", 16, "PyTorch, not augmented")
def train_pictures(_: Inputs, count: int) -> list[Job]:
    strengths = {"crop": 0.2, "turn": 15, "colour": 0.2, "cutout": 0.2, "mix": 0.4}
    return training("inverted", count, {f"training.{key}": value for key, value in strengths.items()})


@row("100 steps of {} series, fully augmented", "`nas-train`", 16, "PyTorch, not augmented")
def train_series(_: Inputs, count: int) -> list[Job]:
    strengths = {"warp": 0.03, "crop": 0.1, "gain": 0.2, "noise": 0.1, "mix": 0.4}
    return training("series", count, {f"training.{key}": value for key, value in strengths.items()})


def dense_onnx(inputs: Inputs, weights: int) -> Path:
    def make(path: Path, draw: np.random.Generator) -> None:
        helper, width = onnx.helper, weights // 1000
        tensors = [
            onnx.numpy_helper.from_array(draw.normal(0, 0.03, shape).astype(np.float32), name)
            for name, shape in (("a", (990, width)), ("b", (width, 10)))
        ]
        steps = (("MatMul", ["x", "a"], ["p"]), ("Relu", ["p"], ["h"]), ("MatMul", ["h", "b"], ["y"]))
        x, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [1, k]) for n, k in (("x", 990), ("y", 10)))
        graph = helper.make_graph([helper.make_node(*step) for step in steps], "dense", [x], [y], tensors)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)

    return inputs.made(f"dense-{weights}.onnx", make)


def afresh(folder: Path, words: list[Word]) -> list[Word]:
    return ["sh", "-c", 'rm -rf "$0" && exec "$@" --out "$0"', folder, *words]


@row("Import {:,} weights from ONNX", "`nas-import`", 300_000, "ONNX Runtime's load")
def importing(inputs: Inputs, count: int) -> list[Job]:
    path = dense_onnx(inputs, count)
    return [afresh(inputs.folder / "imported", [command("nas-import"), path]), lambda: session_of(path)]


@row("Export {:,} weights as C, TFLite and ONNX", "`nas-export`", 300_000)
def exporting(inputs: Inputs, count: int) -> list[Job]:
    sample = inputs.made("sample.npy", lambda path, draw: np.save(path, draw.normal(size=(64, 990)).astype(np.float32)))
    words: list[Word] = [command("nas-import"), dense_onnx(inputs, count), "--data", sample]
    model = inputs.made(f"dense-{count}", lambda path, _: run([*words, "--out", path]))
    forms = [word for form in ("c", "tflite", "onnx") for word in (f"--{form}", inputs.folder / f"exported.{form}")]
    return [[command("nas-export"), model, *forms]]


def study(inputs: Inputs, count: int) -> Job:
    """It keeps its trials in a file too."""

    def peer() -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        (inputs.folder / "study").unlink(missing_ok=True)
        storage = JournalStorage(JournalFileBackend(f"{inputs.folder}/study"))
        made = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(1))
        made.optimize(lambda trial: sum(trial.suggest_float(str(i), 0, 6) for i in range(7)), count)

    return peer


def start_genes(count: int) -> list[list[float]]:
    lines = run([command("nas-decode"), "--config", "paper", "--start", count]).splitlines()
    return [[float(word) for word in line.split()] for line in lines]


@row("Answer {:,} candidates, with idle workers", "`nas-oracle --stdio`", 100, "Optuna")
def stream(inputs: Inputs, count: int) -> list[Job]:
    requests = "".join(json.dumps({"id": i, "genes": genes}) + "\n" for i, genes in enumerate(start_genes(count)))
    words: list[Word] = [command("nas-oracle"), "--stdio", "--config", "paper", *settings(IDLE)]
    return [lambda: run(afresh(inputs.folder / "oracle", words), stdin=requests), study(inputs, count)]


@row("The same", "Python, C", 100, "Optuna")
def oracle(inputs: Inputs, count: int) -> list[Job]:
    candidates, data = start_genes(count), inputs.arrays(200)

    def ours() -> None:
        shutil.rmtree(inputs.folder / "oracle", ignore_errors=True)
        with tlbo_nas.Oracle(data, inputs.folder / "oracle", config="paper", settings=IDLE) as opened:
            for genes in candidates:
                opened.submit(genes)
            while opened.wait():
                pass

    return [ours, study(inputs, count)]


@row("The report of {:,} trials", "`nas-report`", 1000)
def report(inputs: Inputs, count: int) -> list[Job]:
    words: list[Word] = ["--config", "paper", "--trials", count, *settings(IDLE | {"search.cycles": None})]
    folder = inputs.made(f"run-{count}", lambda path, _: run([command("nas-run"), *words, "--out", path]))
    return [[command("nas-report"), folder, "--html", inputs.folder / "report.html"]]
