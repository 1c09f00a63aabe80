"""Delimited text, which may be compressed."""

import re
from collections import deque
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from bayesclust.data.labels import MAX_CELLS, MAX_ITEMS
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Remark, listed
from bayesclust.reading.containers.opening import naming_the_damage, unpacked, unpacked_path
from bayesclust.reading.direction import by_convention
from bayesclust.reading.options import Options
from bayesclust.reading.recognition import parse_table
from bayesclust.reading.table import TOP, Table, too_many_cells
from bayesclust.reading.words import NUMBER, Words

# In order of preference. Nearly any bytes are valid Windows-1252, so it comes last.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NAME_THE_ENCODING = "name its encoding with encoding= (--encoding)"
SEPARATORS = "\t;|,"  # the less likely in a label, the earlier
PHYLIP = (".phy", ".phylip")
END_OF_ROW = "\x1e"  # ASCII's own mark for that, which no one types
UNUSED = "\x1f"
BLOCK = 2**22  # bytes that Arrow reads at once. No cell may be longer
PIECE = 2**16  # characters, whose copies stay in the processor's cache
SAMPLE_LINES = 60
SAMPLE_LENGTH = 30_000


def read_delimited(path: Path, options: Options) -> Parsed:
    parsed = parse_table(read_text(path, options.encoding, options.layout == "piles"), options)
    if unpacked_path(path).suffix.lower() in PHYLIP:
        return by_convention(parsed, "a PHYLIP matrix")
    return parsed


