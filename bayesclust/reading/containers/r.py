"""R's .rds and .RData files: data frames, matrices, tables, `dist` objects and lists of them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear
from bayesclust.reading.containers.arrays import parse_numbers, with_participants
from bayesclust.reading.containers.frame import read_frame
from bayesclust.reading.containers.opening import (
    naming_the_damage,
    optional,
    unpacked,
)
from bayesclust.reading.containers.parts import read_parts
from bayesclust.reading.direction import by_convention
from bayesclust.reading.options import Options

UNREADABLE = (
    "It is not R data, is damaged, or holds something that cannot be read, such as a function. "
    "Save the data by themselves, with saveRDS."
)


@dataclass(frozen=True)
class Dist:
    """A `dist`, or the `simil` of the package proxy, which is a `dist` of similarities."""

    kind: str
    values: np.ndarray
    labels: list[str] | None

    @classmethod
    def convert(cls, values: Any, attributes: Any) -> "Dist":
        labels = attributes.get("Labels")
        return cls(
            "simil" if "simil" in attributes["class"] else "dist",
            np.ma.filled(np.ma.asarray(values).astype(float), np.nan),  # an integer NA is masked
            None if labels is None else [*map(str, labels)],
        )


def read_r(path: Path, options: Options) -> Parsed:
    rdata = optional("rdata", "R's files")
    with naming_the_damage(UNREADABLE):
        raw = unpacked(path)  # rdata would unpack it without limit
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "dist": Dist.convert}
        tree = rdata.parser.parse_data(raw)
        _drop_blank_names(tree.object)
        encoding = options.encoding or "utf-8"
        contents = rdata.conversion.convert(tree, classes, default_encoding=encoding)
    if isinstance(contents, dict) and path.suffix.lower() != ".rds":
        return _read_list(contents, options, options.variable)
    if options.variable is not None and not isinstance(contents, dict):
        raise InputError("It holds one object, so variable does not apply.")
    return _read_object(contents, options)


def _drop_blank_names(root: Any) -> None:
    """table(a, b) may call both of its dimensions "", and rdata would then keep only one."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        kind = node.info.type.name
        if kind == "VEC" and node.attributes is not None:
            names, rest = node.attributes.value
            has_only_names = names.info.type.name == "STR" and rest.info.type.name == "NILVALUE"
            if has_only_names and sum(not name.value for name in names.value) > 1:
                node.attributes = None
        if kind in ("VEC", "LIST"):
            waiting += node.value
        if node.attributes is not None:
            waiting.append(node.attributes)


def _read_list(objects: dict[Any, Any], options: Options, wanted: str | None) -> Parsed:
    objects = {str(name): own for name, own in objects.items()}
    inner = replace(options, variable=None)
    return read_parts(
        dict.fromkeys(objects, True),
        "variable",
        wanted,
        lambda name, own: _read_object(objects[name], own),
        inner,
    )


def _read_object(value: Any, options: Options) -> Parsed:
    if isinstance(value, pd.DataFrame):
        return read_frame(value, options)
    if isinstance(value, Dist):
        parsed = parse_numbers(value.values, value.labels, options)
        return by_convention(parsed, f"R's {value.kind!r}", dissimilarity=value.kind == "dist")
    named = dict(enumerate(value, start=1)) if isinstance(value, list) else value
    # A fitted model is a list too, and holds a copy of its data.
    if isinstance(named, dict) and named and "call" not in named:
        return _read_list(named, options, options.variable)
    if getattr(value, "ndim", 0) not in (2, 3):
        raise Unclear("It is no data frame, matrix, table or 'dist' object.")
    masked = np.ma.asarray(value.data if hasattr(value, "dims") else value)
    array = np.ma.filled(masked.astype(float if masked.dtype.kind in "biuf" else object), np.nan)
    names = [
        [*map(str, value[axis].values)] if axis in value.coords else None
        for axis in getattr(value, "dims", ())
    ] or [None] * array.ndim
    if array.ndim == 2:
        frame = pd.DataFrame(array, names[0], names[1])
        if options.layout == "confusions" and hasattr(value, "dims"):
            frame = frame.rename_axis(index=value.dims[0], columns=value.dims[1])
        return read_frame(frame, options)
    if names[0] and names[1] and names[0] != names[1]:
        raise InputError("The rows and the columns of its matrices have different names.")
    parsed = parse_numbers(np.moveaxis(array, -1, 0), names[0] or names[1], options)
    return with_participants(parsed, names[2] or [])
