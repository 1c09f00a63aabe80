"""Random studies, the rows that each layout makes of them, and what they must read as."""

import bz2
import csv
import gzip
import io
import json
import lzma
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

WORDS = "cup|mug|fork|polar bear|sock|hat|crème|T-shirt|oak tree|Œuf|salt and pepper|ice_cream"
SCALE = ["Not alike", "Barely alike", "Somewhat alike", "Quite alike", "Very alike"]
RECODE = {word: at + 1 for at, word in enumerate(SCALE)}


@dataclass
class Study:
    labels: list
    people: list
    ratings: np.ndarray  # people × items × items, from 1 to 5
    piles: np.ndarray  # people × items
    places: np.ndarray  # people × items × 2
    counts: np.ndarray  # stimuli × responses
    pairs: list  # in a random order and direction

    @classmethod
    def draw(cls, seed):
        rng = np.random.default_rng(seed)
        n, k = rng.integers(4, 10), rng.integers(3, 7)
        ratings = np.triu(rng.integers(1, 6, (k, n, n)), 1)
        pairs = [
            tuple(rng.permutation(pair)) for pair in rng.permutation([*combinations(range(n), 2)])
        ]
        piles = rng.integers(0, 3, (k, n))
        piles[:, :2] = [0, 1]
        return cls(
            [*map(str, rng.permutation(WORDS.split("|"))[:n])],
            [f"P{at + 1}" for at in range(k)],
            ratings + ratings.swapaxes(1, 2),
            piles,
            rng.normal(size=(k, n, 2)).round(3),
            rng.integers(0, 5, (n, n)) + np.diag(rng.integers(20, 30, n)),
            pairs,
        )

    def trials(self):
        for (at, who), (i, j) in product(enumerate(self.people), self.pairs):
            yield who, self.labels[i], self.labels[j], self.ratings[at, i, j]

    def pair_names(self, pattern):
        return [pattern.format(self.labels[i], self.labels[j]) for i, j in self.pairs]

    def answers(self, at):
        return [self.ratings[at, i, j] for i, j in self.pairs]

    def matrix(self, at, diagonal=""):
        return [
            [diagonal if i == j else value for j, value in enumerate(row)]
            for i, row in enumerate(self.ratings[at])
        ]

    def labelled(self, rows):
        return [[label, *row] for label, row in zip(self.labels, rows, strict=True)]

    def lists(self, at):
        return [[*np.array(self.labels)[self.piles[at] == x]] for x in np.unique(self.piles[at])]

    def odd_ones_out(self):
        """Each person's trials: the three items as shown, and the place of the odd one."""
        rng = np.random.default_rng(0)
        for who, shown in product(self.people, [*combinations(self.labels, 3)] * 2):
            yield who, [*map(str, rng.permutation(shown))], int(rng.integers(3))

    def shares_of_wins(self):
        wins = pd.DataFrame(0, self.labels, self.labels)
        for _, shown, odd in self.odd_ones_out():
            one, other = shown[:odd] + shown[odd + 1 :]
            wins.loc[one, other] += 1
        return (wins + wins.T).to_numpy() / (2 * len(self.people) * (len(self.labels) - 2))

    def expected(self, kind):
        """Each participant's matrix, or the one matrix, by plain formulae."""
        if kind == "triplets":
            return np.array([self.shares_of_wins()] * len(self.people))
        if kind == "confusions":
            shares = self.counts / self.counts.sum(axis=1, keepdims=True)
            return ((shares + shares.T) / np.add.outer(*[shares.diagonal()] * 2))[None]
        return {
            "ratings": self.ratings,
            "matrix": self.ratings[:1],
            "piles": self.piles[:, :, None] == self.piles[:, None],
            "places": np.linalg.norm(self.places[:, :, None] - self.places[:, None], axis=-1),
        }[kind].astype(float)

    def check(self, data, kind):
        expected = self.expected(kind)
        assert len(data.participants) == (len(expected) if len(expected) > 1 else 0)
        own = [label.casefold() for label in data.labels]
        order = None
        if own[0].isdigit():  # counted from 0 if there were no labels, and from 1 on cards
            order = np.argsort([*map(int, own)])
        if order is None:
            assert sorted(own) == sorted(label.casefold() for label in self.labels)
            order = [own.index(label.casefold()) for label in self.labels]
        off_diagonal = ~np.eye(len(order), dtype=bool)
        means = data.scale.to_raw(data.values)[np.ix_(order, order)]
        assert_allclose(means[off_diagonal], expected.mean(axis=0)[off_diagonal], atol=1e-9)
        assert data.scale.dissimilarity == (kind == "places")


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


