"""Options written out for a message, ready to paste into Python or the command line."""

import json
import re
from collections.abc import Mapping
from typing import Any

from bayesclust.errors import as_list

SWITCHES = {
    "dissimilarity": {True: "--dissimilarity", False: "--similarity"},
    "diagonal": {True: "--diagonal", False: "--no-diagonal"},
}


def to_paste(**options: Any) -> str:
    """Options as Python takes them, and then as the command line does. `...` is for the user.

    >>> to_paste(missing=[98.0, 99.0], scale=(1, 7))
    'missing=[98, 99], scale=(1, 7) (--missing 98 --missing 99 --scale 1 7)'
    """
    keywords = ", ".join(f"{name}={_as_python(value)}" for name, value in options.items())
    flags = " ".join(_as_flags(name, value) for name, value in options.items())
    return f"{keywords} ({flags})"


def _as_python(value: Any) -> str:
    if isinstance(value, Mapping):
        entries = (f"{_as_python(key)}: {_as_python(entry)}" for key, entry in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_python, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_as_python, value)) + ")"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "..." if value is ... else _as_text(value)


def _as_flags(name: str, value: Any) -> str:
    if name in SWITCHES:
        return SWITCHES[name][value]
    flag = "--column" if name == "columns" else f"--{name}"
    if isinstance(value, tuple):
        return " ".join([flag, *map(_as_text, value)])
    if isinstance(value, Mapping):
        spelt = {...: "NUMBER" if name == "recode" else "NAME", None: "NA"}
        words = [
            f"{key}={spelt.get(entry, entry)}"
            for key, entries in value.items()
            for entry in as_list(entries)
        ]
    else:
        words = [_as_text(entry) for entry in as_list(value)]
    return " ".join(f"{flag} {_quoted(word)}" for word in words)


def _as_text(value: Any) -> str:
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def _quoted(word: str) -> str:
    """Double quotes serve in Windows' command prompt and in Unix shells alike."""
    if re.fullmatch(r"[\w.=-]+", word):
        return word
    word = re.sub(r'(\\*)("|`|\Z)', lambda end: 2 * end[1] + (end[2] and f"\\{end[2]}"), word)
    # A Unix shell leaves $ and ! alone just before a closing quote.
    return '"' + re.sub(r"([$!])(\w)", r'\1"\2"', word) + '"'
