"""What the names in a file say about whether larger values mean more alike."""

import re
from dataclasses import replace

from bayesclust.data.parsed import Clue, Parsed
from bayesclust.reading.roles import words_of

DISTANCE = re.compile(r"(mean|avg)?(dis+im\w*|dist|distances?|distmat\w*|rdms?|rdmutv|diss)")
DIFFERENCE = re.compile(r"diff|differen(t|ces?)|unlike|distant")
SIMILARITY = re.compile(r"(mean|avg)?(sim|similar\w*)|alike|likeness|same|identical")
ANCHOR = re.compile(r"(-?\d+)\s*[=:]\s*([^\d=]+)")  # as in "1 = very different, 7 = the same"


def with_clue(parsed: Parsed, clue: Clue) -> Parsed:
    return parsed if parsed.is_computed else replace(parsed, clues=(*parsed.clues, clue))


def by_convention(parsed: Parsed, what: str, *, dissimilarity: bool = True) -> Parsed:
    kind = "dissimilarities" if dissimilarity else "similarities"
    return with_clue(parsed, Clue(dissimilarity, "plain", f"{what} holds {kind} by convention"))


def names_distances(name: str) -> bool:
    return any(map(DISTANCE.fullmatch, words_of(name)))


def with_name_as_clue(parsed: Parsed, name: str) -> Parsed:
    """From the name of a file, a sheet or a variable."""
    if not names_distances(name) or any(clue.dissimilarity for clue in parsed.clues):
        return parsed
    return with_clue(parsed, Clue(True, "hint", f"of the name {name!r}"))


def column_clues(wording: str, name: str) -> tuple[Clue, ...]:
    """From the words that head the values. "How similar or different?" says nothing."""
    anchors = ANCHOR.findall(wording)
    if len(anchors) == 1:  # it may be of either end
        return ()
    if anchors:  # the top of the scale says what a large value means
        wording = max(anchors, key=lambda anchor: int(anchor[0]))[1]
    words = words_of(wording)
    says_less = any(DISTANCE.fullmatch(word) or DIFFERENCE.fullmatch(word) for word in words)
    says_more = any(map(SIMILARITY.fullmatch, words))
    if "not" in words:
        says_less, says_more = says_more, says_less
    if says_less == says_more:
        return ()
    return (Clue(says_less, "plain", f"a column is named {name[:80]!r}"),)
