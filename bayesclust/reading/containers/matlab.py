"""MATLAB's .mat files: which variable holds the data, and which the labels."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from bayesclust.data.labels import MAX_CELLS, MIN_ITEMS, check_item_count, items_in_pairs
from bayesclust.data.parsed import Parsed
from bayesclust.errors import Doubt, InputError, Note, Remark, check_positive, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.containers.arrays import parse_numbers, with_participants
from bayesclust.reading.containers.matlab_variables import Variables
from bayesclust.reading.direction import by_convention, names_distances, with_name_as_clue
from bayesclust.reading.joining import join
from bayesclust.reading.options import Options
from bayesclust.reading.table import too_many_cells
from bayesclust.reading.words import as_text

OBJECTS = (
    "It also holds MATLAB objects, such as strings or tables, which cannot be read. Save any "
    "labels with labs = cellstr(...), and the data as a plain matrix."
)
LABELS = ("labs", "labels", "stimuli")
# Meadows writes each participant's vector and labels as rdmutv_NAME and stimuli_NAME.
OWN_VECTOR = "rdmutv_"


def read_mat(path: Path, options: Options) -> Parsed:
    """Follow the field's conventions: `s` or `d`, `labs` and `sigma_emp`, or RDMs."""
    variables = Variables(path)
    try:
        names = _choose(variables, options)
    except InputError as error:
        raise InputError(f"{error} {OBJECTS * variables.has_objects}".strip()) from None
    if sum(math.prod(variables.shapes[name]) for name in names) > MAX_CELLS:
        raise InputError(
            f"Variable {listed(names)} has over {MAX_CELLS:,} cells, which is the limit."
        )
    if len(names) == 1:
        parsed = _read_variable(variables, names[0], options)
    else:
        own = replace(options, layout=None if options.layout == "stack" else options.layout)
        parts = ((x.removeprefix(OWN_VECTOR), _read_variable(variables, x, own)) for x in names)
        parsed = join(parts, "variable", options) or _read_variable(variables, names[0], own)

    if variables.shapes.get("sigma_emp") == (1, 1):
        sigma = check_positive("sigma_emp", variables.array("sigma_emp").item())
        parsed = replace(parsed, sigma=sigma)
    is_conventional = all(re.fullmatch(r"d|(.*\.)?rdm[^.]*", x, re.IGNORECASE) for x in names)
    if is_conventional and options.layout not in ("confusions", "coordinates"):
        return by_convention(parsed, f"the variable {listed(names, 2)}")
    return with_name_as_clue(parsed, names[0])


def _candidates(variables: Variables) -> list[str]:
    """Squares and stacks of them, or else condensed vectors that are named as such."""
    shapes = variables.shapes
    return [
        name
        for name, shape in shapes.items()
        if shape[1] >= MIN_ITEMS and shape[1] in (shape[0], *shape[2:])
    ] or [
        name
        for name, shape in shapes.items()
        if names_distances(name.rpartition(".")[2]) and max(map(items_in_pairs, shape)) >= MIN_ITEMS
    ]


def _choose(variables: Variables, options: Options) -> list[str]:
    wanted = options.variable
    if wanted not in variables.shapes and (wanted or not _candidates(variables)):
        variables.open_structs()
    if wanted in variables.shapes:
        return [str(wanted)]
    found = _candidates(variables)
    if wanted is not None and not (found := [x for x in found if x.startswith(f"{wanted}.")]):
        raise InputError(
            f"It has no numeric variable {wanted!r}, only {listed(variables.shapes, 20)}."
        )
    if not found:
        raise InputError(
            f"None of its variables is a square numeric matrix of at least {MIN_ITEMS} items. Name "
            "a condensed vector with variable= (--variable)."
        )
    if len(found) == 1 or options.layout == "stack" or all(x.startswith(OWN_VECTOR) for x in found):
        return found
    if conventional := [
        name for name in ("ds" if options.dissimilarity else "sd") if name in found
    ]:
        return conventional[:1]
    raise InputError(
        f"Several variables could hold the data: {listed(found, 20)}. Choose one, as in "
        f"{to_paste(variable=found[0])}. If each is a participant's, pass "
        f"{to_paste(layout='stack')}."
    )


