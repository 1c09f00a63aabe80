"""Real data sets, against pandas and SciPy reading them with every option spelt out."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

import bayesclust as bc


def assert_same(data, expected):
    """`expected` is a labelled square table on the unit scale."""
    assert sorted(data.labels) == sorted(expected.index)
    matrix = expected.loc[data.labels, data.labels].to_numpy(dtype=float, copy=True)
    np.fill_diagonal(matrix, np.nan)
    assert_allclose(data.values, matrix, atol=1e-12)


def together(piles):
    """`piles` has a column for each participant."""
    codes = piles.to_numpy()
    return pd.DataFrame((codes[:, None] == codes).mean(axis=2), piles.index, piles.index)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("kinship_mean", 0, 1),
        ("consonants", 0, 1),
        ("colours_ekman", 0, 1),
        ("nations_wish", 2.39, 6.67),
        ("morse_asymmetric_dissimilarity", 1, 0),
        ("things48_dissimilarity", 1, 0),
        ("photos_animals", 0, 1),
        ("photos_vegetables", 0, 1),
    ],
)
def test_squares(shared, name, low, high):
    table = pd.read_csv(shared / f"{name}.csv", index_col=0, keep_default_na=False, na_values=[""])
    table.index = table.columns
    data = bc.read(shared / f"{name}.csv", dissimilarity=low > high)
    assert_same(data, ((table + table.T) / 2 - low) / (high - low))


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("kinship_conditions", 0, 1),
        ("colours_helm", 18.8, 2.4),
        ("leuven_mammal", 0, 1),
        ("leuven_sport", 0, 1),
        ("rocks30", 1, 9),
        ("rocks360", 1, 9),
    ],
)
def test_pair_lists(shared, name, low, high):
    table = pd.read_csv(shared / f"{name}_long.csv", header=0, names=["who", "a", "b", "value"])
    both_ways = pd.concat([table, table.rename(columns={"a": "b", "b": "a"})])
    data = bc.read(shared / f"{name}_long.csv", dissimilarity=low > high)
    by_person = both_ways.groupby(["who", "a", "b"], as_index=False).mean()
    assert_same(data, (by_person.pivot_table("value", "a", "b") - low) / (high - low))
    assert len(data.participants) == table["who"].nunique()
    assert data.counts.sum() == by_person["value"].count()


def test_the_six_conditions_average_to_the_papers_matrix(shared, kinship_mean):
    data = bc.read(shared / "kinship_conditions_long.csv")
    assert_allclose(data.subset(kinship_mean.labels).values, kinship_mean.values, atol=1e-8)
    assert bc.evaluate(data, [], sigma="sd").sigma == pytest.approx(0.0913, abs=5e-5)


def test_a_participant_who_is_off_the_scale(shared):
    path = shared / "leuven_fruit_long.csv"
    with pytest.raises(bc.InputError, match=r"71 values.*--exclude 18"):
        bc.read(path)
    table = pd.read_csv(path)
    row = 2 + ((table["similarity"] < 0) | (table["similarity"] > 1)).idxmax()
    with pytest.raises(bc.InputError, match=f"in row {row} "):
        bc.read(path, scale=(0, 1))
    rest = bc.read(table[table["participant"] != 18])
    assert bc.read(path, exclude=18) == bc.read(path, exclude=18, scale=(0, 1)) == rest


NEEDED = {
    "confusions_vowels_long.csv": {"layout": "confusions"},
    "leuven_fruit_long.csv": {"exclude": 18},
    "photos_animals.mat": {"variable": "simMatrix"},
    "wines_sortings_long.csv": {"where": {"task": "three_piles"}},
}
NO_SIMILARITIES = "README", "published_solutions", "things1854", "motion32_features"


@pytest.mark.filterwarnings("error::bayesclust.BayesclustWarning")
def test_every_real_file_reads_without_a_warning_and_the_right_way_round(shared):
    paths = [path for path in shared.iterdir() if not path.name.startswith(NO_SIMILARITIES)]
    read = {path.stem: bc.read(path, **NEEDED.get(path.name, {})) for path in paths}
    assert {name for name, data in read.items() if data.scale.dissimilarity} == {
        "colours_helm_long",
        "morse_asymmetric_dissimilarity",
        "things48_dissimilarity",
    }


def test_sortings(shared, sortings):
    def check(name, piles):
        assert_same(bc.read(shared / name), together(piles))

    check("kinship_sortings.csv", pd.read_csv(shared / "kinship_sortings.csv", index_col=0).T)
    check("spices_sortings.csv", pd.read_csv(shared / "spices_sortings.csv", index_col=0))
    check(
        "juice_sortings.xlsx",
        pd.read_excel(shared / "juice_sortings.xlsx", index_col=0, engine="openpyxl"),
    )
    export = pd.read_csv(shared / "cardsort_kardsort.csv")
    check(
        "cardsort_kardsort.csv",
        export.pivot(index="card_label", columns="user_id", values="category_label"),
    )
    assert bc.read(shared / "kinship_sortings.csv") == sortings


def test_confusions(shared):
    table = pd.read_csv(shared / "confusions_vowels_long.csv")
    shares = pd.crosstab(
        table["spoken"], table["heard"], table["count"], aggfunc="sum", normalize="index"
    )
    right = np.diagonal(shares)
    data = bc.read(shared / "confusions_vowels_long.csv", layout="confusions")
    assert_same(data, (shares + shares.T) / np.add.outer(right, right))


@pytest.mark.parametrize(
    "name",
    ["morse_asymmetric_dissimilarity", "things48_dissimilarity", "photos_animals", "kinship_mean"],
)
def test_the_values_alone_give_distances_away(shared, tmp_path, name):
    table = pd.read_csv(shared / f"{name}.csv", index_col=0, keep_default_na=False)
    table = table.mask(np.eye(len(table), dtype=bool))
    similarities, distances = (1 - table, table) if "dissim" in name else (table, 1 - table)
    assert not bc.read(similarities).scale.dissimilarity
    with pytest.raises(bc.InputError, match="may be distances"):
        bc.read(distances)


def test_the_triangle(shared):
    path = shared / "countries_lower_triangle.txt"
    table = pd.read_csv(path, sep="\t", names=range(17), index_col=0)
    table.columns = table.index
    assert_same(bc.read(path), table.fillna(table.T))


def test_the_mat_file(shared):
    data = bc.read(shared / "photos_animals.mat", variable="simMatrix", scale=(0, 10))
    contents = loadmat(shared / "photos_animals.mat")
    names = [name.strip() for name in contents["animals_big_names"]]
    assert_same(data, pd.DataFrame(contents["simMatrix"] / 10, names, names))


@pytest.mark.posterior
@pytest.mark.slow
def test_rocks360_runs_through_search_and_posterior(shared):
    data = bc.read(shared / "rocks360_long.csv")
    assert data.n_pairs == 360 * 359 // 2 - 10_822
    fit = bc.search(data, rho=1, max_features=6, effort=0.05, progressbar=False)
    summary = fit.summary(bc.sample(fit, chains=2, resamples=20, random_seed=0, progressbar=False))
    assert fit.n_features == 6
    assert (abs(summary["mean"] - summary["weight"]) < 0.2 * summary["sd"]).all()
