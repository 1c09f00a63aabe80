"""Whatever was saved with a release opens whole, with the values that it had."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayesclust as bc
from bayesclust.storage.document import VERSION
from record import values_of

HERE = Path(__file__).parent
SAVED = HERE / "saved"
RECORDS = {}
for release in sorted(HERE.glob("*.json")):
    RECORDS |= json.loads(release.read_text())
FITS = [name for name in RECORDS if "fingerprint" in RECORDS[name]]
ANALYSES = [name for name in RECORDS if "analysis" in name]
STRUCTURES = [name for name in RECORDS if "structures" in name]


def content(name):
    return json.loads((SAVED / name).read_text())["fit"]


def assert_holds(now, then, where=""):
    """Numbers agree to rounding, and a dict may have gained keys."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{where} lacks {key}"
            assert_holds(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, where)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-6, abs=1e-6, nan_ok=True), where
    else:
        assert now == then, where


def test_every_saved_file_has_a_record():
    assert {*FITS, *ANALYSES, *STRUCTURES} == {path.name for path in SAVED.glob("*.json")}


def test_every_version_of_the_format_has_a_saved_file():
    versions = {json.loads(path.read_text())["format_version"] for path in SAVED.glob("*.json")}
    assert versions == set(range(1, VERSION + 1))


@pytest.mark.parametrize("name", FITS)
def test_saved_fits_open_whole_and_can_be_saved_again(name, tmp_path):
    fit = bc.load(SAVED / name)
    assert_holds(values_of(fit), RECORDS[name]["values"])
    saved = content(name)
    assert_holds([fit.weights.tolist()], [saved["results"]["weights"]])
    assert list(fit.data.notices) == saved["data"]["notices"]
    assert list(fit.data.remarks) == saved["data"].get("remarks", [])
    fit.save(tmp_path / name)
    assert bc.load(tmp_path / name) == fit


@pytest.mark.posterior
@pytest.mark.parametrize("name", ANALYSES)
def test_saved_analyses_open_whole_and_can_be_saved_again(name, tmp_path):
    result = bc.load(SAVED / name)
    assert_holds(values_of(result), RECORDS[name]["values"])
    saved = content(name)["analysis"]
    assert result.version == json.loads((SAVED / name).read_text())["package_version"]
    assert result.command == saved.get("command")  # from format 10
    if "rho_interval" in saved["stability"]:  # from format 8
        assert list(result.rho_interval) == saved["stability"]["rho_interval"]
    if "rivals" in saved:  # from format 7
        expected = np.array(saved["rivals"]["vaf"], dtype=float)
        assert np.array_equal(result.rivals["vaf"], expected, equal_nan=True)
    if "evidence" in saved:  # from format 6
        for key, value in saved["evidence"].items():
            assert getattr(result.evidence, key) == value
    elif saved["log_evidence"] is None:  # as in an analysis by participant or group
        assert result.evidence is None
    else:
        # It is computed again, and for choices that takes random draws.
        tolerance = 1e-5 + 5 * result.evidence.error
        assert result.evidence.log_evidence == pytest.approx(saved["log_evidence"], abs=tolerance)
    result.save(tmp_path / name)
    assert repr(bc.load(tmp_path / name)) == repr(result)


@pytest.mark.posterior
@pytest.mark.parametrize("name", STRUCTURES)
def test_saved_posteriors_over_structures_open_whole(name):
    assert_holds(values_of(bc.load(SAVED / name)), RECORDS[name]["values"])


@pytest.mark.posterior
def test_a_saved_bayes_factor_is_kept():
    factors = bc.load(SAVED / "v3-structures.json").bayes_factor("mixed")
    assert_holds(factors["log_bayes_factor"].tolist(), [-0.3073945])


@pytest.mark.posterior
@pytest.mark.parametrize("name", FITS)
def test_saved_posteriors_still_match_their_fits_and_no_other(name):
    from bayesclust.stacks import from_groups

    fit = bc.load(SAVED / name)
    fingerprint = RECORDS[name]["fingerprint"]
    draws = {"weight": np.full((1, 4, fit.n_features), 0.25)}
    idata = from_groups(
        {"posterior": draws}, {"feature": fit.weights.index}, {"weight": ["feature"]}
    )
    idata.posterior.attrs["fingerprint"] = fingerprint
    assert (fit.summary(idata)["mean"] == 0.25).all()
    idata.posterior.attrs["fingerprint"] = fingerprint[::-1]
    with pytest.raises(bc.InputError, match="for this fit"):
        fit.summary(idata)
