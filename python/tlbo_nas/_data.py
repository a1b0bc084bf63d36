"""Describes paths, arrays and data frames as a nas_data. What they mean is for the library to say."""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import PathLike, Pointer, ffi, lib, list_to_c, to_c
from .errors import InputError

Examples: TypeAlias = PathLike | Sequence[PathLike] | ArrayLike
"""A path, an array or a pandas data frame; to predict, also a list of paths."""

MOST_AXES = 4
TYPES = {
    np.dtype(np.float32): lib.NAS_FLOAT,
    np.dtype(np.float64): lib.NAS_DOUBLE,
    np.dtype(np.uint8): lib.NAS_BYTE,
    np.dtype(np.int8): lib.NAS_INT8,
    np.dtype(np.int16): lib.NAS_INT16,
    np.dtype(np.int32): lib.NAS_INT32,
    np.dtype(np.int64): lib.NAS_INT64,
}
NARROWEST_FIRST = (np.uint8, np.int8, np.int16, np.int32, np.int64, np.float32)
GAPS = ("None", "nan", "NaT", "<NA>")


def is_frame(examples: object) -> bool:
    return hasattr(type(examples), "iloc") and hasattr(type(examples), "columns")


def is_path(examples: object) -> bool:
    return isinstance(examples, str | os.PathLike)


def is_list_of_paths(examples: object) -> TypeGuard[Sequence[PathLike]]:
    return isinstance(examples, list | tuple) and len(examples) > 0 and all(map(is_path, examples))


def has_several(y: object) -> bool:
    """Whether each example has several labels."""
    shape = getattr(y, "shape", None) or np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def _free_name(name: object, usual: str, taken: set[str]) -> str:
    """As a column is called, but unlike those that are taken, which it then joins."""
    free = name.strip() if isinstance(name, str) and name[:1].isalpha() else usual
    while free.lower() in taken:
        free += "_"
    taken.add(free.lower())
    return free