def read_text(path: Path, encoding: str | None = None, is_lists: bool = False) -> Table:
    """In lists, spaces part the entries only if nothing else does."""
    _refuse_too_many_items(path)
    raw = unpacked(path)
    used = encoding or _likely_encoding(raw)
    try:
        text = raw.decode(used).removeprefix("\ufeff")
    except (LookupError, TypeError):
        raise InputError(f"encoding must name one, such as 'cp1251', not {used!r}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text or END_OF_ROW in text or UNUSED in text:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"It is not text in {tried}. Save it in UTF-8, or {NAME_THE_ENCODING}.")
    table = _as_table(text, is_lists)
    if encoding is None and used == "cp1252":
        example = listed(islice((cell for cell in table.words.texts if not cell.isascii()), 1))
        doubt = f"The file was read as Windows-1252. If {example} looks wrong, {NAME_THE_ENCODING}."
        return table.noting(Remark("encoding", doubt)) if example else table
    return table


def _likely_encoding(raw: bytes) -> str:
    valid = from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    return min((match.encoding for match in valid), key=ENCODINGS.index, default=ENCODINGS[0])


def _separator(text: str, is_lists: bool) -> str:
    """The one that makes the first lines most like a table."""
    lines = [line.strip(" ") for line in text[:SAMPLE_LENGTH].split("\n") if line.strip()]
    lines = [_bare(line) for line in lines[:SAMPLE_LINES]]
    candidates = _possible_separators(lines, is_lists)
    if len(candidates) == 1:
        return candidates[0]
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect("\n".join(lines), delimiters=candidates, method="consistency")
    return dialect.delimiter if dialect and dialect.delimiter else candidates[-1]


def _possible_separators(lines: list[str], is_lists: bool) -> list[str]:
    """Rows of unequal length would look more regular if they were split inside their labels."""

    def is_on_most_lines(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) >= len(lines)

    marks = [mark for mark in SEPARATORS if is_on_most_lines(f"[{mark}]")]
    are_lists = is_lists or is_on_most_lines(": ")
    if marks and (are_lists or is_on_most_lines(f"[^,;][{marks[0]}]({NUMBER.pattern})$")):
        return marks[:1]
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    return marks or (present if are_lists and present else [*present, " "])


def _bare(line: str) -> str:
    """Spaces that only pad the cells, and decimal commas between spaces, separate nothing."""
    line = re.sub(f" *([{SEPARATORS} ]) *", r"\1", line)
    with_points = re.sub(r"(?<![^ ])([-+]?\d*),(\d+)(?![^ ])", r"\1.\2", line)
    return with_points if " " in line and "," not in with_points else line


def _split(text: str, separator: str) -> tuple[np.ndarray, pa.Array]:
    """The distinct cells, and each cell's place among them. Place 0 begins and ends each row.

    Rows may differ in length, which Arrow does not allow. So it gets one cell on each line.
    """
    has_quotes = '"' in text
    if has_quotes and separator != " ":
        text = re.sub(f'(?<=[{separator}\\n]) +"', '"', text)
    line_break = f"\n{END_OF_ROW}\n"
    flat = pa.BufferOutputStream()
    flat.write(f"{END_OF_ROW}\n".encode())
    for start in range(0, len(text), PIECE):
        piece = text[start : start + PIECE].encode()
        flat.write(piece.replace(b"\n", line_break.encode()).replace(separator.encode(), b"\n"))
    if not text.endswith("\n"):
        flat.write(line_break.encode())
    with naming_the_damage("It opens a quotation mark that is not closed."):
        column = csv.read_csv(
            flat.getvalue(),
            csv.ReadOptions(column_names=["cell"], block_size=BLOCK),
            csv.ParseOptions(
                delimiter=UNUSED, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
        )["cell"]
    blocks = column.dictionary_encode().chunks  # which share one dictionary
    texts = blocks[-1].dictionary
    if has_quotes:  # in quotes, line breaks and separators are part of the cell
        for old, new in (line_break, "\r"), ("\n", separator), ("\r", "\n"):
            texts = pc.replace_substring(texts, old, new)
    return np.concatenate([block.indices.to_numpy() for block in blocks]), texts


def _as_table(text: str, is_lists: bool) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Excel's "sep=;" line becomes an empty one, so that the later rows keep their numbers.
    if "sep=" in text[:5]:
        text = re.sub(r'\A"?sep=."?', "", text)
    separator = _separator(text, is_lists)
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    if len(text) > MAX_CELLS and text.count(separator) > MAX_CELLS:
        raise too_many_cells()
    places, texts = _split(text, separator)
    is_end = places == 0
    ends = np.flatnonzero(is_end)
    rows = np.arange(1, len(ends) + 1)
    if '"' in text:
        n_breaks = pc.count_substring(texts, "\n").to_numpy()
        if n_breaks.any():
            rows += np.cumsum(n_breaks[places])[ends]
            _refuse_swallowed_rows(texts.to_pylist(), places, ends, rows, separator)
    words, codes = Words.of_distinct(texts[1:])
    decimal_mark = "," if separator == ";" else "."
    cells = places[~is_end] - 1
    return Table.from_codes(codes.take(cells), words, rows[:-1], np.diff(ends) - 1, decimal_mark)


def _refuse_swallowed_rows(
    texts: list[str], places: np.ndarray, ends: np.ndarray, rows: np.ndarray, separator: str
) -> None:
    """Instructions may run over many lines, but those do not look like rows of the table."""
    n_separators = max(np.median(np.diff(ends, append=len(places))) - 2, 1)
    for place, cell in enumerate(texts):
        lines = cell.split("\n")
        n_like_rows = sum(line.count(separator) >= n_separators for line in lines)
        if place == places[-1] != 0 or 2 * n_like_rows > len(lines) > 5:
            row = rows[np.searchsorted(ends, np.argmax(places == place)) - 1]
            raise InputError(f"Row {row} opens a quotation mark that is not closed.")


def _refuse_too_many_items(path: Path) -> None:
    """A table that is both too long and too wide is over the limit, whatever its layout.

    Only a few lines are split into cells. Digits and separators are ASCII in any encoding.
    """
    if path.stat().st_size < MAX_ITEMS**2 or unpacked_path(path) != path:
        return
    with path.open(encoding="ascii", errors="replace") as file:
        filled = (line for line in file if line.strip(f" \n\0{SEPARATORS}"))
        first = list(islice(filled, TOP))
        last = deque(enumerate(islice(filled, MAX_ITEMS + TOP), start=TOP + 1), maxlen=TOP)
    if not last or last[-1][0] <= MAX_ITEMS or max(map(len, [first[-1], last[-1][1]])) < MAX_ITEMS:
        return
    text = "".join([*first, *(line for _, line in last)]).replace("\0", "")
    table = _as_table(text, is_lists=False)
    edge = table.cells[TOP // 2 : -TOP // 2, 0]  # clear of any title and notes
    has_corner = not all(map(NUMBER.fullmatch, table.cells[: TOP // 2, 0]))
    may_be_labels = len(set(edge)) == len(edge) and (has_corner or "".join(edge).isdigit())
    n_items = min(last[-1][0], table.width - may_be_labels)
    if n_items > MAX_ITEMS:
        raise InputError(
            f"The data have at least {n_items:,} items, and the limit is {MAX_ITEMS:,}. "
            "Fit a subset."
        )