def each(study):
    return enumerate(study.people)


def wide(pattern, answer=lambda x: x):
    return lambda s: [
        ["participant", "age", *s.pair_names(pattern)],
        *([who, 20 + at, *map(answer, s.answers(at))] for at, who in each(s)),
    ]


def qualtrics(s):
    names = ["StartDate", "Progress", "ResponseId", *(f"Q1_{at + 1}" for at in range(len(s.pairs)))]
    return [
        names,
        ["Start Date", "Progress", "Response ID", *s.pair_names("How alike are these? - {} vs {}")],
        [json.dumps({"ImportId": name}) for name in names],
        *(["2026-03-01 10:00:00", 100, f"R_{who}", *s.answers(at)] for at, who in each(s)),
    ]


def jspsych(s):
    rows = [
        [
            "trial_type",
            "trial_index",
            "rt",
            "stimulus",
            "response",
            "left",
            "right",
            "subject",
            "group",
        ]
    ]
    for at, (who, one, other, value) in enumerate(s.trials()):
        if at % len(s.pairs) == 0:
            rows.append(
                [
                    "instructions",
                    at,
                    900,
                    "<p>Welcome,\n" + "rate each.\n" * 8,
                    " ",
                    "",
                    "",
                    who,
                    "A",
                ]
            )
        rows.append(["fixation", at, "null", "+", "null", "", "", who, "A"])
        rows.append(
            ["likert", at, 700 + at, "", json.dumps({"Q0": int(value)}), one, other, who, "A"]
        )
    return rows


def psychopy(s):
    return [
        [
            "stimA",
            "stimB",
            "trials.thisN",
            "prac.response",
            "slider.rt",
            "slider.response",
            "participant",
            "frameRate",
        ],
        ["pen", "ink", "", "", 0.9, "", s.people[0], 59.9],
        *(
            [a, b, at, "", 1.5 + at, value, who, 59.9]
            for at, (who, a, b, value) in enumerate(s.trials())
        ),
    ]


def blocks(title=True, header=True, half=False):
    def rows(s):
        for at, who in each(s):
            yield from [[], [who]][: 1 + title]
            if header:
                yield ["", *s.labels]
            yield from s.labelled(
                row[: i if half else None] for i, row in enumerate(s.matrix(at, 5))
            )

    return rows


def with_margins(rows, names, name="Total"):
    frame = pd.DataFrame(rows, names, names)
    frame[name] = frame.sum(axis=1)
    frame.loc[name] = frame.sum()
    return [["", *frame.columns], *map(list, frame.itertuples())]


def counted_pairs(s):
    return [(s.labels[i], s.labels[j], count) for (i, j), count in np.ndenumerate(s.counts)]


def psychopy_with_blanks(s):
    """A trial that timed out is run again, and other routines have rows and keys of their own."""
    rows = [["left", "right", "welcome.keys", "key_resp.keys", "key_resp.rt", "participant"]]
    for at, (who, one, other, value) in enumerate(s.trials()):
        if at % len(s.pairs) == 0:
            rows.append(["", "", "space", "", "", who])
        if at % 4 == 0:
            rows.append([one, other, "", ["None", ""][at % 8 > 0], "", who])
        rows.append([one, other, "", value, 1.5 + at, who])
    return rows


def rater_columns(names, first=("word 1", "word 2"), pair=lambda one, other: [one, other]):
    return lambda s: [
        [*first, "Mean rating", *names(s)],
        *(
            [*pair(s.labels[i], s.labels[j]), s.ratings[:, i, j].mean(), *s.ratings[:, i, j]]
            for i, j in s.pairs
        ),
    ]


def numbers_from_1(s):
    return range(1, len(s.people) + 1)


