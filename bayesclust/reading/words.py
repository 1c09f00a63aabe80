"""What counts as a number, a word or a gap, and a table's distinct cells."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesclust.lazy import cached_property

MISSING = frozenset(["na", "n/a", "nan", "#n/a", "<na>", "null", "none", "."])
DASHES = "-\u2010\u2011–—− "
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
PLAIN_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"  # which Arrow converts at speed
FEW_WORDS = 50_000  # so many are all made Python's strings, and more only as they are needed


def is_missing(cell: str) -> bool:
    return not cell.strip(DASHES) or cell.casefold() in MISSING


def to_number(cell: str) -> float:
    """NaN for anything but a plain, finite number, with a decimal point or comma."""
    if not NUMBER.fullmatch(cell):
        return math.nan
    number = float(cell.replace(",", ".").replace("−", "-"))
    return number if math.isfinite(number) else math.nan


def is_text(cell: str) -> bool:
    return not is_missing(cell) and not NUMBER.fullmatch(cell)


def is_index(cells: Iterable[str]) -> bool:
    """Whether the cells count up from 0 or 1, as row numbers do, or as R's V1, V2... do."""
    return counts_up(np.array([to_number(cell.removeprefix("V")) for cell in cells]))


def counts_up(numbers: np.ndarray) -> bool:
    return bool(len(numbers) and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def spelling_key(cell: str) -> str:
    """The same for cells that differ only in case, spacing or the format of a number."""
    number = to_number(cell)
    return " ".join(cell.casefold().split()) if math.isnan(number) else repr(number)


def composed(text: str) -> str:
    """With an accented letter as one character. macOS keeps the two apart in its file names."""
    return unicodedata.normalize("NFC", text)


def as_text(value: Any) -> str:
    """As a file would hold it. Participant 1.0 is participant 1."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, tuple):  # two levels of a pivoted table's columns
        return " vs ".join(filter(None, map(as_text, value)))
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(value).strip()


def _cleaned(texts: pa.Array) -> pa.Array:
    stripped = pc.utf8_trim_whitespace(texts)
    if pc.all(pc.string_is_ascii(stripped)).as_py():
        return stripped
    return pa.array(map(composed, stripped.to_pylist()), pa.string())


class Words:
    """A table's distinct cells, so that each is looked at only once. A *code* is a place in here.

    Code 0 is the empty cell, and the other `texts` follow. Then come the `typed` numbers of a
    DataFrame, which are spelt out only where they serve as labels.
    """

    def __init__(self, texts: pa.Array, typed: np.ndarray | None = None) -> None:
        self._column = texts
        self.typed = np.zeros(0) if typed is None else typed

    @classmethod
    def of(
        cls, texts: Iterable[str] | pa.Array, typed: np.ndarray | None = None
    ) -> tuple[Self, np.ndarray]:
        """The words, and the code of each of these texts and then of each typed number."""
        given = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string())
        encoded = pa.concat_arrays([pa.array([""]), _cleaned(given)]).dictionary_encode()
        words = cls(encoded.dictionary, typed)
        typed_codes = np.arange(len(encoded.dictionary), len(words), dtype=np.int32)
        return words, np.append(encoded.indices.to_numpy()[1:], typed_codes)

    @classmethod
    def of_distinct(cls, texts: pa.Array) -> tuple[Self, np.ndarray]:
        """Like `of`, but texts that are clean need not be compared again."""
        if not _cleaned(texts).equals(texts):
            return cls.of(texts)
        is_filled = pc.not_equal(texts, "")
        words = cls(pa.concat_arrays([pa.array([""]), texts.filter(is_filled)]))
        mask = is_filled.to_numpy(zero_copy_only=False)
        return words, mask.cumsum(dtype=np.int32) * mask

    @cached_property
    def texts(self) -> np.ndarray:
        return self._column.to_numpy(zero_copy_only=False)

    def __len__(self) -> int:
        return len(self._column) + len(self.typed)

    def spell(self, codes: np.ndarray) -> Any:
        """The text of one code, or an array of text in the shape of an array of codes."""
        if len(self._column) <= FEW_WORDS and np.max(codes, initial=0) < len(self._column):
            return self.texts[codes]
        places, used = pd.factorize(np.ravel(codes))
        is_typed = used >= len(self._column)
        texts = np.empty(len(used), dtype=object)
        texts[~is_typed] = self._column.take(used[~is_typed]).to_numpy(zero_copy_only=False)
        texts[is_typed] = [*map(as_text, self.typed[used[is_typed] - len(self._column)])]
        return texts[places.reshape(np.shape(codes))]

    def containing(self, mark: str) -> np.ndarray:
        """A mask of the texts that do."""
        found = pc.match_substring(self._column, mark).to_numpy(zero_copy_only=False)
        return np.pad(found, (0, len(self.typed)))

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN for what is no finite number."""
        is_plain = pc.match_substring_regex(self._column, PLAIN_NUMBER)
        written = pc.if_else(is_plain, self._column, "nan").cast(pa.float64())
        numbers = np.append(written.to_numpy(), self.typed)
        others = np.flatnonzero(~is_plain.to_numpy(zero_copy_only=False))
        numbers[others] = [to_number(text) for text in self.spell(others)]
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def satisfy(self, test: Callable[[str], object]) -> np.ndarray:
        """A mask of the cells that are no numbers, and pass this test."""
        mask = np.isnan(self.numbers)
        mask[mask] = [bool(test(text)) for text in self.spell(np.flatnonzero(mask))]
        return mask

    @cached_property
    def is_text(self) -> np.ndarray:
        return self.satisfy(lambda text: not is_missing(text))

    @cached_property
    def is_number(self) -> np.ndarray:
        return ~np.isnan(self.numbers)


def distinct(codes: np.ndarray) -> np.ndarray:
    """The codes that occur, in rising order."""
    is_used = np.zeros(np.max(codes, initial=0) + 1, dtype=bool)
    is_used[codes.astype(np.intp)] = True
    return np.flatnonzero(is_used)
