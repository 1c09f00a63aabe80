"""The usual names of columns, and the roles that they play."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from bayesclust.errors import InputError, Note, Remark, listed
from bayesclust.pasting import to_paste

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
        "puid|participantuid|participation|responseid|sourceid",
    ],
    "value": [
        "(mean|average|avg)?((dis)?sim(ilarity|ilarities)?|dist(ances?)?|proximity)(rating|score)?",
        "(mean|average|avg)?(rating|score|value|response|judge?ment)s?",
    ],
    "pair": [f"({THING})?pairs?(name|label)?|comparison"],
    "item": [f"({THING})(label|name|title)?", f"({THING}){_ID}", "src"],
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
ANY_ROLE = re.compile("|".join(f"({name})" for names in NAMES.values() for name in names))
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


@lru_cache(maxsize=10_000)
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


def plays_any(name: str) -> bool:
    """Single letters, such as x and n, are as likely to be items."""
    return len(squeezed(name)) > 1 and bool(ANY_ROLE.fullmatch(squeezed(name)))


def find_column(header: Sequence[str], role: str, given: Mapping[str, str]) -> int | None:
    """The column that the user named for this role, or else the one whose name says so."""
    names = [squeezed(name) for name in header]
    if role in given:
        return column_called(header, given[role])
    taken = {squeezed(name) for name in given.values()}
    taken |= {name for at, name in enumerate(names) if str(at + 1) in given.values()}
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


def column_called(header: Sequence[str], wanted: str) -> int:
    """By its name, in any letter case and punctuation, or else by its number from 1."""
    names = [squeezed(name) for name in header]
    if wanted in header:
        return header.index(wanted)
    if squeezed(wanted) and squeezed(wanted) in names:
        return names.index(squeezed(wanted))
    if wanted.isdecimal() and 0 < int(wanted) <= len(header):
        return int(wanted) - 1
    raise InputError(f"There is no column {wanted!r}, only {listed(filter(None, header), 20)}.")


def how_to_name(*roles: str) -> str:
    return f"Say which with {to_paste(columns=dict.fromkeys(roles, ...))}."


def several_columns(what: str, names: Iterable[str], role: str) -> InputError:
    names = list(names)
    choices = " or ".join(to_paste(columns={role: name}) for name in names[:3])
    return InputError(
        f"The {what} could be in any of the columns {listed(names, 10)}. Say which, as in "
        f"{choices}."
    )


def named_pairs(header: Sequence[str]) -> list[tuple[int, int]]:
    """Columns whose names are counterparts, such as word1 and word2, or left and right."""
    names = [squeezed(name) for name in header]
    places = {name: at for at, name in reversed(list(enumerate(names)))}
    pairs = []
    for one, other in COUNTERPARTS:
        for at, name in enumerate(names):
            twins = []
            if name.endswith(one):
                twins.append(name.removesuffix(one) + other)
            if name.startswith(one):
                twins.append(other + name.removeprefix(one))
            if one.isdigit() and name.count(one) == 1:  # as in item1_name
                twins.append(name.replace(one, other))
            pairs += [(at, places[twin]) for twin in twins if twin in places]
    for at, name in enumerate(names):
        if places[name] < at and names.count(name) == 2 and plays("item", name):
            pairs.append((places[name], at))
    return list(dict.fromkeys(pairs))


def skipped_columns(names: Iterable[str], reason: str) -> tuple[Note, ...]:
    text = listed(name or "(no name)" for name in names)
    return (Remark("columns-skipped", f"Column {text} was skipped: {reason}."),) if text else ()
