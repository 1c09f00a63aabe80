"""Find the overlapping features behind similarity data, and say how sure you are.

Only the names below are public. The subpackages may change from release to release.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from bayesclust import datasets
from bayesclust.analysis.analyse import analyse
from bayesclust.analysis.bayes_factors import bayes_factor
from bayesclust.analysis.comparison import compare
from bayesclust.analysis.complexity import complexity
from bayesclust.analysis.cross_validation import cross_validate
from bayesclust.analysis.evaluation import evaluate
from bayesclust.analysis.evidence import evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups
from bayesclust.analysis.reliability import reliability
from bayesclust.analysis.resampled_searches import stability
from bayesclust.analysis.sampling import build_model, sample
from bayesclust.analysis.search import search
from bayesclust.analysis.sensitivity import prior_sensitivity
from bayesclust.analysis.simulation import simulate
from bayesclust.analysis.structure_sampling import sample_structures
from bayesclust.data.similarity import Similarity
from bayesclust.display import results as _results  # noqa: F401 (lets results show themselves)
from bayesclust.display.reporting import report
from bayesclust.errors import BayesclustWarning, InputError
from bayesclust.model.priors.settings import Priors
from bayesclust.reading.read import read
from bayesclust.storage.saving import load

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
