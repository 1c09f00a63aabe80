"""SPSS's .sav files."""

from pathlib import Path
from typing import Any

from bayesclust.data.parsed import Parsed
from bayesclust.reading.containers.frame import read_frame
from bayesclust.reading.containers.opening import naming_the_damage, optional
from bayesclust.reading.options import Options
from bayesclust.reading.pair_names import split_pairs
from bayesclust.reading.roles import named_pairs, plays, squeezed
from bayesclust.reading.rows import is_practice
from bayesclust.reading.table import check_shape
from bayesclust.reading.words import spelling_key

NAMED_BY_LABELS = ("item", "pair", "participant", "group", "pile")


def read_sav(path: Path, options: Options) -> Parsed:
    """A value's label stands for it where it names something. A rating keeps its number."""
    pyreadstat = optional("pyreadstat", "SPSS files")
    with naming_the_damage("It is not an SPSS file, or it is damaged."):
        about = pyreadstat.read_sav(str(path), metadataonly=True)[1]
        check_shape((about.number_rows or 0, about.number_columns))
        frame, about = pyreadstat.read_sav(str(path), encoding=options.encoding)
    header = list(frame.columns)
    # A survey's pairs are in the variables' labels, while their names are Q1, Q2...
    wording = [label or "" for label in about.column_labels]
    rated = split_pairs(header)
    worded = {} if rated else split_pairs(wording)
    for at, name in enumerate(header):
        labels = about.variable_value_labels.get(name)
        if labels and at not in rated | worded and _goes_by_labels(at, header, labels, options):
            frame[name] = frame[name].astype(object).replace(labels)
    return read_frame(frame.rename(columns={header[at]: wording[at] for at in worded}), options)


def _goes_by_labels(at: int, header: list[str], labels: dict[Any, str], options: Options) -> bool:
    name = squeezed(header[at])
    for column, wanted in options.where.items():
        if squeezed(column) == name:  # the user may choose by labels or by codes
            return bool({*map(spelling_key, wanted)} & {*map(spelling_key, labels.values())})
    for role, column in options.columns.items():
        if squeezed(column) == name:
            return role != "value"
    is_series = f"{name[:-1]}3" in map(squeezed, header)  # rater1, rater2, rater3...
    is_item = not is_series and any(at in pair for pair in named_pairs(header))
    is_name = any(plays(role, name) for role in NAMED_BY_LABELS)
    return is_item or is_name or any(map(is_practice, labels.values()))
