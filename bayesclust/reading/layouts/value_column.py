"""Which column of a list of pairs holds the judgements."""

import re

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import decoder
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.roles import how_to_name, is_bookkeeping, several_columns, words_of
from bayesclust.reading.rows import Taken
from bayesclust.reading.table import SAMPLE
from bayesclust.reading.words import (
    distinct,
    is_missing,
    is_text,
)

ANSWER = re.compile("response|resp|answer|rating|keys?|(dis)?similarity|judge?ment|choice|button")
LOGGED = re.compile(r"(.*\.)?response|.*\.keys", re.IGNORECASE)  # by jsPsych or PsychoPy
OTHER_ANSWER = re.compile("confidence|correct|prac(ti[cs]e)?|training")


def numeric_columns(listing: Listing, taken: Taken, options: Options) -> list[int]:
    """Those with mostly numbers, once their answers are decoded."""
    decode = decoder(options.recode)
    body = listing.body
    text = body.text_columns()

    def is_numeric(at: int) -> bool:
        used = body.words.spell(distinct(body.codes[:, at])[:SAMPLE])
        cells = [cell for cell in used if not is_missing(cell)]
        return bool(cells) and (at not in text or not any(is_text(decode(cell)) for cell in cells))

    return [at for at in range(body.width) if at not in taken and is_numeric(at)]


def _names_answer(name: str) -> bool:
    *before, last = words_of(name) or [""]
    return bool(ANSWER.fullmatch(last)) and not any(map(OTHER_ANSWER.fullmatch, before))


def value_column(listing: Listing, pair: tuple[int, int], options: Options) -> int:
    """The one so named, or else the only one that could be a judgement."""
    header = listing.header
    taken = [*pair, listing.who, listing.group]
    named = listing.find("value", options.columns, pair)
    answers = [at for at, name in enumerate(header) if at not in taken and _names_answer(name)]
    logged = [at for at in answers if LOGGED.fullmatch(header[at])]
    if named is not None and ("value" in options.columns or logged in ([], [named])):
        return named
    numeric = [at for at in numeric_columns(listing, taken, options) if header[at]]
    if named is not None:  # which may be part of the design, and not what anyone answered
        rivals = [header[at] for at in logged if at in numeric and at != named]
        if rivals:
            raise several_columns("values", [*rivals, header[named]], "value")
        return named

    # A log has columns for the keys that ended its instructions, which no trial fills.
    answers = [at for at in answers if listing.body.codes[:, at].any()]
    likely = [at for at in numeric if not is_bookkeeping(header[at])]
    if len(answers) == 1 and (answers[0] in numeric or not likely):
        likely = answers
    candidates = list(dict.fromkeys(likely + answers))
    if len(candidates) > 1:
        error = several_columns("values", [header[at] for at in candidates], "value")
        if listing.who is not None:
            raise error
        raise InputError(f"{error} If each is a participant's, pass {to_paste(layout='wide')}.")
    if likely and _could_be_judgement(listing, pair, likely[0]):
        return likely[0]
    doubted = [header[at] for at in likely or numeric]
    if doubted:
        raise InputError(
            f"No column of values was found: {listed(doubted)} seems to describe the trials. If it "
            f"does hold the values, pass {to_paste(columns={'value': doubted[0]})}, or else name "
            "the column that does."
        )
    raise InputError(f"No column of values was found. {how_to_name('value')}")


def _could_be_judgement(listing: Listing, pair: tuple[int, int], column: int) -> bool:
    """Not if it counts the trials, is constant for each person, or is a triplet's third item."""
    codes = listing.body.codes
    own = codes[:, column]
    values = pd.Series(listing.body.words.numbers[own])
    people = np.zeros(len(own)) if listing.who is None else codes[:, listing.who]
    steps = values.groupby(people).diff().dropna()
    is_counter = len(steps) > 8 and ((steps == 1).mean() > 0.9 or (steps == 0).all())
    if is_counter and len(distinct(own)) > 1:
        return False
    items = codes[:, pair]
    is_an_item = np.isin(distinct(own), distinct(items)).all()
    return not (is_an_item and len(own) > 200 and (own[:, None] != items).all())
