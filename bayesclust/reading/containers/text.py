"""Delimited text."""

import csv
import io
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from bayesclust.data.labels import MAX_CELLS, MAX_ITEMS
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Remark, listed
from bayesclust.reading.direction import by_convention
from bayesclust.reading.options import Options
from bayesclust.reading.recognition import parse_table
from bayesclust.reading.table import NUMBER, TOP, Table, too_many_cells

# In order of preference. Nearly any bytes are valid Windows-1252, so it comes last.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NAME_THE_ENCODING = "name its encoding with encoding= (--encoding)"
# In order of preference, since a file split by an earlier one may hold the later.
SEPARATORS = "\t;,|"
QUOTED_CELL = re.compile(r'(?<=[\t;,|])"[^"]*(?:""[^"]*)*"(?=[\t;,|\r\n])')
PHYLIP = (".phy", ".phylip")


def read_delimited(path: Path, options: Options) -> Parsed:
    parsed = parse_table(read_text(path, options.encoding, options.layout == "piles"), options)
    if path.suffix.lower() in PHYLIP:
        return by_convention(parsed, "a PHYLIP matrix")
    return parsed


def read_text(path: Path, encoding: str | None = None, is_lists: bool = False) -> Table:
    """In lists, most lines may hold one entry, and so no separator."""
    _refuse_too_many_items(path)
    raw = path.read_bytes()
    used = encoding or _likely_encoding(raw)
    try:
        text = unicodedata.normalize("NFC", raw.decode(used).removeprefix("\ufeff"))
    except (LookupError, TypeError):
        raise InputError(f"encoding must name one, such as 'cp1251', not {used!r}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"It is not text in {tried}. Save it in UTF-8, or {NAME_THE_ENCODING}.")
    separator = _find_separator(text, 0.1 if is_lists else 0.5)
    if separator != " " and text.count(separator) > MAX_CELLS:
        raise too_many_cells()
    table = Table.from_rows(_split(text, separator), "," if separator == ";" else ".")
    if encoding is None and used == "cp1252":
        example = listed(islice((cell for cell in table.cells.flat if not cell.isascii()), 1))
        doubt = f"The file was read as Windows-1252. If {example} looks wrong, {NAME_THE_ENCODING}."
        return replace(table, notes=(Remark("encoding", doubt),) if example else ())
    return table


def _likely_encoding(raw: bytes) -> str:
    valid = from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    return min((match.encoding for match in valid), key=ENCODINGS.index, default=ENCODINGS[0])


def _refuse_too_many_items(path: Path) -> None:
    """A table that is both too long and too wide is over the limit, whatever its layout.

    Only a few lines are split into cells. Digits and separators are ASCII in any encoding.
    """
    if path.stat().st_size < MAX_ITEMS**2:
        return
    with path.open(encoding="ascii", errors="replace") as file:
        filled = (line for line in file if line.strip(f" \n\0{SEPARATORS}"))
        first, last = list(islice(filled, TOP)), deque[tuple[int, str]](maxlen=TOP)
        last.extend(enumerate(islice(filled, MAX_ITEMS + TOP), start=TOP + 1))
    if not last or (n_rows := last[-1][0]) <= MAX_ITEMS:
        return
    text = "".join([*first, *(line for _, line in last)]).replace("\0", "")
    cells = Table.from_rows(_split(text, _find_separator(text))).cells
    edge = cells[TOP // 2 : -TOP // 2, 0]  # clear of any title and notes
    has_corner = not all(map(NUMBER.fullmatch, cells[: TOP // 2, 0]))
    may_be_labels = len(set(edge)) == len(edge) and (has_corner or "".join(edge).isdigit())
    if (n_items := min(n_rows, cells.shape[1] - may_be_labels)) > MAX_ITEMS:
        raise InputError(
            f"The data have at least {n_items:,} items, and the limit is {MAX_ITEMS:,}. "
            "Fit a subset."
        )


def _lines(text: str) -> Iterator[str]:
    # Excel's "sep=;" line becomes an empty one, so that the later rows keep their numbers.
    return iter(io.StringIO(re.sub(r'\A"?sep=."?', "", text), newline=None))


def _find_separator(text: str, share_of_lines: float = 0.5) -> str:
    lines = list(islice(filter(str.strip, _lines(QUOTED_CELL.sub("x", text[:2_000_000]))), 100))
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines]
    for separator in SEPARATORS:
        split = [line for line in unquoted if separator in line]
        if separator == ",":  # commas that stand inside numbers between spaces are decimal ones
            split = [
                line
                for line in split
                if ", " in line
                or " " not in line
                or not all(NUMBER.fullmatch(word) for word in line.split() if "," in word)
            ]
        if len(split) > share_of_lines * len(lines):
            return separator
    return " "


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Instructions may run over many lines, but those do not look like rows of the table."""
    lines = max(row, key=lambda cell: cell.count("\n")).splitlines()
    return 2 * sum(line.count(separator) >= len(row) - 1 for line in lines) > len(lines)


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = _lines(text)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start + 5 and _swallows_rows(row, separator):
                raise InputError(f"Row {start} opens a quotation mark that is not closed.")
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Row {start} cannot be split into cells: {error}.") from None
