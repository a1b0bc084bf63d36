"""A trained model of any task. Pickles name this module and its class."""

import html
import json
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import Data, Examples, is_frame, is_list_of_paths
from ._library import PathLike, Pointer, call, call_for_json, ffi, free, lib, to_c
from ._listener import Listener, warn
from .errors import InputError, NasError

PICKLE_FORMAT = 1
WINNER = "model.safetensors"


class Model:
    """What `search` and `load` give. It is whole in memory, so it outlasts its folder, and can be pickled.

    A model that was loaded from its file alone knows nothing of a run, and has no scores or trials.

    Attributes:
        task: Such as "classification", "regression", "values", "objects", "events" or "anomaly".
        output_names: The classes, or the names of the values.
        columns: Those of the table or the logs that it was trained on, or None.
    """

    task: str
    output_names: list[str]
    columns: list[str] | None

    def __init__(self, path: PathLike) -> None:
        self._listener = Listener()
        self._adopt(call(lib.nas_model_open, to_c(path), self._listener.pointer))
        self._state: dict[str, Any] = {
            "format": PICKLE_FORMAT,
            "name": WINNER,
            "result": {},
            "trials": [],
            "report": "",
        }
        is_folder = Path(path).is_dir()
        self._state["files"] = {WINNER: (Path(path, WINNER) if is_folder else Path(path)).read_bytes()}
        try:
            if is_folder:
                self._read_run(Path(path))
        except (NasError, OSError, ValueError) as error:
            warn(f"{path}: the model is sound, but not all of its run can be read: {error}")

    def _adopt(self, handle: Pointer) -> None:
        self._handle, self._lock = ffi.gc(handle, lib.nas_model_close), threading.RLock()
        facts = call_for_json(lib.nas_model_describe, self._handle)
        self.task, self.output_names, self.columns = facts["task"], facts["outputs"] or [], facts["columns"]
        self._gives, self._width = facts["gives"], lib.nas_model_outputs(self._handle)
        self._classes = np.array(self.output_names or range(self._width))

    def _read_run(self, folder: Path) -> None:
        """Only a search's folder has all of these."""
        if (folder / "result.json").exists():
            self._state["result"] = json.loads((folder / "result.json").read_bytes())
        if (folder / "report.html").exists():
            self._state["report"] = (folder / "report.html").read_text(encoding="utf-8", errors="replace")
        listed = {entry["model"] for entry in self.models}
        for file in folder.glob("finalists/*"):
            if (name := f"finalists/{file.name}") in listed:
                self._state["files"][name] = file.read_bytes()
        if (folder / "journal.jsonl").exists():
            self._state["trials"] = call_for_json(lib.nas_report, to_c(folder))["trials"]

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > PICKLE_FORMAT:
            raise InputError("the pickled model is from a later release")
        self._state, self._listener = state, Listener()
        content = state["files"][state["name"]]
        self._adopt(call(lib.nas_model_read, content, len(content), self._listener.pointer))

    @property
    def result(self) -> dict[str, Any]:
        """All of the run's result.json."""
        return dict(self._state["result"])

    @property
    def scores(self) -> dict[str, float]:
        """Its validation and test scores, such as "test_accuracy" or "test_rmse"."""
        name = self._state["name"]
        fields = self.result if name == WINNER else next(entry for entry in self.models if entry["model"] == name)
        return {
            key: value
            for key, value in fields.items()
            if key.startswith(("validation_", "test_", "unleaked_", "threshold")) and isinstance(value, int | float)
        }

    @property
    def warnings(self) -> list[dict[str, str]]:
        """The run's warnings, each with a "kind" and a "text". Read them before you trust a score."""
        return list(self.result.get("warnings", []))

    @property
    def trials(self) -> list[dict[str, Any]]:
        """The networks that the run tried, as `nas-report --json` lists them."""
        return list(self._state["trials"])

    @property
    def models(self) -> list[dict[str, Any]]:
        """The scores and sizes of the run's finished models, from cheap to dear. `choose` gives one of them."""
        return list(self.result.get("models", []))

    def choose(self, index: int) -> "Model":
        """The model that `models[index]` describes."""
        name = self.models[index]["model"]
        if name not in self._state["files"]:
            raise InputError(f"{name} was missing from the run's folder")
        model = Model.__new__(Model)
        model.__setstate__({**self._state, "name": name})
        return model

    def _call(self, caller: Any, function: Any, *arguments: Any) -> tuple[Any, list[str]]:
        with self._lock:
            return self._listener.attend(caller, function, self._handle, *arguments)

    def _data(self, examples: Examples | Data, y: ArrayLike | None = None) -> Data:
        """Arrays are tables to a model of tables, and data frames are arrays to a model of arrays."""
        if isinstance(examples, Data):
            return examples
        if self.columns is None and is_frame(examples):
            examples = np.asarray(examples)
        data = Data(examples, None if self.columns is None else [])
        if y is not None:
            data.set_labels(y)
        return data

    def outputs(self, data: Examples | Data) -> NDArray[np.float64]:
        """A row for each input of paths, an array or a data frame: a number for each of `output_names`."""
        if is_list_of_paths(data):
            return np.concatenate([self.outputs(path) for path in data])
        examples, rows = self._data(data), ffi.new("size_t *")
        numbers = ffi.gc(self._call(call, lib.nas_predict_all, examples.pointer, rows)[0], free)
        outputs = np.empty((rows[0], self._width))
        ffi.memmove(outputs, numbers, outputs.nbytes)
        return outputs

    def predict(self, data: Examples) -> NDArray[Any]:
        """The name of each input's class, or its value. For any other task, the `answers`."""
        if self._gives == "probabilities":
            return self._classes[self.outputs(data).argmax(1)]
        if self._gives == "values":
            return self.outputs(data)[:, 0] if self._width == 1 else self.outputs(data)
        return np.array(self.answers(data))

    def predict_proba(self, data: Examples) -> NDArray[np.float64]:
        """The `outputs` of a model that gives probabilities."""
        if self._gives != "probabilities":
            raise InputError(f"a model for {self.task} gives {self._gives}, not probabilities")
        return self.outputs(data)

    def answers(self, data: Examples) -> list[dict[str, Any]]:
        """The lines of `nas-predict --json`, which also tell the file and the place of each input."""
        if is_list_of_paths(data):
            return [answer for path in data for answer in self.answers(path)]
        examples = self._data(data)
        return list(self._call(call_for_json, lib.nas_answers, examples.pointer)[0])

    def evaluate(self, data: Examples, y: ArrayLike | None = None, *, int8: bool = False) -> dict[str, Any]:
        """The scores on all these examples, as `nas-eval --json` has them. `y` is for data that holds no labels."""
        examples, options = self._data(data, y), ffi.new("nas_evaluate_options *", {"int8": int8, "all": True})
        result = self._call(call_for_json, lib.nas_evaluate, examples.pointer, options)[0]
        return {key: value for key, value in result.items() if key not in {"mistakes", "warnings"}}

    def export(
        self,
        *,
        onnx: PathLike | None = None,
        c: PathLike | None = None,
        tflite: PathLike | None = None,
        prefix: str | None = None,
        data: Examples | None = None,
        y: ArrayLike | None = None,
    ) -> list[str]:
        """Writes the model as nas-export does, and returns the lines that that prints.

        Args:
            onnx: A file for the model in floats.
            c: A folder for the int8 model in C.
            tflite: A file for the int8 model.
            prefix: The start of the names in C.
            data: Labelled examples to calibrate int8 on, and to see what it costs.
            y: Their labels, if they hold none.
        """
        examples = None if data is None else self._data(data, y)
        fields = {"onnx": to_c(onnx), "c": to_c(c), "tflite": to_c(tflite), "prefix": to_c(prefix)}
        options = ffi.new("nas_export_options *", {**fields, "data": examples.pointer if examples else ffi.NULL})
        return self._call(call, lib.nas_export, options)[1]

    def save(self, path: PathLike) -> None:
        """Writes the .safetensors file, which `load`, the commands and the C library open."""
        Path(path).write_bytes(self._state["files"][self._state["name"]])

    def __repr__(self) -> str:
        return f"<Model for {self.task}{''.join(f', {key} {value:.4g}' for key, value in self.scores.items())}>"

    def _repr_html_(self) -> str | None:
        """The run's report, in a frame that keeps its styles and scripts from the notebook."""
        if not self._state["report"]:
            return None
        page = html.escape(self._state["report"])
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:42em;border:0" srcdoc="{page}"></iframe>'


def load(path: PathLike) -> Model:
    """Opens a run's folder, or a .safetensors file."""
    return Model(path)
