"""Find the overlapping features behind similarity data, and say how sure you are.

Only the names below are public. The subpackages may change from release to release.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from bayesclust import datasets
from bayesclust.analysis.analysing import analyse
from bayesclust.analysis.comparison import compare, prior_sensitivity
from bayesclust.analysis.factors import bayes_factor
from bayesclust.analysis.groups import compare_groups
from bayesclust.analysis.reliable import reliability
from bayesclust.analysis.resampled_searches import stability
from bayesclust.analysis.result import load
from bayesclust.analysis.validation import cross_validate
from bayesclust.bayes.evidence.marginal import evidence
from bayesclust.bayes.pymc_model import build_model
from bayesclust.bayes.sampling.sampler import sample
from bayesclust.bayes.structures.sampler import sample_structures
from bayesclust.data.similarity import Similarity
from bayesclust.display import results as _results  # noqa: F401 (lets results show themselves)
from bayesclust.display.reporting import report
from bayesclust.errors import BayesclustWarning, InputError
from bayesclust.io.reading import read
from bayesclust.models.evaluation import evaluate
from bayesclust.models.fit import Fit
from bayesclust.models.geometry import complexity
from bayesclust.models.priors.settings import Priors
from bayesclust.models.simulation import simulate
from bayesclust.selection.searching import search

if TYPE_CHECKING:
    from bayesclust import plots
else:

    def __getattr__(name: str) -> Any:
        if name == "plots":  # loaded on first use, since Matplotlib is slow to import
            return import_module("bayesclust.plots")
        raise AttributeError(f"module 'bayesclust' has no attribute {name!r}")


analyze = analyse
__version__ = version("bayesclust")

__all__ = [
    "BayesclustWarning",
    "Fit",
    "InputError",
    "Priors",
    "Similarity",
    "analyse",
    "analyze",
    "bayes_factor",
    "build_model",
    "compare",
    "compare_groups",
    "complexity",
    "cross_validate",
    "datasets",
    "evaluate",
    "evidence",
    "load",
    "plots",
    "prior_sensitivity",
    "read",
    "reliability",
    "report",
    "sample",
    "sample_structures",
    "search",
    "simulate",
    "stability",
]
