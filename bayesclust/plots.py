"""Matplotlib plots of results.

A plot of one panel takes `ax=` and returns those Axes. A plot of several takes `fig=`, an empty
Figure or SubFigure, and returns an array of Axes. Without either, it makes a pyplot figure of a
size that suits the data.
"""

from bayesclust.display.plots.checks import matrices, matrix, predictive_check
from bayesclust.display.plots.maps import features, probabilities, support
from bayesclust.display.plots.overview import overview
from bayesclust.display.plots.people import agreement, groups, people
from bayesclust.display.plots.scores import decomposition, profile
from bayesclust.display.plots.shapes import asymmetry, rho
from bayesclust.display.plots.spaces import space

__all__ = [
    "agreement",
    "asymmetry",
    "decomposition",
    "features",
    "groups",
    "matrices",
    "matrix",
    "overview",
    "people",
    "predictive_check",
    "probabilities",
    "profile",
    "rho",
    "space",
    "support",
]
