"""Files whose layout is easy but whose values are wrong, under default settings."""

import re
import shlex
import warnings
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

VALUES = Path(__file__).parents[1] / "cases/values"
FEATURES = {
    frozenset(members.split())
    for members in (
        "cat dog rabbit",
        "cat dog fox owl",
        "oak elm rose tulip fern",
        "rabbit hen cow",
    )
}
# The cause that the error names, and the first option that it offers.
MENDED = {
    "confusion_counts.csv": ("counts of confusions", {"layout": "confusions"}),
    "hidden_rows.xlsx": ("hides 264 rows, from row 794", {"hidden": "skip"}),
    "missing_98_99.csv": ("98 in row 7 ", {"missing": [98, 99]}),
    "missing_9_on_1to5.csv": ("9 in row 9 ", {"missing": 9}),
    "missing_minus99.csv": ("-99 in row 7 ", {"missing": -99}),
    "mistyped_item.csv": ("'cta' .* slip for 'cat'. See row 5 ", {"recode": {"cta": "cat"}}),
    "slip_above_1.csv": ("1.5 in row 'cat', column 'oak'", {"missing": 1.5}),
    "slips_55_77.csv": ("77 in row 7 ", {"missing": [55, 77]}),
    "two_conditions.csv": ("'kind', 'size'", {"where": {"condition": "kind"}}),
    "two_questions.csv": ("'similar', 'different'", {"where": {"question": "similar"}}),
}


def features(data):
    return {*map(frozenset, bc.search(data, progressbar=False).summary()["items"])}


@pytest.mark.parametrize(
    "name",
    ["clean", "clean_matrix", "column_named_dissimilarity", "distance_matrix", "narrow_range"],
)
def test_these_give_the_four_features_and_no_warning(name):
    with warnings.catch_warnings(action="error", category=bc.BayesclustWarning):
        assert features(bc.read(VALUES / f"{name}.csv")) == FEATURES


@pytest.mark.parametrize("name", MENDED)
def test_these_stop_and_the_option_that_they_offer_gives_the_four_features(name):
    cause, options = MENDED[name]
    with pytest.raises(bc.InputError, match=cause) as caught:
        bc.read(VALUES / name)
    keywords, flags = re.search(r"(\w+=\S.*?) \((--.*?)\)", str(caught.value)).groups()
    assert eval(f"dict({keywords})") == options
    data = bc.read(VALUES / name, **options)
    assert features(data) == FEATURES
    command = ["fit", str(VALUES / name), *shlex.split(flags), "--n-features", "0", "--rho", "1"]
    assert data.headline in CliRunner().invoke(app, [*command, "--no-posterior"]).stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ratings_like_sortings", "or pairs that were rated"),
        ("categories_true_false", "which items are in which categories"),
        ("copied_participants", "'p0', 'p1'.* exactly the same answers"),
    ],
)
def test_these_stop(name, cause):
    with pytest.raises(bc.InputError, match=cause):
        bc.read(VALUES / f"{name}.csv")


def test_reversed_raters_are_left_out_unless_they_are_kept_or_turned_round():
    path = VALUES / "reversed_3_of_12.csv"
    with pytest.warns(bc.BayesclustWarning, match="'p1', 'p2', 'p3' answered against"):
        data = bc.read(path)
    assert data == bc.read(VALUES / "clean.csv", exclude=["p1", "p2", "p3"])
    assert features(data) == FEATURES
    assert len(bc.read(path, accept="reversed").participants) == 12
    flipped = bc.read(path, flip=["p1", "p2", "p3"], scale=(1, 9))
    assert flipped == bc.read(VALUES / "clean.csv", scale=(1, 9))
    flags = bc.reliability(data).participants["flag"]
    assert flags[flags != ""].to_dict() == dict.fromkeys(["p1", "p2", "p3"], "reversed")


def test_the_command_line_says_first_who_was_left_out_and_which_way_the_values_run():
    for name, words in [
        ("reversed_3_of_12", "their ratings were left out"),
        ("column_named_dissimilarity", "dissimilarities from 2 to 9"),
    ]:
        result = CliRunner().invoke(app, ["reliability", str(VALUES / f"{name}.csv")])
        assert words in result.stderr.splitlines()[0]


def test_a_full_stop_does_not_split_a_pile():
    table = pd.read_csv(VALUES / "mistyped_pile.csv")
    assert bc.read(VALUES / "mistyped_pile.csv") == bc.read(table.replace("plants.", "plants"))


@pytest.mark.parametrize("name", ["noise_matrix", "noise_ratings"])
def test_noise_has_no_features(name):
    assert features(bc.read(VALUES / f"{name}.csv")) == set()


def test_few_trials_are_read():
    data = bc.read(VALUES / "few_trials.csv")
    assert (len(data.trials), data.values[0, 1]) == (20, 1)


@pytest.mark.posterior
def test_four_items_are_analysed_and_saved(tmp_path):
    command = ["analyse", str(VALUES / "four_items.csv"), "--out", str(tmp_path)]
    assert CliRunner().invoke(app, [*command, "--resamples", "20"]).exit_code == 0
    result = bc.load(tmp_path / "analysis.json")
    common = bc.search(bc.read(VALUES / "four_items.csv"), rho=1, progressbar=False)
    assert result.fit == common
    assert result.stability.n_resamples == 20