def _as_array(examples: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(examples):
        raise InputError("examples: the array has masked entries; gaps go in a data frame")
    try:
        return np.asarray(examples)
    except ValueError as error:
        raise InputError(
            f"examples: expected a path, a data frame or one array, with the labels as y: {error}"
        ) from None


def _as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """In C's order, and in a type that the library has."""
    if array.dtype in TYPES:
        return np.ascontiguousarray(array)
    if array.dtype.kind not in "biufO":
        raise InputError(f"examples: an array of {array.dtype} holds no real numbers; texts go in a data frame")
    try:
        return np.ascontiguousarray(
            array, next((t for t in NARROWEST_FIRST if np.can_cast(array.dtype, t)), np.float64)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"examples: {error}; texts go in a data frame") from None


def _as_texts(array: NDArray[Any]) -> list[str]:
    """As a file would have them, with an empty one for a gap."""
    if array.dtype.kind == "M":
        return [text if text != "NaT" else "" for text in np.datetime_as_string(array, "auto").tolist()]
    cells = array.tolist() if array.dtype.kind in "OUb" else array
    return [cell if isinstance(cell, str) else "" if (text := str(cell)) in GAPS else text for cell in cells]


def _number_texts(texts: list[str]) -> tuple[list[int], list[str]]:
    names = sorted(set(texts))
    numbers = {name: number for number, name in enumerate(names)}
    return [numbers[text] for text in texts], names


@functools.lru_cache(maxsize=4096)
def _name_to_c(name: str | None) -> Pointer:
    return to_c(name)


def _column(name: str | None, cells: Any) -> tuple[Pointer, int, Pointer]:
    """The members of a nas_column."""
    if type(cells) is not np.ndarray:
        cells = np.asarray(cells.tz_localize(None) if getattr(cells, "tz", None) else cells)
    if (known := TYPES.get(cells.dtype)) is not None:
        return _name_to_c(name), known, ffi.from_buffer(np.ascontiguousarray(cells))
    if cells.dtype.kind in "iuf":
        return _column(name, _as_numbers(cells))
    texts = _as_texts(cells)
    joined = ("\0".join(texts) + "\0").encode(errors="backslashreplace")
    if joined.count(0) != len(texts):
        row = next(row for row, text in enumerate(texts) if "\0" in text)
        raise InputError(f'table: column "{name}" holds a NUL character at index {row}')
    return _name_to_c(name), lib.NAS_TEXT, ffi.from_buffer(joined)


class Data:
    """A nas_data, and all that it points to.

    `names` takes the place of a data frame's own, and makes a table of an array of two axes. Such a table has no header
    if the list is empty.
    """

    def __init__(self, examples: Any, names: Sequence[str] | None = None) -> None:
        self.pointer = ffi.new("nas_data *")
        self.names: Sequence[str] | None = None
        self._kept: list[object] = []
        if is_path(examples):
            self.pointer.path = self._keep(to_c(examples))
        elif is_frame(examples):
            # A Series for each column would cost more than all the rest of predicting a row.
            columns = examples._iter_column_arrays()
            names = names or [str(name) for name in examples.columns.tolist()]
            self._take_table(map(_column, names, columns), examples.shape, names)
        elif (array := _as_array(examples)).ndim == 2 and names is not None:
            self._take_table(self._columns_of(array, names or [None] * array.shape[1]), array.shape, names)
        elif array.ndim == 1 and names is not None:
            raise InputError("examples: a table has two axes, also if it has only one row, as in `frame.iloc[[0]]`")
        else:
            self._take_shape(array.shape)
            numbers = _as_numbers(array)
            self.pointer.type, self.pointer.examples = TYPES[numbers.dtype], self._keep(ffi.from_buffer(numbers))

    def _keep(self, pointer: Pointer) -> Pointer:
        self._kept.append(pointer)
        return pointer

    def _take_shape(self, shape: tuple[int, ...]) -> None:
        if not 0 < len(shape) <= MOST_AXES or 0 in shape:
            raise InputError(f"examples: the shape is {shape}, but 1 to {MOST_AXES} axes are needed, and none empty")
        self.pointer.shape = shape

    def _columns_of(self, array: NDArray[Any], names: Sequence[str | None]) -> Iterable[tuple[Pointer, int, Pointer]]:
        if (known := TYPES.get(array.dtype)) is None or not array.size:
            return map(_column, names, array.T)
        start, step = self._keep(ffi.from_buffer(np.ascontiguousarray(array.T))), len(array) * array.itemsize
        return [(_name_to_c(names[at]), known, start + at * step) for at in range(array.shape[1])]

    def _take_table(
        self, columns: Iterable[tuple[Pointer, int, Pointer]], shape: tuple[int, ...], names: Sequence[str]
    ) -> None:
        self._take_shape(shape)
        self.names = names
        described = list(columns)
        self._kept += [described, table := ffi.new("nas_column[]", described)]
        self.pointer.type, self.pointer.examples = lib.NAS_COLUMN, table

    def _list(self, what: str, entries: ArrayLike) -> NDArray[Any]:
        array, count = np.asarray(entries), self.pointer.shape[0]
        if self.pointer.path:
            raise InputError(f"{what} goes with arrays or a data frame; data at a path has its own")
        if array.shape not in ((count,), (count, 1)):
            raise InputError(f"there are {count} examples, but {what} has the shape {array.shape}")
        return array.ravel()

    def _point_to(self, entries: ArrayLike, c_type: str, dtype: type) -> Pointer:
        return self._keep(ffi.from_buffer(f"{c_type}[]", np.ascontiguousarray(entries, dtype)))

    def set_classes(self, numbers: ArrayLike, names: Iterable[str]) -> None:
        self.pointer.classes = self._point_to(self._list("y", numbers), "int32_t", np.int32)
        self.pointer.class_names = list_to_c(names, self._kept)

    def _taken_names(self) -> set[str]:
        return {name.strip().lower() for name in self.names or ()}

    def set_values(self, y: ArrayLike, names: Iterable[object] | None) -> None:
        """Several for each example."""
        try:
            values = np.asarray(y, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"y: several labels of an example have to be numbers: {error}") from None
        self._list("y", values[:, 0])
        taken, given = self._taken_names(), [None] * values.shape[1] if names is None else names
        self.pointer.values = self._point_to(values, "double", np.float64)
        self.pointer.class_names = list_to_c(
            [_free_name(name, f"value {at + 1}", taken) for at, name in enumerate(given)], self._kept
        )

    def set_labels(self, y: ArrayLike) -> None:
        """Texts name classes. Numbers may do so too, if the settings or the model say that."""
        if has_several(y):
            self.set_values(y, getattr(y, "columns", None))
            return
        labels = self._list("y", y)
        if labels.dtype.kind in "iuf":
            self.pointer.values = self._point_to(labels, "double", np.float64)
        elif "" in (texts := _as_texts(labels)):
            raise InputError(f"y: the entry at index {texts.index('')} is missing")
        else:
            self.set_classes(*_number_texts(texts))

    def set_groups(self, groups: ArrayLike) -> None:
        numbers, names = _number_texts(_as_texts(self._list("groups", groups)))
        self.pointer.groups = self._point_to(numbers, "int64_t", np.int64)
        self.pointer.group_names = list_to_c(names, self._kept)

    def column_settings(self, y: object, groups: object) -> dict[str, object]:
        """Names the columns that a table gets for these: as they are called, but unlike any that it has."""
        if self.names is None:
            return {}
        taken = self._taken_names()
        return {
            key: _free_name(getattr(given, "name", None), usual, taken)
            for key, given, usual in (("data.label", y, "label"), ("data.group", groups, "groups"))
            if given is not None and not has_several(given)
        }


def labelled(examples: Examples, y: ArrayLike | None, groups: ArrayLike | None) -> tuple[Data, dict[str, object]]:
    """The data of a run, and the settings under which it is read as its files would be."""
    data = Data(examples)
    settings = data.column_settings(y, groups)
    if y is not None:
        data.set_labels(y)
    elif data.names is None and not data.pointer.path:
        raise InputError("an array needs its labels as y")
    if data.pointer.values and not data.pointer.class_names:
        settings["data.task"] = "auto"
    if groups is not None:
        data.set_groups(groups)
    return data, settings
