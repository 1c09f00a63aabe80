"""Long tables: which column plays which role, and which cells name the same item."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, Note, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.table import NUMBER, TOP, Table, spelling_key

PERSON = "participant|subject|subj|sub|rater|judge|user|respondent|sorter|assessor|worker|observer"
THING = "item|card|stimulus|stimuli|stim|object|word|term|product|sample"
PILE = "pile|category|group|cluster"
SHOWN = f"{THING}|image|img|picture|target|face|sound"  # in a trial
_ID = "(id|index|number|no|nr|code)"
# For each role, patterns for a header's letters and digits, best first.
NAMES = {
    "participant": [
        f"({PERSON}){_ID}",
        f"({PERSON})(name)?",
        "pid|ppt|pp|person",
        "id",
        # What survey, recruiting and experiment platforms call them:
        "prolificp?id|participantprivateid|sonaid|mturkid",
        "uniqu?e?id|runid|participantpublicid",
    ],
    "value": [
        "(mean|average|avg)?((dis)?sim(ilarity|ilarities)?|dist(ances?)?|proximity)(rating|score)?",
        "(mean|average|avg)?(rating|score|value|response|judge?ment)s?",
    ],
    "pair": [f"({THING})?pairs?(name|label)?|comparison"],
    "item": [f"({THING})(label|name|title)?", f"({THING}){_ID}"],
    "group": ["group"],
    "pile": [f"({PILE}){_ID}", f"({PILE})(label|name|title)?"],
    **{axis: [f"(pos|position|coord|final|end)?{axis}(pos|position|coord)?"] for axis in "xyz"},
    **{
        role: [f"({SHOWN})?({words})({SHOWN}|id|index|label|name)?" for words in tiers]
        for role, tiers in {
            "anchor": ["anchor|head|ref(erence)?|query|probe|standard|cue", "target|cent(er|re)"],
            "chosen": [
                "chosen|winner|closer|closest|near(er|est)?|positive|moresimilar|"
                "choice|resp(onse)?|answer|selected|selection|picked"
            ],
            "other": [
                "other|loser|far(ther)?|further|neg(ative)?|lesssimilar|rejected|(un|not)chosen"
            ],
            "odd": ["odd(one)?(out)?|oddball|outlier"],
        }.items()
    },
    "count": ["n|counts?|freq(uency)?|times|votes|n?repeats|n(trials|responses)"],
}
# A column with such a word in its name describes the trial or the person, and is no judgement.
BOOKKEEPING = re.compile(
    "t|rts?|ms|msec|secs?|seconds|.*time(stamp|ms|sec)?|latency|duration|elapsed|started|stopped|"
    "onset|frame(rate)?|date|trial.*|order|block|session|run|row|id|this|age|sex|gender|progress|"
    "condition|correct|confidence|unnamed"
)
NUMBERING = re.compile("(pair|item)?(index|idx|no|nr|num|number)")
TOTAL = re.compile("(grand|row|col|column)?(totals?|sums?)")
AVERAGE = re.compile(
    "all|overall|(row|col|column|human|group)?(means?|average|avg|median)(rating)?"
)
SUMMARY = re.compile(f"{TOTAL.pattern}|{AVERAGE.pattern}|n|sd|std|stdev|sem?")
COUNTERPARTS = [
    *[("1", "2"), ("a", "b"), ("i", "j"), ("x", "y"), ("left", "right"), ("first", "second")],
    *[("from", "to"), ("source", "target"), ("row", "col"), ("row", "column")],
]


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def words_of(name: str) -> list[str]:
    """Split at punctuation and at camelCase's humps."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_bookkeeping(name: str) -> bool:
    words = words_of(name)
    return any(map(BOOKKEEPING.fullmatch, words)) or bool(NUMBERING.fullmatch("".join(words)))


def is_summary(name: str) -> bool:
    return bool(SUMMARY.fullmatch(squeezed(name)))


def plays(role: str, name: str) -> bool:
    return any(re.fullmatch(pattern, squeezed(name)) for pattern in NAMES[role])


def find_column(header: list[str], role: str, given: Mapping[str, str]) -> int | None:
    """The column that the user named for this role, or else the one whose name says so."""
    names = [squeezed(name) for name in header]
    if role in given:
        wanted = given[role]
        if wanted not in header and (not squeezed(wanted) or squeezed(wanted) not in names):
            raise InputError(
                f"There is no column {wanted!r}, only {listed(filter(None, header), 20)}."
            )
        return header.index(wanted) if wanted in header else names.index(squeezed(wanted))
    taken = {squeezed(name) for name in given.values()}
    for pattern in NAMES.get(role, []):
        found = [
            at for at, name in enumerate(names) if re.fullmatch(pattern, name) and name not in taken
        ]
        if len(found) > 1 and role != "group":  # which data can do without
            what = "answer" if role in ("chosen", "odd") else role
            raise several_columns(what, [header[at] for at in found], role)
        if found:
            return found[0]
    return None


def how_to_name(*roles: str) -> str:
    return f"Say which with {to_paste(columns=dict.fromkeys(roles, ...))}."


def several_columns(what: str, names: Iterable[str], role: str) -> InputError:
    names = list(names)
    choices = " or ".join(to_paste(columns={role: name}) for name in names[:3])
    return InputError(
        f"The {what} could be in any of the columns {listed(names, 10)}. Say which, as in "
        f"{choices}."
    )


