"""What is known about ρ and λ."""

from collections.abc import Hashable
from itertools import cycle
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes

from bayesclust.analysis.draws import check_sampled_under
from bayesclust.analysis.fit import Fit, checked, model_of
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import InputError
from bayesclust.model.priors.settings import Priors, as_priors, log_beta
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.evidence.integration import shape_density
from bayesclust.results import InferenceData

Source: TypeAlias = Fit | StructurePosterior | InferenceData
Sources: TypeAlias = Source | Verdict | dict[Hashable, Source]

DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def rho(posterior: Sources, *, priors: Priors | None = None, ax: Axes | None = None) -> Axes:
    """Draw ρ's prior and posterior.

    Parameters
    ----------
    posterior : Fit, StructurePosterior or its verdict, ArviZ data, or a dict of them by name
        For a Fit, the curve needs no draws, and is conditional on its features. For the others it
        is a histogram of the draws.
    priors : Priors, optional
        By default a StructurePosterior's own, or else the default priors. Draws must have been
        sampled under them.
    ax : Axes, optional
    """
    return draw_shape("rho", posterior, priors, ax)


def asymmetry(posterior: Sources, *, priors: Priors | None = None, ax: Axes | None = None) -> Axes:
    """Draw λ's prior and posterior, from an asymmetric Fit or its ArviZ data. See `rho`."""
    return draw_shape("asymmetry", posterior, priors, ax)


def _by_name(posterior: Sources) -> dict[Hashable, Source]:
    """The posteriors to draw, by their names in the legend."""
    if isinstance(posterior, dict):
        return posterior
    if isinstance(posterior, Verdict):
        posterior = posterior.posterior
    if isinstance(posterior, StructurePosterior):
        return {"averaged over structures": posterior}
    return {"given the features": posterior}


def _default_priors(posteriors: dict[Hashable, Source]) -> Priors:
    for posterior in posteriors.values():
        if isinstance(posterior, StructurePosterior):
            return as_priors(posterior.priors)
    return Priors()


def draw_shape(shape: str, posterior: Sources, priors: Priors | None, ax: Axes | None) -> Axes:
    posteriors = _by_name(posterior)
    priors = _default_priors(posteriors) if priors is None else as_priors(priors)
    curves = [_curve(source, shape, priors) for source in posteriors.values()]

    ax = canvas.axes(ax)
    grid = np.linspace(0.002, 0.998, 250)
    prior_density = np.exp(log_beta(grid, *getattr(priors, shape)))
    lines = ax.plot(grid, prior_density, ":", color=canvas.GREY, lw=2)
    for (values, density), colour, dashes in zip(curves, cycle(canvas.COLOURS), cycle(DASHES)):
        lines += ax.plot(values, density, color=colour, ls=dashes)
        ax.fill_between(values, density, color=colour, alpha=0.15, lw=0)
    legend = ax.legend(lines, ["prior", *map(str, posteriors)], frameon=False)
    lettering.as_typed(legend.get_texts())
    ax.set(xlabel=canvas.AXIS_LABELS[shape], ylabel="Density", xlim=(0, 1))
    ax.set_ylim(0, (1.1 + 0.09 * len(curves)) * ax.dataLim.y1)
    canvas.tidy(ax)
    return ax


def _curve(source: Source, shape: str, priors: Priors) -> tuple[np.ndarray, np.ndarray]:
    """Values of the shape, and the posterior density at each."""
    if isinstance(source, Fit):
        freed = checked(source, **{shape: "free"})
        return shape_density(model_of(freed, priors), shape)
    idata = source.idata if isinstance(source, StructurePosterior) else source
    if shape not in getattr(idata, "posterior", {}):
        raise InputError(f"Give a Fit, or a posterior that was sampled with {SYMBOLS[shape]} free.")
    check_sampled_under(idata, priors)  # or the prior that is drawn would not be theirs
    heights, edges = np.histogram(idata.posterior[shape], bins=30, density=True)
    return np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
