"""Delimited text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes

from bayesclust.data.labels import MAX_CELLS
from bayesclust.data.readers.table import NUMBER, Table, too_many_cells
from bayesclust.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = (
    "\t;,|"  # in order of preference, since a file split by an earlier one may hold the later
)


def read_text(raw: bytes) -> Table:
    decoded = from_bytes(
        raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    text = unicodedata.normalize("NFC", text)
    separator = _find_separator(text)
    if separator != " " and text.count(separator) > MAX_CELLS:
        raise too_many_cells()
    return Table.from_rows(_split(text, separator), "," if separator == ";" else ".")


def _lines(text: str) -> Iterator[str]:
    # Excel's "sep=;" line becomes an empty one, so that the later rows keep their numbers.
    return iter(io.StringIO(re.sub(r'\A"?sep=."?', "", text), newline=None))


def _find_separator(text: str) -> str:
    lines = list(islice(filter(str.strip, _lines(text[:2_000_000])), 100))
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines]
    for separator in SEPARATORS:
        split = [line for line in unquoted if separator in line]
        if separator == ",":  # commas that stand inside numbers between spaces are decimal ones
            split = [
                line
                for line in split
                if ", " in line
                or not all(NUMBER.fullmatch(word) for word in line.split() if "," in word)
            ]
        if 2 * len(split) > len(lines):
            return separator
    return " "


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = _lines(text)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start + 5:
                raise InputError(f"Row {start} opens a quotation mark that is not closed.")
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Row {start} cannot be split into cells: {error}.") from None
