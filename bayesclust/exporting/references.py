"""The works that a methods paragraph may cite, as text and as BibTeX."""

from collections.abc import Iterable
from typing import NamedTuple


class Work(NamedTuple):
    authors: tuple[str, ...]  # each as "Surname, I. N."
    year: int
    title: str
    source: str  # the journal, or the proceedings if there is no volume
    volume: int | None
    pages: tuple[int, int]

    @property
    def surnames(self) -> list[str]:
        return [author.partition(",")[0] for author in self.authors]

    @property
    def key(self) -> str:
        return f"{self.surnames[0].lower()}{self.year}"

    def in_text(self) -> str:
        first, *others = self.surnames
        authors = f"{first} et al." if len(others) > 1 else " & ".join(self.surnames)
        return f"{authors}, {self.year}"

    def in_list(self) -> str:
        *earlier, last = self.authors
        authors = f"{', '.join(earlier)}, & {last}" if earlier else last
        source = self.source if self.volume is None else f"{self.source}, {self.volume}"
        return f"{authors} ({self.year}). {self.title}. {source}, {self.pages[0]}–{self.pages[1]}."

    def as_bibtex(self) -> str:
        kind = "inproceedings"
        source = {"booktitle": self.source}
        if self.volume is not None:
            kind = "article"
            source = {"journal": self.source, "volume": str(self.volume)}
        fields = {
            "author": " and ".join(self.authors),
            "title": f"{{{self.title}}}",  # the braces keep its capitals
            **source,
            "pages": f"{self.pages[0]}--{self.pages[1]}",
            "year": self.year,
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        return f"@{kind}{{{self.key},\n{lines}}}\n"


CONTRAST_MODEL = Work(
    ("Tversky, A.",), 1977, "Features of similarity", "Psychological Review", 84, (327, 352)
)
CONTRAST_CLUSTERING = Work(
    ("Navarro, D. J.", "Lee, M. D."),
    2001,
    "Clustering using the contrast model",
    "Proceedings of the 23rd Annual Conference of the Cognitive Science Society",
    None,
    (686, 691),
)
ADDITIVE_CLUSTERING = Work(
    ("Shepard, R. N.", "Arabie, P."),
    1979,
    "Additive clustering: Representation of similarities as combinations of discrete overlapping "
    "properties",
    "Psychological Review",
    86,
    (87, 123),
)
INDIVIDUAL_DIFFERENCES = Work(
    ("Carroll, J. D.", "Arabie, P."),
    1983,
    "INDCLUS: An individual differences generalization of the ADCLUS model and the MAPCLUS "
    "algorithm",
    "Psychometrika",
    48,
    (157, 169),
)
GCC = Work(
    ("Myung, I. J.", "Balasubramanian, V.", "Pitt, M. A."),
    2000,
    "Counting probability distributions: Differential geometry and model selection",
    "Proceedings of the National Academy of Sciences",
    97,
    (11170, 11175),
)
BAGGED_POSTERIORS = Work(
    ("Huggins, J. H.", "Miller, J. W."),
    2023,
    "Reproducible model selection using bagged posteriors",
    "Bayesian Analysis",
    18,
    (79, 104),
)
NUTS = Work(
    ("Hoffman, M. D.", "Gelman, A."),
    2014,
    "The No-U-Turn sampler: Adaptively setting path lengths in Hamiltonian Monte Carlo",
    "Journal of Machine Learning Research",
    15,
    (1593, 1623),
)


def bibtex(works: Iterable[Work]) -> str:
    return "\n".join(work.as_bibtex() for work in works)
