import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
from problems import planted, planted_model, uneven_stack

SAVED = Path(__file__).parents[1] / "released" / "saved"
MODEL_OPTIONS = {
    "mixed": {"model": "mixed"},
    "asymmetric": {"model": "asymmetric", "rho": [0.3, 0.6]},
    "ratio": {"model": "ratio", "rho": "free"},
}


def one_of_each_kind():
    members, data = planted(0, 8, 2, missing=0.1)
    stack = 1 + 8 * uneven_stack(np.random.default_rng(0), planted(0, 8, 2)[1].values)
    ratings = bc.Similarity(10 - stack, labels=[*"abcdef", "NA", "é=1"], dissimilarity=True)
    grouped = ratings.with_groups(dict(enumerate("aabbb")))
    quick = {"effort": 0.05, "progressbar": False}
    return {
        "matrix": bc.evaluate(data, pd.DataFrame(members, columns=["one", "two"]), rho="free"),
        "ratings": bc.search(ratings, rho=[0, 0.5], structure_cost=True, random_seed=7, **quick),
        "sortings": bc.search(bc.datasets.kinship(), rho="free", n_features=3, **quick),
        "groups": bc.search(grouped, by="group", rho="free", n_features=2, **quick),
    } | {
        model: bc.search(planted_model(0, model, n_items=8, n_features=2)[-1], **options, **quick)
        for model, options in MODEL_OPTIONS.items()
    }


@pytest.fixture(scope="module")
def fits():
    return one_of_each_kind()


@pytest.mark.parametrize("kind", ["matrix", "ratings", "sortings", "groups", *MODEL_OPTIONS])
def test_a_loaded_fit_is_whole(fits, tmp_path, kind):
    fit = fits[kind]
    fit.save(tmp_path / "fit.json")
    loaded = bc.load(tmp_path / "fit.json")
    assert loaded == fit
    for name in "settings", "notices", "runners_up", "best_by_rho", "best_by_size":
        assert getattr(loaded, name) == getattr(fit, name)
    assert (repr(loaded), repr(loaded.data)) == (repr(fit), repr(fit.data))
    assert (loaded.by, loaded.data.groups) == (fit.by, fit.data.groups)
    if fit.data.participants:
        assert loaded.refit(sigma="sd") == fit.refit(sigma="sd")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"sigma": 0.1', '"sigma": 0.2'), "damaged.*checksum"),
        (lambda text: text.replace('"sha256"', '"other"'), "damaged: it lacks 'sha256'"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "newer"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 0'), "version is 0"),
        (lambda text: "[1, 2]", "not a fit"),
    ],
)
def test_damaged_and_newer_files_are_refused(tmp_path, damage, message):
    (tmp_path / "fit.json").write_text(damage((SAVED / "v1-matrix.json").read_text()))
    with pytest.raises(bc.InputError, match=message):
        bc.load(tmp_path / "fit.json")


def test_the_saved_keys_are_those_of_the_format(fits, tmp_path):
    def keys(content):
        if isinstance(content, list) and content:
            content = content[0]
        if not isinstance(content, dict):
            return None
        return {key: keys(value) for key, value in content.items()}

    for kind in "groups", "sortings", "ratio":
        fits[kind].save(tmp_path / kind)
        now, then = (
            json.loads(path.read_text()) for path in (tmp_path / kind, SAVED / f"v3-{kind}.json")
        )
        then["fit"]["data"] |= {"remarks": [], "remark_codes": []}  # which version 5 adds
        if then["fit"]["search"]:
            then["fit"]["search"] |= {"listed": None, "n_sure": 0}  # and version 7
        then["fit"]["is_plain"] = True  # and version 8
        assert keys(now) == keys(then)


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(fits, tmp_path, monkeypatch):
    path = tmp_path / "fit.json"
    fits["matrix"].save(path)
    with pytest.raises(bc.InputError, match="overwrite=True"):
        fits["ratings"].save(path)

    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fill_the_disk)
        with pytest.raises(bc.InputError, match="No space left"):
            fits["ratings"].save(path, overwrite=True)
    assert (bc.load(path), list(tmp_path.iterdir())) == (fits["matrix"], [path])
    fits["ratings"].save(path, overwrite=True)
    assert bc.load(path) == fits["ratings"]