def triplets(header, row):
    def rows(s):
        yield header
        for at, (who, shown, odd) in enumerate(s.odd_ones_out()):
            yield [who, *row(shown, odd)]
            if at % 9 == 0:  # a catch trial
                yield [who, *row([shown[0], *shown[:2]], 2)]

    return rows


def free_sort(s):
    def places(own):
        located = zip(s.labels, own.tolist(), strict=True)
        return as_json([{"src": label, "x": x, "y": y} for label, (x, y) in located])

    return [
        ["subject", "trial_type", "init_locations", "final_locations"],
        *([who, "free-sort", places(s.places[0]), places(s.places[at])] for at, who in each(s)),
    ]


def pile_word(at, pile):
    return ["warm;round", "sharp", "soft and dry", "tall", "old"][(at + pile) % 5]


WIDE, STACK, PILES = {"layout": "wide"}, {"layout": "stack"}, {"layout": "piles"}
CONFUSIONS, PLACES = {"layout": "confusions"}, {"layout": "coordinates"}
# Each layout's rows, what they hold, and the options that a user could be asked for.
LAYOUTS = {
    "square": (lambda s: [["", *s.labels], *s.labelled(s.matrix(0))], "matrix", {}),
    "square, two levels": (
        lambda s: [
            ["", "", *s.labels],
            ["", "", *(f"no {at}" for at in range(len(s.labels)))],
            *([label, f"no {at}", *s.matrix(0)[at]] for at, label in enumerate(s.labels)),
        ],
        "matrix",
        {},
    ),
    "pairs": (lambda s: [["participant", "item1", "item2", "rating"], *s.trials()], "ratings", {}),
    "pairs, one name twice": (
        lambda s: [["judge", "sample", "sample", "score"], *s.trials()],
        "ratings",
        {},
    ),
    "pairs in a list": (
        lambda s: [
            ["subject", "stimuli", "response"],
            *([who, as_json([one, other]), value] for who, one, other, value in s.trials()),
        ],
        "ratings",
        {},
    ),
    "PsychoPy with blanks": (psychopy_with_blanks, "ratings", {}),
    "rater columns, numbered": (rater_columns(numbers_from_1), "ratings", {}),
    "rater columns, unnamed": (rater_columns(lambda s: [""] * len(s.people)), "ratings", {}),
    "rater columns, one of pairs": (
        rater_columns(lambda s: s.people, ["pair"], lambda one, other: [f"{one} vs {other}"]),
        "ratings",
        WIDE,
    ),
    "stack, as in SPSS": (
        lambda s: [
            [*s.labels, "who"],
            *(
                [*row[: i + 1], *[""] * (len(row) - i - 1), at + 1]
                for at, _ in each(s)
                for i, row in enumerate(s.matrix(at, 5))
            ),
        ],
        "ratings",
        STACK,
    ),
    "sortings by row": (
        lambda s: [["participant", *s.labels], *([who, *s.piles[at]] for at, who in each(s))],
        "piles",
        {"layout": "sortings-by-row"},
    ),
    "sortings by column, in words": (
        lambda s: [
            ["", *s.people],
            *s.labelled([pile_word(*own) for own in enumerate(row)] for row in s.piles.T),
        ],
        "piles",
        {"layout": "sortings-by-column"},
    ),
    "sortings, long": (
        lambda s: [
            ["user", "card", "category"],
            *(
                [who, x, pile_word(at, s.piles[at, i])]
                for at, who in each(s)
                for i, x in enumerate(s.labels)
            ),
        ],
        "piles",
        {"layout": "sortings-long"},
    ),
    "piles of numbered cards": (
        lambda s: [
            [at + 1, pile_word(at, pile), *np.flatnonzero(s.piles[at] == pile) + 1]
            for at, _ in each(s)
            for pile in np.unique(s.piles[at])
        ],
        "piles",
        PILES,
    ),
    "triplets": (
        triplets(
            ["participation", "left", "middle", "right", "odd"],
            lambda shown, odd: [*shown, shown[odd]],
        ),
        "triplets",
        {},
    ),
    "triplets in a list, by place": (
        triplets(["subject", "stimulus", "choice"], lambda shown, odd: [as_json(shown), odd]),
        "triplets",
        {"layout": "triplets", "columns": {"odd": "choice"}},
    ),
    "jsPsych's free sort": (free_sort, "places", PLACES),
    "wide": (wide("{} | {}"), "ratings", WIDE),
    "wide, in a question": (wide("Wie ähnlich sind {} und {}?"), "ratings", WIDE),
    "wide, by item": (wide("How like {} is each of these? [{}]"), "ratings", WIDE),
    "wide, in words": (
        wide("{} vs. {}", lambda x: SCALE[x - 1]),
        "ratings",
        WIDE | {"recode": RECODE},
    ),
    "wide, labelled points": (
        wide("sim_{}_{}", lambda x: f"{SCALE[x - 1]} ({x})"),
        "ratings",
        WIDE,
    ),
    "Qualtrics": (qualtrics, "ratings", WIDE),
    "Qualtrics, two headers": (lambda s: [*qualtrics(s)[:2], *qualtrics(s)[3:]], "ratings", WIDE),
    "jsPsych": (jspsych, "ratings", {}),
    "PsychoPy": (psychopy, "ratings", {"columns": {"value": "slider.response"}}),
    "pairs in words": (
        lambda s: [
            ["subject", "cue", "probe", "answer"],
            *([*row[:3], SCALE[row[3] - 1]] for row in s.trials()),
        ],
        "ratings",
        {"recode": RECODE},
    ),
    "pair in one column": (
        lambda s: [
            ["subject", "pair", "rating"],
            *([who, f"{a}_{b}", x] for who, a, b, x in s.trials()),
        ],
        "ratings",
        {},
    ),
    "rater columns": (
        lambda s: [
            ["word 1", "word 2", "mean", *s.people],
            *(
                [s.labels[i], s.labels[j], s.ratings[:, i, j].mean(), *s.ratings[:, i, j]]
                for i, j in s.pairs
            ),
        ],
        "ratings",
        {},
    ),
    "stack, by column": (
        lambda s: [
            ["subject", "item", *s.labels],
            *([who, *row] for at, who in each(s) for row in s.labelled(s.matrix(at))),
        ],
        "ratings",
        STACK,
    ),
    "stack, titled": (blocks(), "ratings", STACK),
    "stack, untitled": (blocks(title=False), "ratings", STACK),
    "stack, one header": (lambda s: [["", *s.labels], *blocks(False, False)(s)], "ratings", STACK),
    "stack of triangles": (blocks(header=False, half=True), "ratings", STACK),
    "stack, bare": (
        lambda s: [row for at, _ in each(s) for row in s.matrix(at, 5)],
        "ratings",
        STACK,
    ),
    "stack of bare triangles": (
        lambda s: [row[: i + 1] for at, _ in each(s) for i, row in enumerate(s.matrix(at, 5))],
        "ratings",
        STACK,
    ),
    "piles in lines": (
        lambda s: [row for at, _ in each(s) for row in [*s.lists(at), []]],
        "piles",
        PILES,
    ),
    "piles under headings": (
        lambda s: [
            row
            for at, who in each(s)
            for row in [[who], *([f"set {n}: {x[0]}", *x[1:]] for n, x in enumerate(s.lists(at)))]
        ],
        "piles",
        PILES,
    ),
    "piles in cells": (
        lambda s: [
            ["participant", "pile", "items"],
            *([who, n, ", ".join(x)] for at, who in each(s) for n, x in enumerate(s.lists(at))),
        ],
        "piles",
        PILES,
    ),
    "piles across": (
        lambda s: [
            ["participant", "group 1", "group 2", "group 3"],
            *([who, *map(",".join, s.lists(at))] for at, who in each(s)),
        ],
        "piles",
        PILES,
    ),
    "piles as marks": (
        lambda s: [
            ["user", "category", *s.labels, "comment"],
            *(
                [who, f"c{x}", *(s.piles[at] == x) * 1, ""]
                for at, who in each(s)
                for x in np.unique(s.piles[at])
            ),
        ],
        "piles",
        PILES,
    ),
    "confusion matrix": (
        lambda s: with_margins(s.counts, s.labels, "Summe"),
        "confusions",
        CONFUSIONS,
    ),
    "confusion counts": (
        lambda s: [["response", "stimulus", "n"], *([b, a, n] for a, b, n in counted_pairs(s))],
        "confusions",
        CONFUSIONS,
    ),
    "confusion trials": (
        lambda s: [
            ["subject", "shown", "chosen", "rt"],
            *([1, a, b, 500 + at] for a, b, n in counted_pairs(s) for at in range(n)),
        ],
        "confusions",
        CONFUSIONS,
    ),
    "coordinates": (
        lambda s: [
            ["subject", "item", "x", "y", "time"],
            *([who, *row, 7] for at, who in each(s) for row in s.labelled(s.places[at])),
        ],
        "places",
        PLACES,
    ),
    "coordinates by item": (
        lambda s: [
            ["", *(f"{axis}{at + 1}" for at, _ in each(s) for axis in "XY")],
            *s.labelled(np.hstack(s.places)),
        ],
        "places",
        PLACES,
    ),
    "coordinates by participant": (
        lambda s: [
            ["subject", *(f"{x}_{axis}" for x in s.labels for axis in "xy")],
            *([who, *s.places[at].flat] for at, who in each(s)),
        ],
        "places",
        PLACES,
    ),
    "PHYLIP": (
        lambda s: [[len(s.labels)], *s.labelled(row[:i] for i, row in enumerate(s.matrix(0)))],
        "matrix",
        {},
    ),
    "labels on the diagonal": (
        lambda s: [[*row[:i], s.labels[i]] for i, row in enumerate(s.matrix(0))],
        "matrix",
        {},
    ),
    "labels not first": (
        lambda s: [
            ["no", "kind", "name", *s.labels],
            *([i + 1, "thing", *row] for i, row in enumerate(s.labelled(s.matrix(0)))),
        ],
        "matrix",
        {},
    ),
    "labels last": (
        lambda s: [
            [*s.labels, "name"],
            *([*row[1:], row[0]] for row in s.labelled(s.matrix(0, 5))),
        ],
        "matrix",
        {},
    ),
    "remarks": (
        lambda s: [
            ["", *s.labels, "remarks"],
            *(
                [*row, "checked twice" * (i % 3 == 1)]
                for i, row in enumerate(s.labelled(s.matrix(0)))
            ),
        ],
        "matrix",
        {},
    ),
    "totals": (
        lambda s: with_margins(s.ratings[0] + 5 * np.eye(len(s.labels), dtype=int), s.labels),
        "matrix",
        {},
    ),
    "percentages": (
        lambda s: [["", *s.labels], *s.labelled([f"{x}%" for x in row] for row in s.matrix(0, 5))],
        "matrix",
        {},
    ),
    "matrix in words": (
        lambda s: [
            ["", *s.labels],
            *s.labelled([SCALE[x - 1] for x in row] for row in s.matrix(0, 5)),
        ],
        "matrix",
        {"recode": RECODE},
    ),
}


