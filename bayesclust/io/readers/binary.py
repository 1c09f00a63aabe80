"""NumPy's .npy and MATLAB's .mat files. Nothing is ever unpickled."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.data.labels import MAX_CELLS, MIN_ITEMS, check_item_count
from bayesclust.errors import InputError, Notice, check_positive, listed

Shapes = dict[str, tuple[int, ...]]
MAT_HEADER_BYTES = 128
OBJECTS = (
    "It also holds MATLAB objects, such as strings or tables, which cannot be read. Save any "
    "labels with labs = cellstr(...), and the data as a plain matrix."
)


def read_npy(path: Path, triangle: str | None) -> Parsed:
    try:
        # Mapped, so that the shape is checked before anything is loaded.
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.open_memmap(path, mode="r")
    except (PermissionError, IsADirectoryError):
        raise
    except Exception:  # its header is parsed as Python, which can fail in many ways
        raise InputError(
            "It is not a .npy array of numbers: it is damaged, or holds pickled objects, which are "
            "never loaded."
        ) from None
    return parse_array(array, triangle=triangle)


def read_mat(
    path: Path, variable: str | None, dissimilarity: bool | None, triangle: str | None
) -> Parsed:
    """Follow the field's convention: `s` or `d` for the data, `labs`, and `sigma_emp`."""
    import scipy.io

    with _naming_the_damage():
        source: str | io.BytesIO = str(path)
        try:
            listing, skipped = scipy.io.whosmat(source), ""
        except TypeError:  # an object has no shape to list
            listing, skipped = scipy.io.whosmat(source := _without_objects(path)), OBJECTS
    numeric = {
        name: shape
        for name, shape, kind in listing
        if kind.startswith(("double", "single", "int", "uint", "logical"))
    }
    try:
        name = _choose_variable(numeric, variable, dissimilarity)
    except InputError as error:
        raise InputError(f"{error} {skipped}".strip()) from None
    if math.prod(numeric[name]) > MAX_CELLS:
        raise InputError(f"Variable {name!r} has over {MAX_CELLS:,} cells, which is the limit.")
    texts = [
        other
        for other, shape, kind in listing
        if kind in ("char", "cell") and math.prod(shape) < 10**6
    ]
    texts += ["labs"] * (min(numeric.get("labs", (0,))) == 1)  # numbers, such as wavelengths
    wanted = [name, *texts] + ["sigma_emp"] * (numeric.get("sigma_emp") == (1, 1))
    with _naming_the_damage():
        contents = scipy.io.loadmat(source, variable_names=wanted)
        array = np.squeeze(contents[name])
    if array.ndim == 3 and _stacked_last(array):
        array = np.moveaxis(array, -1, 0)
    n_items = array.shape[-1] if array.ndim > 1 else round((2 * array.size) ** 0.5 + 0.5)
    check_item_count(n_items)
    labels, notices = _labels(contents, texts, n_items)
    if skipped and labels is None:
        notices += (Notice("matlab-objects", skipped),)
    parsed = replace(parse_array(array, labels, triangle=triangle), notices=notices)

    if "sigma_emp" in contents:
        parsed = replace(parsed, sigma=check_positive("sigma_emp", contents["sigma_emp"].item()))
    if name == "d" and dissimilarity is None:
        notice = Notice(
            "d-by-convention",
            "Variable 'd' was read as dissimilarities, by convention. If it is not, pass "
            "dissimilarity=False (--similarity).",
        )
        parsed = replace(parsed, dissimilarity=True, notices=(*notices, notice))
    return parsed


def _stacked_last(array: np.ndarray) -> bool:
    """MATLAB stacks along the last axis. In a cube, the symmetry shows which axes are the items."""
    if len(set(array.shape)) > 1:
        return array.shape[0] == array.shape[1]
    as_last, as_first = (
        np.nansum(np.abs(np.subtract(array, array.swapaxes(1, axis), dtype=float)))
        for axis in (0, 2)
    )
    return bool(as_last <= as_first)


@contextmanager
def _naming_the_damage() -> Iterator[None]:
    try:
        yield
    except (MemoryError, PermissionError, IsADirectoryError):
        raise
    except NotImplementedError:
        raise InputError("It is a MATLAB 7.3 file. Save it again with the -v7 option.") from None
    except Exception:  # SciPy raises whatever the bad bytes happen to cause
        raise InputError("It is not a MATLAB .mat file, or it is damaged.") from None


def _without_objects(path: Path) -> io.BytesIO:
    from scipy.io.matlab import varmats_from_mat

    with path.open("rb") as file:
        header = file.read(MAT_HEADER_BYTES)
        plain = [part for name, part in varmats_from_mat(file) if name not in ("None", "")]
    return io.BytesIO(header + b"".join(part.getvalue()[MAT_HEADER_BYTES:] for part in plain))


def _choose_variable(numeric: Shapes, variable: str | None, dissimilarity: bool | None) -> str:
    if variable is not None:
        if variable not in numeric:
            raise InputError(
                f"It has no numeric variable {variable!r}, only {listed(numeric, 20)}."
            )
        return variable
    square = [
        name
        for name, shape in numeric.items()
        if shape[1] >= MIN_ITEMS and shape[1] in (shape[0], *shape[2:])
    ]
    conventional = [name for name in ("ds" if dissimilarity else "sd") if name in square]
    if conventional or len(square) == 1:
        return (conventional or square)[0]
    if square:
        raise InputError(
            f"Several variables are square matrices: {listed(square, 20)}. Choose one with "
            "variable= (--variable)."
        )
    raise InputError(
        f"None of its variables is a square numeric matrix of at least {MIN_ITEMS} items. Save the "
        "matrix outside any struct or cell, or name a condensed vector with variable= (--variable)."
    )


def _labels(
    contents: dict[str, Any], texts: list[str], n_items: int
) -> tuple[list[str] | None, tuple[Notice, ...]]:
    """`labs` or `labels`, or else, with a notice, the only text with an entry for each item."""
    named: list[str] = [name for name in ("labs", "labels") if name in texts]
    fitting = named[:1] or [name for name in texts if contents[name].size == n_items]
    if len(fitting) != 1:
        unused = f"Any of {listed(fitting)} could be the labels, so none was used. Name one 'labs'."
        return None, (Notice("labels-unclear", unused),) if fitting else ()
    entries = contents[fitting[0]].ravel()
    guess = Notice("labels-guessed", f"The labels were taken from the variable {fitting[0]!r}.")
    notices = () if named else (guess,)
    if entries.dtype.kind == "f":
        return [f"{entry:.15g}" for entry in entries], notices
    return ["".join(map(str, np.ravel(entry))).strip() for entry in entries], notices
