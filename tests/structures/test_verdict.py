"""The verdict on ρ, and what is kept of it."""

import functools

import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
from bayesclust.analysis.verdict import RIVALS, rough_notices, still_standing
from problems import people_who_differ, planted, planted_model

sample = functools.partial(bc.sample_structures, sigma=0.05, random_seed=0, progressbar=False)
slow = pytest.mark.slow
pytestmark = pytest.mark.posterior


@pytest.mark.parametrize(
    ("factors", "errors", "standing"),
    [
        ([9, 9, 9], [0.2, 0.2, 0.2], ["between"]),
        ([-3, 9, 1], [0.2, 0.2, 0.2], ["common"]),
        ([-3, 9, 1], [0.4, 0.2, 0.2], ["common", "between"]),
        ([-1, 9, -2], [0, 0, 0], ["mixed", "common", "between"]),
        ([9, 9, 9], [0.2, 4, 0.2], ["between", "distinctive"]),
    ],
)
def test_an_account_falls_at_ten_to_one_beyond_the_error(factors, errors, standing):
    table = pd.DataFrame({"log_bayes_factor": factors, "error": errors}, [*RIVALS])
    assert still_standing(table.assign(settled=True)) == standing


def test_an_unsettled_or_unknown_rival_falls_only_far_behind():
    table = pd.DataFrame({"log_bayes_factor": [5, 40, None], "error": [0.1, 0.1, None]}, [*RIVALS])
    assert still_standing(table.assign(settled=False)) == ["between", "common", "mixed"]
    (notice,) = rough_notices(table.assign(settled=[True, False, True]))
    assert "against ρ = 0 and the mixed model" in notice


@slow
@pytest.mark.parametrize("priors", [bc.Priors(sigma_scale=0.01), bc.Priors(constant_scale=0.02)])
def test_tight_priors_leave_the_evidence_anchored(priors):
    posterior = sample(planted(0, 8, 2, sigma=0.02)[1], priors=priors, max_features=3, effort=0.3)
    assert all(np.isfinite(run.log_evidences[:, 0]).all() for run in posterior.sample.runs)


@slow
@pytest.mark.parametrize(("rho", "truth"), [(0, "distinctive"), (0.5, "between"), (1, "common")])
def test_clear_data_decide_for_the_truth_at_the_ends_too(rho, truth):
    verdict = sample(planted(1, 14, 4, rho)[1], effort=0.3).verdict(progressbar=False)
    assert (verdict.decision, verdict.standing) == (truth, [truth])
    assert verdict.rho_interval[0] <= rho <= verdict.rho_interval[1]
    assert "σ = 0.05" in verdict.text


@slow
def test_the_structures_allow_for_people_and_never_contradict_analyse():
    members = planted(1, 12, 3)[0]
    data = people_who_differ(members, rho=0.5, rho_sd=0.15, n_people=12)
    fit = bc.evaluate(data, members, rho="free")
    given_the_features = bc.sample(fit, random_seed=0, progressbar=False)
    posterior = sample(data, sigma="auto", effort=0.3, max_features=3)
    assert posterior.idata.posterior["rho"].std().item() == pytest.approx(
        given_the_features.posterior["rho"].std().item(), rel=0.15
    )
    widths = [
        np.sort(table["upper"] - table["lower"])
        for table in (posterior.summary(min_probability=0.9), fit.summary(given_the_features))
    ]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)
    expected = bc.bayes_factor(fit, rho=0.6, posterior=given_the_features)["log_bayes_factor"]
    assert posterior.bayes_factor(0.6)["log_bayes_factor"].item() == pytest.approx(
        expected.item(), abs=0.3
    )

    lower, upper = bc.analyse(data, progressbar=False).rho_interval
    outer = posterior.verdict().rho_interval
    assert outer[0] <= lower <= 0.5 <= upper <= outer[1]


@slow
def test_mixed_data_favour_the_mixed_model_with_sigma_found():
    posterior = sample(planted_model(1, "mixed")[-1], sigma="auto", effort=0.3)
    assert posterior.sigma == pytest.approx(0.03, rel=0.25)
    assert posterior.verdict(progressbar=False).decision == "mixed"


@slow
def test_it_saves_whole_and_has_a_report(tmp_path, monkeypatch):
    posterior = sample(planted(0, 8, 2)[1], effort=0.3, priors=bc.Priors(rho=(2, 2)))
    verdict = posterior.verdict(progressbar=False)
    posterior.save(tmp_path / "saved.json")
    monkeypatch.delattr("bayesclust.structures.factors.Chains")  # nothing is sampled again
    loaded = bc.load(tmp_path / "saved.json")
    assert (repr(loaded), repr(loaded.verdict())) == (repr(posterior), repr(verdict))
    assert (loaded.data, loaded.priors) == (posterior.data, posterior.priors)
    pd.testing.assert_frame_equal(loaded.predict(), posterior.predict())
    bc.report(loaded, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"{verdict.bayes_factors.at['mixed', 'log_bayes_factor']:.1f} ±" in page
    assert page.count("<img") == 2


@slow
def test_chains_that_have_not_converged_give_no_verdict(sortings):
    verdict = sample(sortings, sigma=0.01, effort=0.1, draws=50).verdict()
    assert (verdict.decision, verdict.standing, verdict.bayes_factors.empty) == (None, [], True)
    assert "There is no verdict on ρ. The chains disagree" in repr(verdict)
    with pytest.raises(bc.InputError, match='rho="free"'):
        sample(sortings, rho=1, effort=0.1, draws=8).verdict()
