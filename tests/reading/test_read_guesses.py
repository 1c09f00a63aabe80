"""What could be read in two ways is refused, with the options that choose."""

import re
import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

ITEMS = ["cup", "mug", "fork", "spoon", "hat"]
PAIRS = list(combinations(ITEMS, 2))
PILES = np.array(
    [[3, 1, 2, 1, 2, 2, 1, 3, 1, 2], [3, 2, 1, 1, 1, 2, 2, 3, 2, 1], [2, 1, 1, 2, 2, 1, 1, 3, 3, 1]]
)
VALUES = PILES + 1  # no one numbers piles from 2
LONG = pd.DataFrame(
    [(f"s{who}", *pair, VALUES[who, at]) for who in range(3) for at, pair in enumerate(PAIRS)],
    columns=["subject", "left", "right", "rating"],
)
TRIAL, IS_FIRST = np.tile(range(10), 3), np.tile(np.arange(10) == 0, 3)
SQUARE = ",a,b,c,d / a,9,8,1,2 / b,8,9,2,1 / c,1,2,9,6 / d,2,1,6,9"


def wide(pattern, labels=ITEMS):
    names = [pattern.format(*pair) for pair in combinations(labels, 2)]
    return pd.DataFrame(VALUES, pd.Index(["s0", "s1", "s2"], name="subject"), names)


def assert_ratings(data):
    np.testing.assert_allclose(
        data.scale.to_raw(data.values)[np.triu_indices(5, 1)], VALUES.mean(axis=0)
    )
    assert len(data.participants) == 3


def codes(data):
    return [notice.code for notice in (*data.remarks, *data.notices)]


