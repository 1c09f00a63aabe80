"""Two classic data sets. README.md beside this file gives their sources and licence."""

from pathlib import Path
from typing import Any

from bayesclust.data.similarity import Similarity
from bayesclust.reading.read import read

__all__ = ["consonants", "kinship"]

_FOLDER = Path(__file__).parent


def load(name: str, **options: Any) -> Similarity:
    return read(_FOLDER / f"{name}.csv", **options)


def kinship() -> Similarity:
    """Load 85 free sortings of 15 kinship terms, collected by Rosenberg and Kim (1975).

    A pair's similarity is the proportion of participants who put it in one pile. These sortings
    are one of the six conditions that Navarro and Lee (2001) averaged, so results differ from
    their Table 1. The figures come from the R package clue (GPL-2).
    """
    return load("kinship")


def consonants() -> Similarity:
    """Load the confusions among 16 consonants heard in noise, from Miller and Nicely (1955).

    Values run from 0.007 to 0.432 with an SD of 0.076, so a stated σ needs to be well below
    that. The figures come from the R package clue (GPL-2).
    """
    return load("consonants")
