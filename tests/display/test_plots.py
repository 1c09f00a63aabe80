"""What the plots draw, read back from Matplotlib's artists."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgba
from numpy.testing import assert_allclose

import bayesclust as bc
from bayesclust.display.plots import canvas
from problems import planted

AWKWARD = ["$1 or $2", r"$\nonsense$", "_hidden", "<b>", "50%", "f"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def fit(sortings, table_1):
    return bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)


@pytest.fixture(scope="module")
def idata(fit):
    return bc.sample(fit, resamples=50, random_seed=0, progressbar=False)


def texts(labels):
    return [label.get_text() for label in labels]


def drawn_members(ax):
    return ~np.isclose(ax.images[0].get_array(), to_rgba(canvas.FAINT)).all(axis=2)


def test_the_map_shows_each_membership_and_weight(fit):
    weights, cells = bc.plots.features(fit)
    items = texts(cells.get_yticklabels())
    assert (drawn_members(cells) == fit.features.loc[items].to_numpy()).all()
    assert_allclose([bar.get_height() for bar in weights.patches], fit.weights)
    # The heaviest feature's members come first, together.
    assert set(items[:5]) == set(fit.summary()["items"]["collateral"])


@pytest.mark.posterior
def test_the_map_shows_the_posteriors_intervals(fit, idata):
    weights, _ = bc.plots.features(fit, idata)
    ends = np.array(weights.collections[0].get_segments())[:, :, 1]
    assert_allclose(ends, fit.summary(idata)[["lower", "upper"]])


def test_the_matrices_hold_the_data_the_fit_and_their_difference(fit):
    observed, fitted, residual = (ax.images[0].get_array() for ax in bc.plots.matrices(fit))
    items = texts(pyplot.gcf().axes[0].get_yticklabels())
    assert_allclose(observed.filled(np.nan), fit.data.subset(items).values)
    assert_allclose(fitted.filled(np.nan), fit.predict().loc[items, items])
    assert (residual**2).sum() / 2 == pytest.approx(fit.sse)


def test_profiles_draw_the_searchs_own_criterion_on_the_axes_given():
    options = {"structure_cost": True, "criterion": "bic", "effort": 0.05, "progressbar": False}
    fit = bc.search(planted(0, 10, 2)[1], sigma=0.05, rho=[0, 0.5, 1], **options)
    for by, fits in ("rho", fit.best_by_rho), ("n_features", fit.best_by_size):
        ax = pyplot.figure().subplots()
        assert bc.plots.profile(fit, by, ax=ax) is ax
        expected = [(at, one.bic + 2 * one.structure_cost) for at, one in fits.items()]
        assert_allclose(ax.lines[0].get_xydata(), expected)


def test_rhos_curve_is_its_exact_posterior(fit):
    priors = bc.Priors(rho=(2, 2))
    prior, posterior = (line.get_data() for line in bc.plots.rho(fit, priors=priors).lines)
    assert_allclose(prior[1], 6 * prior[0] * (1 - prior[0]))
    rho, density = posterior
    assert np.trapezoid(density, rho) == pytest.approx(1, abs=0.002)
    mean = bc.evidence(fit.refit(rho="free"), priors=priors).rho_mean
    assert np.trapezoid(rho * density, rho) == pytest.approx(mean, abs=0.002)


@pytest.mark.posterior
def test_draws_are_never_shown_beside_another_prior(fit):
    priors = bc.Priors(rho=(8, 2))
    draws = bc.sample(fit.refit(rho="free"), priors=priors, draws=50, resamples=0, random_seed=0)
    with pytest.raises(bc.InputError, match="sampled under other priors"):
        bc.plots.rho(draws)
    rho, density = bc.plots.rho(draws, priors=priors).lines[0].get_data()
    assert_allclose(density, 72 * rho**7 * (1 - rho))


@pytest.mark.parametrize(("criterion", "sign"), [("gcc", 1), ("bic", 1), ("laplace", -1)])
def test_the_decompositions_bars_differ_as_the_scores_do(fit, criterion, sign):
    table = bc.compare({rho: fit.refit(rho=rho) for rho in (0.4, 1, "free")})
    bars = bc.plots.decomposition(table, criterion).containers
    lengths = np.sum([[bar.get_width() for bar in term] for term in bars], axis=0)
    assert_allclose(np.diff(lengths), sign * np.diff(table[criterion]))


def test_each_bar_of_the_decomposition_is_level_with_its_name_and_its_score(fit):
    table = bc.compare({rho: fit.refit(rho=rho) for rho in (0.4, 1, "free")})
    ax = bc.plots.decomposition(table)
    (scores,) = ax.child_axes
    assert texts(scores.get_yticklabels()) == [f"{gcc:.1f}" for gcc in table["gcc"]]
    assert_allclose(
        scores.get_yticks(), [bar.get_center()[1] for bar in ax.containers[0]], atol=1e-9
    )


@pytest.mark.posterior
def test_the_predictive_check_flags_about_one_pair_in_twenty_if_sigma_is_right():
    members, data = planted(0, 40, 3)
    shares = []
    for sigma in 0.05, 0.025:
        fit = bc.evaluate(data, members, rho=0.5, sigma=sigma)
        posterior = bc.sample(fit, chains=1, draws=200, random_seed=0, progressbar=False)
        outside = bc.plots.predictive_check(fit, posterior)[1].collections[1]
        shares.append(len(outside.get_offsets()) / data.n_pairs)
    assert shares == pytest.approx([0.05, 0.33], abs=0.035)  # P(|z| > 1.96) and P(|z| > 0.98)


@pytest.mark.posterior
@pytest.mark.slow
def test_probabilities_are_the_summarys():
    data = planted(0, 8, 2)[1]
    posterior = bc.sample_structures(data, sigma=0.1, draws=50, random_seed=0, progressbar=False)
    bars, cells = bc.plots.probabilities(posterior, top=3)
    table, items = posterior.summary(min_probability=0).head(3), texts(cells.get_yticklabels())
    assert_allclose([bar.get_height() for bar in bars.containers[0]], table["probability"])
    assert [set(np.array(items)[column]) for column in drawn_members(cells).T] == [
        set(members) for members in table["items"]
    ]


def test_labels_are_drawn_literally():
    data = bc.simulate([AWKWARD[:3]], [0.4], labels=AWKWARD, random_seed=0)
    fit = bc.evaluate(data, {AWKWARD[1]: AWKWARD[:3]}, rho=0.5, sigma=0.05)
    fits = dict.fromkeys(AWKWARD[:3], fit)
    drawn = {
        "map": bc.plots.features(fit)[1].get_yticklabels(),
        "matrix": bc.plots.matrix(fit).get_xticklabels(),
        "bars": bc.plots.decomposition(bc.compare(fits)).get_yticklabels(),
        "legend": bc.plots.rho(fits).get_legend().get_texts(),
    }
    for labels in drawn.values():
        labels[0].figure.canvas.draw()  # raises on \nonsense if it is read as mathematics
        assert set(AWKWARD[:3]) <= set(texts(labels))
        assert not any(label.get_parse_math() for label in labels)


@pytest.mark.parametrize("n_items", [15, 120])
@pytest.mark.slow
def test_no_label_is_clipped_or_overlaps_its_neighbour(n_items):
    members, data = planted(0, n_items, 6)
    labels = [f"a rather long label {item}" for item in range(n_items)]
    data = bc.Similarity(data.values, labels, scale="identity")
    fit = bc.evaluate(data, members, rho=0.5, sigma=0.05)
    for ax in bc.plots.features(fit)[1], bc.plots.matrices(fit)[0]:
        ax.figure.draw_without_rendering()
        boxes = np.array([label.get_window_extent().extents for label in ax.get_yticklabels()])
        assert boxes.min() >= 0
        # A text's box has some empty room above and below the letters.
        assert (-np.diff(boxes[:, 1]) > 0.85 * (boxes[1:, 3] - boxes[1:, 1])).all()


def test_ordered_matrices_name_their_directions_and_fit_long_labels():
    members, labels = planted(0, 10, 2)[0], [f"{'a long label ' * 3}{at}" for at in range(10)]
    options = {"model": "asymmetric", "rho": 0.3, "asymmetry": 0.8, "sigma": 0.03}
    data = bc.simulate(members, [0.3, 0.2], labels=labels, random_seed=0, **options)
    first = bc.plots.matrices(bc.evaluate(data, members, **options))[0]
    assert (first.get_ylabel(), first.get_xlabel()) == ("First item", "Second item")
    first.figure.draw_without_rendering()
    drawn = first.figure.get_tightbbox()
    assert (drawn.min >= 0).all()
    assert (drawn.max <= first.figure.get_size_inches()).all()


def test_a_figure_and_its_axes_are_not_confused(fit):
    figure, ax = pyplot.subplots()
    with pytest.raises(bc.InputError, match="fig must be a Figure"):
        bc.plots.features(fit, fig=ax)
    with pytest.raises(bc.InputError, match="ax must be one Matplotlib Axes"):
        bc.plots.matrix(fit, ax=figure)
