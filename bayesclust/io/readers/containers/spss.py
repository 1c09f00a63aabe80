"""SPSS's .sav files."""

from pathlib import Path

from bayesclust.data.arrays import Parsed
from bayesclust.io.readers.columns import named_pairs, plays, squeezed
from bayesclust.io.readers.containers.frame import read_frame
from bayesclust.io.readers.containers.opening import naming_the_damage, optional
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.pair_names import split_pairs
from bayesclust.io.readers.table import check_shape

NAMED_BY_LABELS = ("item", "pair", "participant", "group", "pile")


def read_sav(path: Path, options: Options) -> Parsed:
    """A value's label stands for it where it names something. A rating keeps its number."""
    pyreadstat = optional("pyreadstat", "SPSS files")
    with naming_the_damage("It is not an SPSS file, or it is damaged."):
        about = pyreadstat.read_sav(str(path), metadataonly=True)[1]
        check_shape((about.number_rows or 0, about.number_columns))
        frame, about = pyreadstat.read_sav(str(path), encoding=options.encoding)
    header = list(frame.columns)
    given = [name for role, name in options.columns.items() if role != "value"]
    named = {*map(squeezed, [*given, *options.where])}
    paired = {at for pair in named_pairs(header) for at in pair}
    for at, name in enumerate(header):
        is_name = at in paired or any(plays(role, name) for role in NAMED_BY_LABELS)
        if (is_name or squeezed(name) in named) and name in about.variable_value_labels:
            frame[name] = frame[name].astype(object).replace(about.variable_value_labels[name])
    # A survey's pairs are in the variables' labels, while their names are Q1, Q2...
    wording = [label or "" for label in about.column_labels]
    if not split_pairs(header):
        frame = frame.rename(columns={header[at]: wording[at] for at in split_pairs(wording)})
    return read_frame(frame, options)