def _read_variable(variables: Variables, name: str, options: Options) -> Parsed:
    array = variables.array(name)
    is_stacked = name in variables.stacked
    if array.ndim == 3 and not is_stacked and _stacked_last(array):
        array = np.moveaxis(array, -1, 0)
    is_table = options.layout == "coordinates"
    if array.ndim == 2 and not is_table and (is_stacked or array.shape[0] != array.shape[1]):
        is_stack = is_stacked or options.layout == "stack" or names_distances(name)
        if is_stack and max(map(items_in_pairs, array.shape)) >= MIN_ITEMS:
            in_rows = is_stacked or _has_participants_in_rows(variables, name, options)
            array = _as_squares(array if in_rows else array.T)
            options = options.for_part("row").for_part("column")
    n_items = items_in_pairs(array.size) if array.ndim < 2 else array.shape[0 if is_table else -1]
    check_item_count(n_items or MIN_ITEMS)
    labels, notes = _labels(variables, name, n_items)
    if variables.has_objects and labels is None:
        notes += (Remark("matlab-objects", OBJECTS),)
    parsed = parse_numbers(array, labels, options)
    people = variables.texts.get(f"{name.rpartition('.')[0]}.name", [])
    if len(regions := dict.fromkeys(x.split(" | ")[0] for x in people)) not in (1, len(people)):
        text = (
            f"The matrices are of {listed(regions)}, which would be blended into one. Choose "
            f"some by their names, as in {to_paste(only=people[:1])}."
        )
        if not options.selection:
            notes += (Doubt("tasks", text),)
    return replace(with_participants(parsed, people), notes=parsed.notes + notes)


def _has_participants_in_rows(variables: Variables, name: str, options: Options) -> bool:
    """190 × 21 may be 21 people's pairs of 20 items, or 190 people's pairs of 7."""
    n_rows, n_columns = variables.array(name).shape
    if options.columns.get("participant") in ("row", "column"):
        return options.columns["participant"] == "row"
    n_items = {"row": items_in_pairs(n_columns), "column": items_in_pairs(n_rows)}
    sides = [side for side in n_items if n_items[side] >= MIN_ITEMS]
    if len(sides) > 1:
        lengths = {len(texts) for texts in variables.texts.values()}
        lengths.add(math.prod(variables.shapes.get("labs", (0,))))
        sides = [side for side in sides if n_items[side] in lengths]
    if len(sides) != 1:
        by_row, by_column = (to_paste(columns={"participant": side}) for side in n_items)
        raise InputError(
            f"Variable {name!r} is {n_rows} × {n_columns}. If each row is a participant's pairs of "
            f"{n_items['row']} items, pass {by_row}. If each column is a participant's pairs of "
            f"{n_items['column']} items, pass {by_column}."
        )
    return sides == ["row"]


def _as_squares(vectors: np.ndarray) -> np.ndarray:
    """From a condensed vector in each row."""
    check_item_count(size := items_in_pairs(vectors.shape[1]))
    if len(vectors) * size**2 > MAX_CELLS:
        raise too_many_cells()
    squares = np.full((len(vectors), size, size), np.nan)
    squares[:, *np.triu_indices(size, 1)] = vectors
    return squares


def _stacked_last(array: np.ndarray) -> bool:
    """MATLAB stacks along the last axis. In a cube, the symmetry shows which axes are the items."""
    if len(set(array.shape)) > 1:
        return array.shape[0] == array.shape[1]
    as_last, as_first = (
        np.nansum(np.abs(np.subtract(array, array.swapaxes(1, axis), dtype=float)))
        for axis in (0, 2)
    )
    return bool(as_last <= as_first)


def _labels(
    variables: Variables, data: str, n_items: int
) -> tuple[list[str] | None, tuple[Note, ...]]:
    """A variable so named, or else, with a note, the only text with an entry for each item."""
    texts, (parent, dot, _) = variables.texts, data.rpartition(".")
    usual = [data.replace(OWN_VECTOR, "stimuli_"), *(parent + dot + x for x in LABELS), *LABELS]
    for name in usual:
        if name in texts and (len(texts[name]) == n_items or not name.endswith("stimuli")):
            return texts[name], ()
    if min(variables.shapes.get("labs", (0,))) == 1:  # numbers, such as wavelengths
        return [*map(as_text, variables.array("labs").ravel())], ()
    of_people = {*variables.stacked, f"{parent}.name"}
    fitting = [name for name in texts if len(texts[name]) == n_items and name not in of_people]
    if len(fitting) != 1:
        unused = f"Any of {listed(fitting)} could be the labels, so none was used. Name one 'labs'."
        return None, (Remark("labels-unclear", unused),) if fitting else ()
    guess = Remark("labels-guessed", f"The labels were taken from the variable {fitting[0]!r}.")
    return texts[fitting[0]], (guess,)
