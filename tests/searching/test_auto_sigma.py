"""σ found with the features."""

import dataclasses
import functools

import numpy as np
import pytest

import bayesclust as bc
import reference
from bayesclust.model.noise import participants_noise
from problems import MODELS, as_sets, planted, planted_model

search = functools.partial(bc.search, sigma="auto", effort=0.2, progressbar=False)


@pytest.mark.parametrize(
    ("n_items", "rho", "sigma", "missing"),
    [(24, 1, 0.08, 0), (30, 0.5, 0.01, 0), (36, 0.2, 0.05, 0.3), (70, 0.7, 0.1, 0)],
)
@pytest.mark.slow
def test_planted_features_come_back_with_their_sigma_and_rho(n_items, rho, sigma, missing):
    members, data = planted(3, n_items, 5, rho, sigma, missing)
    fit = search(data)
    assert (as_sets(fit.features), fit.rho) == (as_sets(members), rho)
    assert fit.sigma == pytest.approx(sigma, rel=0.1)
    assert fit.sigma == pytest.approx(fit.residual_sd)
    assert fit.settings.structure_cost
    assert not fit.notices


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_no_feature(seed):
    noise = np.random.default_rng(seed).normal(0.5, 0.1, 24 * 23 // 2)
    fit = search(noise)
    assert (fit.n_features, fit.sigma) == (0, pytest.approx(noise.std(ddof=1)))
    assert not fit.notices


def test_data_without_noise_give_their_features():
    members, data = planted(0, 12, 3, rho=1, sigma=0)
    assert as_sets(search(data).features) == as_sets(members)


def test_the_score_is_the_gcc_at_its_own_sigma_with_the_dropped_term():
    fit = search(planted(0, 16, 3, rho=1)[1])
    members = fit.features.to_numpy()
    gcc = reference.score(*reference.weighted_problem(fit.data.values, members, 1), fit.sigma)[0]
    whole = gcc + fit.data.n_pairs * np.log(fit.sigma) + reference.structure_cost(members)
    assert fit.record.winner.score == pytest.approx(whole)


def test_units_change_only_sigma_and_the_settings_repeat_the_search(tmp_path):
    data = planted(0, 16, 3, rho=1)[1]
    values = (data.values - np.nanmin(data.values)) / np.ptp(data.values[data.counts > 0])
    fit, stretched = search(values), search(bc.Similarity(1 + 8 * values, scale=(1, 9)))
    assert stretched.features.equals(fit.features)
    assert stretched.sigma == pytest.approx(8 * fit.sigma)
    stretched.save(tmp_path / "fit.json")
    loaded = bc.load(tmp_path / "fit.json")
    assert "found with the features" in " ".join(repr(loaded).split())
    assert search(loaded.data, **dataclasses.asdict(loaded.settings)) == stretched


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS[1:])
def test_the_other_models(model):
    settings, members, _, data = planted_model(0, model, model == "asymmetric", sigma=0.01)
    fit = search(data, model=model, rho=settings.get("rho"))
    assert (reference.best_overlaps(members, fit.features) == 1).all()
    assert fit.sigma == pytest.approx(0.01, rel=0.25)


@pytest.mark.parametrize("options", [{"n_features": 3}, {"criterion": "bic"}, {"rho": "free"}])
def test_the_other_options(options):
    members, data = planted(1, 20, 3, sigma=0.03)
    fit = search(data, **options)
    assert as_sets(fit.features) == as_sets(members)
    assert fit.sigma == pytest.approx(0.03, rel=0.15)


def two_way_noise(stack):
    """The residual SD of ratings on pairs and people, over √(ratings per pair)."""
    upper = stack[:, *np.triu_indices(stack.shape[1], 1)]
    person, pair = np.nonzero(~np.isnan(upper))
    x = np.hstack([np.eye(len(upper))[person], np.eye(upper.shape[1])[pair]])
    fitted, _, rank, _ = np.linalg.lstsq(x, y := upper[person, pair], rcond=None)
    return np.sqrt(((y - x @ fitted) ** 2).sum() / (len(y) - rank) / (len(y) / len(set(pair))))


@pytest.mark.parametrize("rated", [1, 0.5])
def test_the_participants_noise_leaves_out_their_offsets(rated):
    rng = np.random.default_rng(0)
    stack = rng.normal(rng.random((9, 9)), 0.1, (6, 9, 9)) + rng.normal(0, 0.3, (6, 1, 1))
    stack = np.where(np.triu(rng.random(stack.shape) < rated, 1), stack, np.nan)
    data = bc.Similarity(stack, scale="identity")
    noise = participants_noise(data, data.pairs)
    assert noise == pytest.approx(two_way_noise(stack))


def test_so_does_the_sorters(sortings):
    piles = sortings.responses.piles
    together = 1.0 * (piles[:, :, None] == piles[:, None])
    assert participants_noise(sortings, sortings.pairs) == pytest.approx(two_way_noise(together))


def test_sigma_does_not_fall_below_the_participants_noise():
    mean, rng = planted(0, 16, 3, rho=1, sigma=0.001)[1].values, np.random.default_rng(0)
    noise = np.triu(rng.normal(0, 0.1, (5, 16, 16)))
    noise += noise.transpose(0, 2, 1)
    data = bc.Similarity(mean + np.vstack([noise, -noise]), scale="identity")  # it cancels
    fit = search(data)
    assert fit.sigma == pytest.approx(participants_noise(data, data.pairs))
    assert fit.sigma > 10 * fit.residual_sd


def test_only_a_search_can_find_sigma(sortings):
    with pytest.raises(bc.InputError, match="only search, analyse and sample_structures"):
        bc.evaluate(sortings, [["aunt", "uncle"]], sigma="auto")
