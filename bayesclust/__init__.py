"""Find the overlapping features behind similarity data, and say how sure you are.

Only the names below are public. The subpackages may change from release to release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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
    "export",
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

# They are loaded on first use, so that the command's help need not wait for them.
if TYPE_CHECKING:
    from bayesclust import datasets, plots
    from bayesclust.public import *

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        if name in ("datasets", "plots"):
            return import_module(f"bayesclust.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("bayesclust")
        if name not in __all__:
            raise AttributeError(f"module 'bayesclust' has no attribute {name!r}")
        globals()[name] = getattr(import_module("bayesclust.public"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
