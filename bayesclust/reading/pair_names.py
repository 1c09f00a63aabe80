"""Names that hold two items: "cup_mug", or "How alike are these? - cup and mug".

No separator or language is assumed. A way of splitting the names is right if the same few labels
then turn up again and again, on both sides.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

Pairs = dict[int, tuple[str, str]]  # by the position of the name

GAP = re.compile(r"[\W_]+")
NUMBERING = re.compile(r"^[^\W\d]{0,4}\d+(_\d+)?[\W_]+")  # "3. ", "Q3_"
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(x|vs?)(?=\d)")
STEM = re.compile(r"^[^\W\d]+(?=\d+[\W_]\d+$)")  # "sim1_2"
PLAIN = str.maketrans("\u2013\u2014\u2018\u2019\u201c\u201d", "--''\"\"")  # dashes and quotes
FEWEST = 5  # four items have six pairs, and one may be missing
LONGEST = 400  # characters in a name


def split_pairs(names: Sequence[str]) -> Pairs:
    """The largest family of names that differ only in their two items."""
    plain = [" ".join(name.split()) if len(name) <= LONGEST else "" for name in names]
    unnumbered = [NUMBERING.sub("", name) for name in plain]
    spaced = [HUMP.sub("_", name) for name in plain]  # "CupMug", "1x2"
    spellings = [plain, *(own for own in (unnumbered, spaced) if own != plain)]
    if found := max((x for own in spellings for x in _splits(own)), key=_merit, default={}):
        return found
    # These two fit much else, such as a survey's Q1_1, Q1_2... or syllables, so they must be exact.
    stemless = [STEM.sub("", name) * bool(STEM.match(name)) for name in plain]
    joined = {at: name for at, name in enumerate(plain) if name.isalpha() and len(name) < 40}
    guesses = [*_splits(stemless), _recurring(joined, "")]
    return max(filter(_has_each_pair_once, guesses), key=_merit, default={})


def _has_each_pair_once(pairs: Pairs) -> bool:
    labels = {label for pair in pairs.values() for label in pair}
    return sorted(map(sorted, pairs.values())) == [*map(list, combinations(sorted(labels), 2))]


def _merit(pairs: Pairs) -> tuple[int, int, int]:
    """The most names, with the fewest labels, and those as whole as they can be."""
    labels = {label.casefold() for pair in pairs.values() for label in pair}
    return len(pairs), -len(labels), sum(map(len, labels))


def _commonest(parts: Iterable[Iterable[str]], most: int) -> list[str]:
    counts = Counter(part for own in parts for part in set(own))
    ranked = sorted(counts, key=lambda part: (-counts[part], -len(part), part))
    return [part for part in ranked[:most] if counts[part] >= FEWEST - 1]


def _beginnings(names: list[str]) -> list[str]:
    """Common beginnings that end at a gap. Of those that begin the same names, the two longest."""
    counts = Counter(name[: gap.end()] for name in names for gap in GAP.finditer(name))
    by_count: dict[int, list[str]] = {}
    for beginning in sorted(counts, key=len, reverse=True):
        by_count.setdefault(counts[beginning], []).append(beginning)
    common = sorted((count for count in by_count if count >= FEWEST), reverse=True)
    return ["", *(beginning for count in common[:3] for beginning in by_count[count][:2])]


def _middles(name: str) -> Iterator[str]:
    """Every stretch from one gap to another, such as " " and " and "."""
    gaps = list(GAP.finditer(name))[:20]
    for at, first in enumerate(gaps):
        yield from (name[first.start() : last.end()] for last in gaps[at:])


def _splits(names: list[str]) -> Iterator[Pairs]:
    # Of the same length, so that positions carry over.
    folded = [
        lower if len(lower := name.lower().translate(PLAIN)) == len(name) else name
        for name in names
    ]
    sample = folded[:: 1 + len(folded) // 300]
    endings = [ending[::-1] for ending in _beginnings([name[::-1] for name in sample])]
    for before, after in product(_beginnings(sample), endings):
        inner = {
            at: name[len(before) : len(name) - len(after)]
            for at, name in enumerate(folded)
            if name.startswith(before) and name.endswith(after)
        }
        some = list(inner.values())[:: 1 + len(inner) // 100]
        for middle in _commonest(map(_middles, some), 6):
            yield {
                at: (
                    names[at][len(before) :][: len(first)],
                    names[at][: len(names[at]) - len(after)][-len(second) :],
                )
                for at, (first, second) in _recurring(inner, middle).items()
            }


def _recurring(names: dict[int, str], middle: str) -> Pairs:
    """Split where both halves are best known, as a label may itself hold the separator."""
    ways = {
        at: [
            (name[: found.start()], name[found.start() + len(middle) :])
            for found in re.finditer(f"(?<=.)(?={re.escape(middle)}.)", name)
        ]
        for at, name in names.items()
    }
    uses = Counter(label for own in ways.values() for pair in own for label in pair)
    pairs = {
        at: max(own, key=lambda pair: min(uses[pair[0]], uses[pair[1]]))
        for at, own in ways.items()
        if own
    }
    uses = Counter(label for pair in pairs.values() for label in pair)
    pairs = {at: pair for at, pair in pairs.items() if min(uses[pair[0]], uses[pair[1]]) > 1}
    left, right = ({pair[side] for pair in pairs.values()} for side in (0, 1))
    n_labels = len(left | right)
    is_family = len(pairs) >= FEWEST and n_labels >= 4 and len(left ^ right) <= max(3, n_labels / 2)
    return pairs if is_family else {}