def named_pairs(header: list[str]) -> list[tuple[int, int]]:
    """Columns whose names are counterparts, such as word1 and word2, or left and right."""
    names, pairs = [squeezed(name) for name in header], []
    for one, other in COUNTERPARTS:
        for at, name in enumerate(names):
            stems = name.removesuffix(one) + other, other + name.removeprefix(one)
            twins = stems[:1] * name.endswith(one) + stems[1:] * name.startswith(one)
            pairs += [(at, names.index(twin)) for twin in twins if twin in names]
    return list(dict.fromkeys(pairs))


def row_with_names(table: Table, given: Mapping[str, str]) -> int | None:
    """The first row that holds any of the names that the user gave."""
    wanted = {squeezed(name) for name in given.values()}
    rows = enumerate(table.cells[:TOP])
    return next((at for at, row in rows if wanted & {squeezed(cell) for cell in row if cell}), None)


def locate(table: Table, name: str) -> tuple[int, int]:
    """The row and the column of the header's cell with this name."""
    if (row := row_with_names(table, {"named": name})) is None:
        raise InputError(f"There is no column {name!r}.")
    return row, find_column(list(table.cells[row]), "named", {"named": name}) or 0


def take_column(table: Table, name: str) -> tuple[Table, np.ndarray]:
    """The table without this column, and its cells under the header."""
    header, column = locate(table, name)
    is_body = (table.cells != table.cells[header]).any(axis=1) & (table.rows > table.rows[header])
    return table.without_column(column), table.cells[is_body, column]


def row_with_role(table: Table, role: str, given: Mapping[str, str]) -> int | None:
    """The header: the row with a name that the user gave, or else one for this role."""
    if (row := row_with_names(table, given)) is not None:
        return row
    rows = enumerate(table.cells[:TOP])
    return next((at for at, row in rows if any(plays(role, cell) for cell in row[:200])), None)


def skipped_columns(names: Iterable[str], reason: str) -> tuple[Note, ...]:
    text = listed(name or "(no name)" for name in names)
    return (Remark("columns-skipped", f"Column {text} was skipped: {reason}."),) if text else ()


@dataclass(frozen=True)
class LongTable:
    header: list[str]
    body: Table

    def keeping(self, rows: slice | np.ndarray) -> "LongTable":
        return LongTable(self.header, self.body.keeping(rows))

    def filled_down(self, column: int) -> "LongTable":
        """A name may stand only beside the first of its rows."""
        cells = self.body.cells.copy()
        named = np.where(cells[:, column] != "", np.arange(len(cells)), 0)
        cells[:, column] = cells[np.maximum.accumulate(named), column]
        return LongTable(self.header, replace(self.body, cells=cells))

    def without_more_headers(self) -> "LongTable":
        """Surveys put the questions' wording, and Qualtrics their codes, under the names."""
        names, start = np.array([*map(squeezed, self.header)], dtype=object), 0
        for at, row in enumerate(self.body.cells[:2]):
            repeats = (names == np.array([*map(squeezed, row)], dtype=object)) & (names != "")
            is_wording = repeats.any() and not any(map(NUMBER.fullmatch, row[repeats]))
            if any(cell.lower().startswith('{"importid"') for cell in row) or (
                is_wording and not at
            ):
                start = at + 1
        if start == len(self.body.cells):
            raise InputError("There are no data under the header.")
        return self.keeping(slice(start, None))

    def required(self, column: int) -> np.ndarray:
        cells = self.body.cells[:, column]
        if len(empty := np.flatnonzero(cells == "")):
            raise InputError(
                f"Row {self.body.rows[empty[0]]} has nothing in column {self.header[column]!r}."
            )
        return cells

    def participants(self, column: int) -> tuple[np.ndarray, tuple[str, ...]]:
        codes, names = pd.factorize(self.required(column))
        keys, _ = pd.factorize(np.array([name.casefold() for name in names], dtype=object))
        return keys[codes], tuple(names[np.unique(keys, return_index=True)[1]])


def number_spellings(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's code, the spellings, and a number for each that "Cat" shares with "cat"."""
    codes, spellings = pd.factorize(cells)
    keys, _ = pd.factorize(np.array([*map(spelling_key, spellings)], dtype=object))
    return codes, spellings, keys


def identify_items(
    cells: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, tuple[str, ...], tuple[Note, ...]]:
    """Number the items in order of appearance. Return the codes, the labels and any remark.

    "Cat" and "cat" are one item, unless some group (a pair, or one person's sorting) holds both,
    which shows that such differences matter in this file.
    """
    codes, spellings, keys = number_spellings(cells)
    variants = pd.DataFrame({"group": group, "key": keys[codes], "code": codes})
    if (
        len({*keys}) == len(spellings)
        or variants.drop_duplicates().duplicated(["group", "key"]).any()
    ):
        return codes, tuple(spellings), ()
    uses = pd.DataFrame({"key": keys, "count": np.bincount(codes)})
    labels = spellings[uses.groupby("key")["count"].idxmax().to_numpy()]
    rare = [at for at, spelling in enumerate(spellings) if spelling != labels[keys[at]]]
    note = Remark(
        "spellings-merged",
        f"{listed(spellings[rare])} was read as {listed(labels[keys[rare]])}: the labels differ "
        "only in case, spacing or number format.",
    )
    return keys[codes], tuple(labels), (note,)


def identify_pairs(pairs: np.ndarray) -> tuple[np.ndarray, tuple[str, ...], tuple[Note, ...]]:
    """`identify_items` for a row per pair. The codes come as the first items and the second."""
    codes, labels, notes = identify_items(pairs.ravel(), np.arange(pairs.size) // 2)
    return codes.reshape(-1, 2).T, labels, notes
