"""Users' labels in a figure: as typed, in a font that has their characters, and within bounds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from os.path import commonprefix
from typing import Any

from matplotlib import rcParams
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import (
    FontEntry,
    FontProperties,
    findfont,
    findSystemFonts,
    fontManager,
    get_font,
)
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike

from bayesclust.display.blocks import printable

POINTS_PER_INCH = 72
SMALLEST = 5  # points; a smaller label cannot be read in print
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_WORD = 8  # characters, that are kept before the first that differs
REGULAR_WEIGHTS = range(300, 501)
Size = float | str  # in points, or a word such as "small"


def _lacked_by(font_file: str, characters: frozenset[str]) -> frozenset[str]:
    face = get_font(font_file)
    return frozenset(one for one in characters if not face.get_char_index(ord(one)))


@cache
def _regular_fonts() -> list[FontEntry]:
    """Those without serifs come first."""
    # Matplotlib lists the system's fonts only once, and so misses any that were installed since.
    known = {entry.fname for entry in fontManager.ttflist}
    for path in set(findSystemFonts()) - known:
        with suppress(OSError, RuntimeError):  # such as a font of bitmaps
            fontManager.addfont(path)
    regular = [
        entry
        for entry in fontManager.ttflist
        if entry.style == "normal"
        and entry.weight in REGULAR_WEIGHTS
        and "lastresort" not in entry.name.lower().replace(" ", "")  # it has a box for everything
    ]
    return sorted(regular, key=lambda entry: ("Sans" not in entry.name, entry.name))


@lru_cache(maxsize=64)
def _fallbacks(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """As few font families as will draw these characters, and the characters that none has."""
    families: list[str] = []
    if not characters:
        return families, characters
    lacked: dict[str, frozenset[str]] = {}
    for entry in _regular_fonts():
        with suppress(OSError, RuntimeError):  # it has been removed
            lacked.setdefault(entry.name, _lacked_by(entry.fname, characters))
    while True:
        best = min(lacked, key=lambda family: len(lacked[family] & characters))
        if characters <= lacked[best]:
            return families, characters
        families.append(best)
        characters &= lacked[best]


def _unusual_characters(labels: Iterable[object]) -> frozenset[str]:
    characters = frozenset("".join(printable(str(label)) for label in labels))
    return _lacked_by(findfont(FontProperties()), characters)


def undrawable(labels: Iterable[object]) -> list[str]:
    """The characters of these labels that no installed font has."""
    return sorted(_fallbacks(_unusual_characters(labels))[1])


def _families(labels: Iterable[object]) -> list[str]:
    return [*rcParams["font.family"], *_fallbacks(_unusual_characters(labels))[0]]


def has_fallbacks(figure: Figure) -> bool:
    return any(
        len(text.get_fontfamily()) > len(rcParams["font.family"]) for text in figure.findobj(Text)
    )


def font_for(labels: Iterable[object], size: Size = "medium") -> FontProperties:
    return FontProperties(family=_families(labels), size=size)


def as_typed(texts: Iterable[Text]) -> None:
    """Give these texts a font, and stop Matplotlib from reading them as mathematics."""
    texts = list(texts)
    families = _families(text.get_text() for text in texts)
    for text in texts:
        text.set(text=printable(text.get_text()), family=families, **LITERAL)


def label_ticks(
    axis: Axis,
    labels: Iterable[object],
    size: Size = "medium",
    rotation: float = 0,
    positions: ArrayLike | None = None,
) -> None:
    texts = [printable(str(label)) for label in labels]
    axis.set_ticks(
        range(len(texts)) if positions is None else positions,
        texts,
        fontproperties=font_for(texts, size),
        rotation=rotation,
        **LITERAL,
    )
    axis.set_tick_params(length=0)


def inches(text: str, font: FontProperties) -> float:
    width, _, _ = text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)
    return width / POINTS_PER_INCH


def text_width(labels: Iterable[object], size: Size = "medium") -> float:
    """How many inches the longest label takes."""
    texts = [str(label) for label in labels]
    font = font_for(texts, size)
    return max((inches(text, font) for text in texts), default=0)


def size_within(spacing: float, largest: Size = "medium") -> float:
    """The size, in points, of labels that stand so many inches apart."""
    usual = FontProperties(size=largest).get_size_in_points()
    return min(usual, 0.95 * spacing * POINTS_PER_INCH)


def shortened(labels: Iterable[object], room: float, size: Size = "medium") -> list[str]:
    """Labels of at most `room` inches, which can still be told apart.

    A label that is too long loses its middle, or its start if only the middle sets it apart.
    """
    texts = [str(label) for label in labels]
    font = font_for(texts, size)
    originals = defaultdict(set)
    for text in texts:
        originals[_shortened(text, room, font)].add(text)
    short_forms = {}
    for short, alike in originals.items():
        if len(alike) == 1:
            short_forms[alike.pop()] = short
            continue
        start = len(commonprefix(list(alike)))  # noqa: RUF071 (it is characters that we want)
        for text in alike:
            from_word = text.rfind(" ", max(start - LONGEST_WORD, 0), start) + 1 or start
            short_forms[text] = _shortened(f"…{text[from_word:]}", room, font)
    return [short_forms[text] for text in texts]


def _shortened(text: str, room: float, font: FontProperties) -> str:
    short = text
    while inches(short, font) > room and len(short) > 4:
        n_kept = max(int((len(short) - 1) * room / inches(short, font)), 3)
        n_last = n_kept // 3
        short = f"{text[: n_kept - n_last]}…{text[-n_last:]}"
    return short


def wrapped(words: Sequence[str], room: float, font: FontProperties) -> list[str]:
    """Lines of at most `room` inches, which break only between these words."""
    lines: list[str] = []
    for word in words:
        if lines and inches(f"{lines[-1]} {word}", font) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(_shortened(word, room, font))
    return lines
