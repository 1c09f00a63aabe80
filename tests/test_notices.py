"""Notices carry codes, wherever they go."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import bayesclust as bc

PACKAGE = Path(bc.__file__).parent


def codes(notices):
    return [notice.code for notice in notices]


def test_a_code_survives_the_warning_a_pickle_and_a_saved_file(tmp_path):
    with pytest.warns(bc.BayesclustWarning) as caught:
        fit = bc.evaluate(np.arange(16).reshape(4, 4) / 100 + 0.1, [["0", "1"]], rho="free")
    assert codes(warning.message for warning in caught) == ["sigma-assumed", "zero-weights"]
    assert caught[0].filename == __file__
    fit.save(tmp_path / "fit.json")
    for copy in pickle.loads(pickle.dumps(fit)), bc.load(tmp_path / "fit.json"):
        assert codes(copy.notices) == ["sigma-assumed", "zero-weights"]
        assert (codes(copy.data.remarks), copy.data.ordered().remarks) == (["asymmetric"], ())


def test_the_manual_lists_every_code():
    source = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    page = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    used = set(re.findall(r'Notice\(\s*"([a-z-]+)"', source))
    assert "doubtful" in used
    assert {code for code in used if f"`{code}`" not in page} == set()
