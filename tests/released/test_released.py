"""What worked in a release still works, and gives the same results."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayesclust as bc
import describe

RELEASE = json.loads((Path(__file__).parent / "0.1.0.json").read_text())
# The changelog gives the upgrade step for each.
NEW_DEFAULTS = {"structure_cost", "max_features", "--structure-cost", "--max-features", "--missing"}
ON_THE_WAY = "starts", "runners_up", "best_by_rho", "best_by_size", "notices"


def assert_holds(now, then, where=""):
    """Numbers agree to rounding, and a dict may have gained keys."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, where)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-6, abs=1e-6, nan_ok=True), where
    else:
        assert now == then, where


@pytest.mark.posterior
def test_every_name_argument_and_default_remains():
    now = describe.python_interface()
    for name, then in RELEASE["python"].items():
        assert name in now
        then = [own for own in then or [] if own[0] not in NEW_DEFAULTS]
        required = {own[0] for own in then or [] if own[2] is None}  # which may gain a default
        given = [[*own[:2], None] if own[0] in required else own for own in now[name] or []]
        old = [own for own in given if own in (then or [])]
        added = [own for own in given if own not in (then or [])]
        assert old == (then or []), name
        assert all(kind == "KEYWORD_ONLY" and default for _, kind, default in added), name


def test_every_command_flag_and_default_remains():
    now = describe.command_line()
    for option, then in RELEASE["command line"].items():
        assert now[option] == then or option.split()[1] in NEW_DEFAULTS


@pytest.mark.parametrize("name", describe.SEARCHES)
@pytest.mark.slow
def test_the_same_call_gives_the_same_fit_or_a_better_one(name):
    """What else the search meets on its way is free to change."""
    now = describe.searched(name)  # with the options that the changelog gives for the old defaults
    then = {key: own for key, own in RELEASE["searched"][name].items() if key not in ON_THE_WAY}
    asked = then["settings"]
    gcc_decides = asked["criterion"] == "gcc" and not (
        asked["structure_cost"] or asked["n_features"]
    )
    is_better = gcc_decides and now["gcc"] < then["gcc"] - 1e-4
    assert_holds(now, {key: then[key] for key in ("settings", "data")} if is_better else then)


@pytest.mark.parametrize("name", RELEASE["saved"])
def test_saved_fits_open_whole(name):
    assert_holds(describe.saved(name), RELEASE["saved"][name])


@pytest.mark.parametrize("name", ["v4-slip.json", "v5-distances.json"])
def test_saved_data_are_not_checked_again(name):
    fit = bc.load(describe.SAVED / name)
    saved = json.loads((describe.SAVED / name).read_text())["fit"]["results"]
    assert_holds([fit.weights.tolist(), fit.vaf], [saved["weights"], saved["vaf"]])


def test_what_the_reader_decided_is_saved():
    data = bc.load(describe.SAVED / "v5-distances.json").data
    assert "less alike, because of the name 'distance_matrix.csv'" in str(data)


@pytest.mark.posterior
def test_a_saved_analysis_opens_whole_on_either_pymc_stack():
    result = bc.load(Path(__file__).parent / "analysis-v2.json")
    table = result.summary()
    assert table["support"].tolist() == [0.85, 0.35, 0.35]
    assert table["unsure"].tolist() == [[], ["brother", "sister"], ["brother", "sister"]]
    assert_holds(table["mean"].tolist(), [0.654675, 0.472414, 0.467449])
    assert_holds(table["bootstrap_sd"].tolist(), [0.034351, 0.030435, 0.027173])
    assert_holds([result.predict().iloc[0, 1], result.evidence.log_evidence], [0.753019, 79.735852])


@pytest.mark.posterior
@pytest.mark.parametrize(("name", "fingerprint"), RELEASE["fingerprints"].items())
def test_saved_posteriors_still_match_their_fits_and_no_other(name, fingerprint):
    from bayesclust.posterior.stacks import from_groups

    fit = bc.load(describe.SAVED / name)
    draws = {"weight": np.full((1, 4, fit.n_features), 0.25)}
    idata = from_groups(
        {"posterior": draws}, {"feature": fit.weights.index}, {"weight": ["feature"]}
    )
    idata.posterior.attrs["fingerprint"] = fingerprint
    assert (fit.summary(idata)["mean"] == 0.25).all()
    idata.posterior.attrs["fingerprint"] = fingerprint[::-1]
    with pytest.raises(bc.InputError, match="for this fit"):
        fit.summary(idata)


@pytest.mark.posterior
def test_a_saved_posterior_over_structures_opens_whole():
    posterior = bc.load(Path(__file__).parent / "structures-v3.json")
    first, factor = posterior.summary().iloc[0], posterior.bayes_factor("mixed").iloc[0]
    assert first["items"] == ["a", "b", "c"]
    found = [first["probability"], first["weight"], factor["log_bayes_factor"]]
    assert_holds(found, [1.000, 0.4803519, -0.3073945])
