"""Which column of a list of pairs holds the judgements, and which the participants."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.answers import decoder
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    how_to_name,
    is_bookkeeping,
    several_columns,
    squeezed,
    words_of,
)
from bayesclust.reading.item_columns import PairTable
from bayesclust.reading.options import Options
from bayesclust.reading.table import SAMPLE, is_index, is_missing, is_text, to_number

ANSWER = re.compile("response|resp|answer|rating|keys?|(dis)?similarity|judge?ment|choice|button")
LOGGED = re.compile(r"(.*\.)?response|.*\.keys", re.IGNORECASE)  # by jsPsych or PsychoPy
OTHER_ANSWER = re.compile("confidence|correct|prac(ti[cs]e)?|training")


def participant_column(long: LongTable, options: Options) -> int | None:
    who = find_column(long.header, "participant", options.columns)
    numbers_rows = who is not None and squeezed(long.header[who]) == "id"
    return None if numbers_rows and is_index(long.body.cells[:, who]) else who


def numeric_columns(long: LongTable, taken: Collection[int | None], options: Options) -> list[int]:
    """Those with a name, and mostly numbers once their answers are decoded."""
    decode, text = decoder(options.recode), long.body.text_columns()

    def is_numeric(at: int) -> bool:
        cells = [x for x in pd.unique(long.body.cells[:, at])[:SAMPLE] if not is_missing(x)]
        return bool(cells) and (at not in text or not any(is_text(decode(x)) for x in cells))

    return [
        at for at, name in enumerate(long.header) if name and at not in taken and is_numeric(at)
    ]


def _names_answer(name: str) -> bool:
    *before, last = words_of(name) or [""]
    return bool(ANSWER.fullmatch(last)) and not any(map(OTHER_ANSWER.fullmatch, before))


def value_column(
    found: PairTable, who: int | None, taken: Collection[int | None], options: Options
) -> int:
    """The one so named, or else the only one that could be a judgement."""
    long, given = found.long, options.columns
    header = [
        name * (at not in found.pair or "value" in given) for at, name in enumerate(long.header)
    ]
    named = find_column(header, "value", given)
    logged = [
        at for at, name in enumerate(header) if LOGGED.fullmatch(name) and _names_answer(name)
    ]
    if named is not None and ("value" in given or logged in ([], [named])):
        return named
    numeric = numeric_columns(long, taken, options)
    if named is not None:  # which may be part of the design, and not what anyone answered
        if rivals := [header[at] for at in logged if at in numeric and at != named]:
            raise several_columns("values", [*rivals, header[named]], "value")
        return named
    likely = [at for at in numeric if not is_bookkeeping(header[at])]
    answers = [at for at, name in enumerate(header) if at not in taken and _names_answer(name)]
    if len(answers) == 1 and (answers[0] in numeric or not likely):
        likely = answers
    if len(candidates := list(dict.fromkeys(likely + answers))) > 1:
        error = several_columns("values", [header[at] for at in candidates], "value")
        raise InputError(f"{error} If each is a participant's, pass {to_paste(layout='wide')}.")
    if likely and _could_be_judgement(found, who, likely[0]):
        return likely[0]
    if doubted := [header[at] for at in likely or numeric]:
        raise InputError(
            f"No column of values was found: {listed(doubted)} seems to describe the trials. If it "
            f"does hold the values, pass {to_paste(columns={'value': doubted[0]})}, or else name "
            "the column that does."
        )
    raise InputError(f"No column of values was found. {how_to_name('value')}")


def _could_be_judgement(found: PairTable, who: int | None, column: int) -> bool:
    """Not if it counts the trials, is constant for each person, or is a triplet's third item."""
    cells = found.long.body.cells
    own, first, second = cells[:, column], *cells[:, found.pair].T
    codes, distinct = pd.factorize(own)
    values = pd.Series(np.array([*map(to_number, distinct)])[codes])
    steps = values.groupby(np.zeros(len(own)) if who is None else cells[:, who]).diff().dropna()
    is_counter = len(steps) > 8 and ((steps == 1).mean() > 0.9 or (steps == 0).all())
    is_third = (
        {*distinct} <= {*first, *second}
        and len(own) > 200
        and not ((own == first) | (own == second)).any()
    )
    return not (is_counter and len(distinct) > 1) and not is_third
