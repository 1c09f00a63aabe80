"""Each person counts once."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc

SAVED = Path(__file__).parents[1] / "released" / "saved"


def ratings(n_people=4, seed=0):
    rng, (first, second) = np.random.default_rng(seed), np.triu_indices(5, 1)
    rows = [
        (f"P{who}", "abcde"[i], "abcde"[j], rng.random())
        for who in range(n_people)
        for i, j in zip(first, second, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "item1", "item2", "rating"])


def read(table, tmp_path):
    table.to_csv(tmp_path / "ratings.csv", index=False)
    return bc.read(tmp_path / "ratings.csv")


@pytest.mark.parametrize("n_repeated", [3, 40])
@pytest.mark.parametrize("turned", [False, True])
def test_a_persons_repeats_are_averaged_first(tmp_path, n_repeated, turned):
    once, again = ratings(), ratings(seed=1).head(n_repeated)
    by_person = pd.concat([once, again]).groupby(["item1", "item2", "participant"])["rating"].mean()
    by_pair = by_person.groupby(["item1", "item2"])
    if turned:
        again = again.rename(columns={"item1": "item2", "item2": "item1"})
    data = read(pd.concat([once, again]), tmp_path)
    assert_allclose(data.values[np.triu_indices(5, 1)], by_pair.mean())
    assert data.counts.max() == 4
    assert bc.evaluate(data, [], sigma="sem").sigma == pytest.approx(
        np.sqrt(by_pair.var().mean() / 4)
    )
    assert ("repeats a pair" in str(data)) != turned


def test_repeats_are_averaged_in_each_direction_of_ordered_pairs(tmp_path):
    back = ratings(seed=1).rename(columns={"item1": "item2", "item2": "item1"})
    data = read(pd.concat([ratings(), ratings(seed=2), back]), tmp_path).ordered()
    assert set(data.counts.ravel()) == {0, 4}


def test_someone_who_rated_nothing_is_no_participant(tmp_path):
    table = ratings()
    table.loc[table["participant"] == "P1", "rating"] = np.nan
    data = read(table, tmp_path)
    assert "No pair was judged by 'P1'" in str(data)
    assert data.participants == ["P0", "P2", "P3"]
    assert data == read(table.dropna(), tmp_path)


@pytest.mark.posterior
def test_results_saved_with_repeats_counted_twice_open_with_a_notice():
    from bayesclust.stacks import az

    with pytest.warns(bc.BayesclustWarning, match="Search again"):
        fit = bc.load(SAVED / "v1-repeats" / "fit.json")
    saved = pd.read_csv(SAVED / "v1-repeats" / "features.csv")
    summary = fit.summary(az.from_netcdf(SAVED / "v1-repeats" / "posterior.nc"))
    assert fit.data.counts.max() == 4
    assert_allclose(summary["upper"], saved["upper"])