@pytest.fixture
def typed(tmp_path):
    def typed(text, name="data.csv", **options):
        (tmp_path / name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return bc.read(tmp_path / name, **options)

    return typed


@pytest.mark.parametrize(
    "frame",
    [
        wide("{}{}"),
        wide("{}{}", [item.title() for item in ITEMS]),
        wide("{}{}", "ABCDE"),
        *(wide(pattern, "12345") for pattern in ("{}_{}", "sim{}_{}", "S{}.S{}", "{}x{}")),
        wide("img/{}.png-img/{}.png"),
        wide("{} and {}").rename(columns=lambda name: f"{len(name)}. {name}"),
        pd.concat([wide("{}_{}"), wide("{}_{}").mean().to_frame("Mean").T]).rename_axis("subject"),
        wide("{}-{}").T.rename_axis("pair"),
        wide("{}_{}").assign(practice_hours=[0, 1, 1], hobby=["I practise yoga", "", ""]),
        pd.concat([wide("{}_{}"), wide("{}_{}").agg(["mean", "std"]).set_axis(["M", "SD"])]),
        pd.concat([wide("{}_{}"), wide("{}_{}").agg(["sum"])], ignore_index=True),
        pd.concat([LONG, pd.DataFrame({"left": ["Total"], "rating": 99})]),
        LONG.assign(notes=np.where(IS_FIRST, "needs practice", "")),
        LONG.rename(columns={"rating": "trial_slider.response"}).assign(frameRate=59.9),
        LONG.rename(columns={"rating": "likeness"}).assign(trial=TRIAL, RT_ms=TRIAL * 7),
        LONG.rename(columns={"rating": "slider.response"}).assign(frameRate=59.9),
        LONG.assign(category="kitchen", stimulus="<img>", group="A"),
        LONG.assign(group=np.repeat(["practice", "control", "control"], 10)),
    ],
)
def test_what_is_plain_needs_no_option(frame):
    assert_ratings(bc.read(frame))


UNRATED = LONG.drop(columns="rating")
WORDS = LONG["rating"].map({2: "no", 3: "so-so", 4: "yes"})
PRACTICE = LONG[IS_FIRST].assign(rating=1)
REFUSED = [
    (UNRATED.assign(trial=TRIAL), "'trial' seems to describe the trials"),
    (UNRATED.assign(t=TRIAL), "'t' seems to describe the trials"),
    (UNRATED.assign(reactionTime=TRIAL**2), "'reactionTime' seems to describe the trials"),
    (UNRATED.assign(resptime=TRIAL**2), "'resptime' seems to describe the trials"),
    (LONG.assign(trial=["practice", *range(29)]), "marks row 1 as 'practice'"),
    (UNRATED.assign(likeness=TRIAL**2, answer=WORDS), "'likeness', 'answer'"),
    (LONG.assign(rating=WORDS), r'recode=\{"yes": \.\.\., "no": \.\.\., "so-so": \.\.\.\}'),
    (LONG.assign(rating=LONG["rating"].astype(str).mask(IS_FIRST, "0 - don't know")), "don't know"),
    (LONG.assign(rating=np.where(IS_FIRST, "0.5", "75%")), "mix percentages"),
    ((wide("{}_{}") - 1).set_axis([f"Q{at}" for at in range(10)], axis=1), "sortings-by-row.*wide"),
    (wide("{}-{}") - 1, "wide.*sortings-by-row"),
    (wide("{}-{}").T - 1, "sortings-by-column.*wide"),
    (pd.DataFrame({"item": ITEMS, "x": [1, 1, 2, 2, 1], "y": [2, 1, 2, 1, 1]}), "coordinates"),
]


@pytest.mark.parametrize(("frame", "message"), REFUSED)
def test_two_readings_are_refused(frame, message):
    with pytest.raises(bc.InputError, match=message):
        bc.read(frame)


@pytest.mark.parametrize(
    "frame",
    [
        LONG.rename(columns={"subject": "token"}).assign(condition="A"),
        pd.concat([PRACTICE.assign(block="Practice 1"), LONG.assign(block=TRIAL % 2)]),
        pd.concat([PRACTICE.assign(is_practice=True), LONG.assign(is_practice=False)]),
        pd.concat(
            [PRACTICE.assign(task="it's $5", rating="space"), LONG.assign(task='the "main" one')]
        ),
        pd.concat([wide("{}_{}"), 900 * wide("{}_{}_rt")], axis=1).reset_index(),
        pd.concat(
            [
                wide("{}_{}").assign(Status="IP Address"),
                wide("{}_{}")[:1].assign(Status="Survey Preview"),
            ]
        ).reset_index(),
        UNRATED.assign(likeness=LONG["rating"], loudness=TRIAL**2),
        LONG.rename(columns={"rating": "slider.response"}).assign(similarity=TRIAL % 2),
        pd.concat([PRACTICE.assign(**{"practice.thisN": [0, 1, 2]}), LONG]),
        LONG.assign(kind1=LONG["left"].str[-1], kind2=LONG["right"].str[-1]).rename(
            columns={"left": "stim1", "right": "stim2"}
        ),
    ],
)
def test_the_first_advice_can_be_pasted_into_python_or_a_shell(tmp_path, frame):
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    with pytest.raises(bc.InputError) as caught:
        bc.read(path)
    keywords, flags = re.search(r"(\w+=\{.*?\}) \((--.*?)\)[.,\s]", str(caught.value)).groups()
    assert_ratings(data := eval(f"bc.read(path, {keywords})"))
    command = ["fit", str(path), *shlex.split(flags), "--rho", "1", "--no-posterior"]
    assert str(data) in " ".join(CliRunner().invoke(app, command).output.split())


def test_answers_are_recoded_in_any_letter_case_and_only_among_the_values(tmp_path):
    frame = LONG.assign(rating=WORDS.str.upper()).replace("hat", "yes")
    frame.loc[30] = ["s0", "cup", "mug", "pass"]
    data = bc.read(frame, recode={"no": 2, "So-so": 3, "yes": 4, "pass": None})
    assert_ratings(data)
    assert data.labels[-1] == "yes"
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    flags = [x for entry in ("no=2", "so-so=3", "yes=4", "pass=NA") for x in ("--recode", entry)]
    result = CliRunner().invoke(app, ["fit", str(path), *flags, "--rho", "1", "--no-posterior"])
    assert str(data) in " ".join(result.output.split())


def test_numbers_can_be_recoded_too(typed):
    assert_ratings(bc.read(LONG.assign(rating=6 - LONG["rating"]), recode={2: 4, 4: 2}))
    assert typed(SQUARE.replace("8", "7"), recode={7: 8}) == typed(SQUARE)
    with pytest.raises(bc.InputError, match="recode must map"):
        bc.read(LONG, recode={"yes": [3]})


def test_a_pairs_column_with_a_slip_is_named():
    data = bc.read(wide("{}_{}").rename(columns={"fork_hat": "frok_hat"}), layout="wide")
    assert "'frok_hat' was skipped" in str(data)
    assert data.n_pairs == 9


@pytest.mark.parametrize(
    "text",
    [
        f"{SQUARE} / Mean,5,5,4.5,4.5",
        ",a,b,c,d / a,,,, / b,8,,, / c,1,2,, / d,2,1,6, / Total,11,3,6,",
        "a,9,8,1,2 / b,8,9,2,1 / c,1,2,9,6 / d,2,1,6,9 / Total,20,20,18,18",
        "a,9,8,1,2,20 / b,8,9,2,1,20 / c,1,2,9,6,18 / d,2,1,6,9,18 / Total,20,20,18,18,76",
        ",Total,a,b,c,d / Total,76,20,20,18,18 / a,20,9,8,1,2 / b,20,8,9,2,1 / c,18,1,2,9,6 / "
        "d,18,2,1,6,9",
    ],
)
def test_totals_are_no_items(typed, text):
    data = typed(text)
    assert (data, codes(data)) == (typed(SQUARE), ["summary-skipped"])


def test_an_item_may_be_called_mean(typed):
    text = ",a,b,c,d,mean / a,9,8,1,2,1 / b,8,9,2,1,1 / c,1,2,9,6,8 / d,2,1,6,9,7 / mean,1,1,8,7,9"
    assert typed(text).labels[-1] == "mean"


def test_a_name_alone_makes_no_summary_of_a_sorting(typed):
    text = "item,P1,P2,P3 / a,1,1,1 / b,2,1,2 / c,2,2,2 / d,2,2,1"
    assert typed(f"{text} / sum,1,1,1").n_items == 5
    assert typed(f"{text} / sum,7,6,6", layout="sortings-by-column") == typed(text)
    data = typed("participant,a,b,c,d / Ann,1,1,2,2 / Ben,1,1,1,2 / Sem,1,2,2,2")
    assert data.participants[-1] == "Sem"


def test_syllables_are_no_pairs(typed):
    assert typed("subject,ba,da,ga,ab,ad,ag / 1,1,1,1,2,2,2 / 2,1,2,2,1,3,3").n_items == 6


def test_piles_names_are_no_items(typed):
    clean = typed("a,b / c,d / a,b,c / d", layout="piles")
    text = "Sorter 1 / Pile 1 / a / b / Pile 2 / c, d / Sorter 2 / Pile 1, a, b, c / Pile 2 / d"
    assert typed(text, layout="piles") == clean
    assert typed('sorter,items / 1,"a,b" / ,"c,d" / 2,"a,b,c" / ,d', layout="piles") == clean
    with pytest.raises(bc.InputError, match="'Pets', 'Trees' only ever comes first"):
        typed("1,Pets,a,b / 1,Trees,c,d / 2,Pets,a,b,c / 2,Trees,d", layout="piles")


def test_a_series_of_columns_are_the_axes(typed):
    data = typed(
        "item,Dim1,Dim2,cluster / a,0,0,1 / b,3,4,9 / c,1,1,1 / d,2,2,1", layout="coordinates"
    )
    assert (data.scale.to_raw(data.values)[0, 1], codes(data)) == (5, ["columns-skipped"])


def test_a_list_of_pairs_may_have_been_pivoted():
    means = LONG.pivot_table("rating", "left", "right")
    data = bc.read(means, scale="identity").subset(ITEMS)
    np.testing.assert_allclose(data.values[np.triu_indices(5, 1)], VALUES.mean(axis=0))


def test_phylip_may_wrap_its_rows_and_have_spaces_in_its_names(typed):
    text = "    4 / polar bear 0 1 2 /  3 / cat 1 0 4 /  5 / dog 2 4 0 /  6 / elk 3 5 6 /  0"
    data = typed(text, "data.phy")
    assert data == bc.Similarity(
        [1, 2, 3, 4, 5, 6], ["polar bear", "cat", "dog", "elk"], dissimilarity=True
    )


def test_small_dissimilarities_do_not_vanish():
    values = np.arange(1, 7) / 1000
    data = bc.Similarity(values, dissimilarity=True)
    assert (data.values[0, 1], data.values[2, 3], codes(data)) == (1, 0, ["narrow-range"])
    assert bc.Similarity(values, dissimilarity=True, scale=(0, 1)).values[0, 1] == 0.999
    assert bc.Similarity(values).values[0, 1] == 0.001
