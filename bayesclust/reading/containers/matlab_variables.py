"""The variables of a MATLAB file of any version, with structs and cells laid flat."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bayesclust.data.labels import MAX_BYTES
from bayesclust.reading.containers.opening import (
    check_unpacked_size,
    naming_the_damage,
    optional,
)
from bayesclust.reading.words import as_text

HEADER_BYTES = 128
COMPRESSED = 15
DAMAGED = "It is not a MATLAB .mat file, or it is damaged."
NUMERIC = ("double", "single", "int", "uint", "logical")


@dataclass
class Variables:
    """Numbers are loaded only when they are asked for, unless they lie in a struct or a cell."""

    path: Path
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of the numeric ones
    texts: dict[str, list[str]] = field(default_factory=dict)
    stacked: set[str] = field(default_factory=set)  # with an entry from each element of a struct
    has_objects: bool = False

    def __post_init__(self) -> None:
        import scipy.io

        self._arrays: dict[str, np.ndarray] = {}
        self._source: str | io.BytesIO = str(self.path)
        with naming_the_damage(DAMAGED):
            self._is_hdf = scipy.io.matlab.matfile_version(self._source)[0] == 2
            listing = self._list_hdf() if self._is_hdf else self._list_classic()
        self.shapes = {name: shape for name, shape, kind in listing if kind.startswith(NUMERIC)}
        self._nested = [name for name, _, kind in listing if kind in ("struct", "cell")]
        small = [
            x for x, shape, kind in listing if kind in ("char", "cell") and math.prod(shape) < 10**6
        ]
        if not self._is_hdf or self._unpacked_size() <= MAX_BYTES:
            self._add(small, texts_only=True)

    def _list_classic(self) -> list[Any]:
        from scipy.io.matlab import varmats_from_mat

        listing = _listing(self._source)
        if listing is not None:
            return listing
        with self.path.open("rb") as file:
            header = file.read(HEADER_BYTES)
            parts = [part for name, part in varmats_from_mat(file) if name and _listing(part)]
        contents = b"".join(part.getvalue()[HEADER_BYTES:] for part in parts)
        self._source = io.BytesIO(header + contents)
        self.has_objects = True
        return _listing(self._source) or []

    def _list_hdf(self) -> list[Any]:
        listing = optional("pymatreader", "MATLAB 7.3 files").whosmat(self.path)
        self.has_objects = any(kind in ("string", "table", "categorical") for *_, kind in listing)
        return listing

    def open_structs(self) -> None:
        with naming_the_damage(DAMAGED):
            check_unpacked_size(self._unpacked_size())
        self._add(self._nested)

    def array(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = np.squeeze(self._load([name])[name])
        return self._arrays[name]

    def _load(self, names: list[str]) -> dict[str, Any]:
        from scipy.io import loadmat

        with naming_the_damage(DAMAGED):
            if self._is_hdf:
                return optional("pymatreader", "MATLAB 7.3 files").read_mat(self.path, names)
            return loadmat(self._source, variable_names=names)

    def _add(self, names: list[str], texts_only: bool = False) -> None:
        contents = self._load(names) if names else {}
        for name, value, is_stacked in (x for top in names for x in _flat(top, contents.get(top))):
            if is_stacked:
                self.stacked.add(name)
            if isinstance(value, list):
                self.texts[name] = value
            elif not texts_only:
                self._arrays[name], self.shapes[name] = value, np.atleast_2d(value).shape

    def _unpacked_size(self) -> int:
        if self._is_hdf:
            import h5py

            sizes: list[int] = []
            with h5py.File(self.path, "r") as file:
                file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
            return sum(sizes)
        total = 0
        with self.path.open("rb") as file:
            order = "<" if file.read(HEADER_BYTES).endswith(b"IM") else ">"
            while len(tag := file.read(8)) == 8:
                kind, size = struct.unpack(f"{order}II", tag)
                end = file.tell() + size
                if kind == COMPRESSED:  # the size is at the start of what it holds
                    start = zlib.decompressobj().decompress(file.read(min(size, 1024)), 8)
                    size = struct.unpack(f"{order}II", start)[1]
                total += size
                file.seek(end)
        return total


def _listing(source: str | io.BytesIO) -> list[Any] | None:
    """None if it holds an object, which has no shape to list."""
    from scipy.io import whosmat

    try:
        return whosmat(source)
    except TypeError:
        return None


def _flat(name: str, value: Any, in_struct: bool = False) -> Iterator[tuple[str, Any, bool]]:
    """Each text, as a list, and each array. Those of one shape in a cell or struct are a stack."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {key: list(value[key].ravel()) for key in value.dtype.names}
        yield from (x for key in value for x in _flat(f"{name}.{key}", value[key], True))
    elif isinstance(value, dict):
        yield from (x for key in sorted(value) for x in _flat(f"{name}.{key}", value[key]))
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype.hasobject):
        entries = value if isinstance(value, list) else list(value.ravel())
        yield from _flat_entries(name, entries, in_struct)
    elif (array := np.asarray(value)).dtype.kind == "U":
        yield name, [str(text).strip() for text in array.ravel()] or [""], False
    elif array.dtype.kind in "biuf":
        yield name, np.squeeze(array), False


def _flat_entries(
    name: str, entries: list[Any], in_struct: bool
) -> Iterator[tuple[str, Any, bool]]:
    if len(entries) == 1:
        yield from _flat(name, entries[0])
        return
    by_name: dict[str, list[Any]] = {}
    for entry in entries:
        for inner, value, _ in _flat(name, entry):
            by_name.setdefault(inner, []).append(value)
    for inner, values in by_name.items():
        if len(values) < len(entries):
            continue
        if any(isinstance(own, list) for own in values):
            if all(np.size(own) <= 1 for own in values):  # labels, of which some may be numbers
                yield inner, ["".join(map(as_text, np.ravel(own))) for own in values], in_struct
            elif all(isinstance(own, list) and own == values[0] for own in values):
                yield inner, values[0], False
        elif len({own.shape for own in values}) == 1:
            yield inner, np.array(values), values[0].ndim > 0