def random_style(rng):
    """Any mix of the ways in which people save a table."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    separator = pick(",", ";", "\t", "|")
    return {
        "separator": separator,
        "decimal": "." if separator == "," else pick(".", ","),
        "encoding": pick("utf-8", "utf-8-sig", "utf-16", "cp1252"),
        "newline": pick("\n", "\r\n", "\r"),
        "quoting": pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        "above": pick([], [], [["Kitchen study"], []], [["Study 2"], ["collected in spring"]]),
        "gaps": pick(False, False, True),
        "padded": pick(False, True),
        "spaced": pick(False, False, True),
        "pack": pick(bytes, bytes, gzip.compress, bz2.compress, lzma.compress),
    }


def as_frame(rows):
    return pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)


def save(path, rows, separator=",", decimal=".", encoding="utf-8", newline="\n", case=str, **style):
    def text(cell):
        cell = f"{cell:.15g}".replace(".", decimal) if isinstance(cell, float) else case(str(cell))
        return f" {cell}  " if style.get("spaced") else cell

    rows = [*style.get("above", []), *([*map(text, row)] for row in rows)]
    if style.get("gaps"):
        rows = [line for row in rows for line in (row, [])]
    if style.get("padded"):
        rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    buffer = io.StringIO()
    quoting = style.get("quoting", csv.QUOTE_MINIMAL)
    csv.writer(buffer, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(rows)
    path.write_bytes(style.get("pack", bytes)(buffer.getvalue().encode(encoding)))
    return path
