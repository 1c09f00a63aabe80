"""What is known about ρ and λ."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesclust.analysis.draws import check_sampled_under
from bayesclust.analysis.fit import Fit, checked
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display.plots import canvas
from bayesclust.errors import InputError
from bayesclust.model.priors.settings import Priors, as_priors, log_beta
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.evidence.integration import shape_density
from bayesclust.posterior.problem import Problem


def rho(posterior: Any, *, priors: Priors | None = None, ax: Axes | None = None) -> Axes:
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
    return _draw("rho", posterior, priors, ax)


def asymmetry(posterior: Any, *, priors: Priors | None = None, ax: Axes | None = None) -> Axes:
    """Draw λ's prior and posterior, from an asymmetric Fit or its ArviZ data. See `rho`."""
    return _draw("asymmetry", posterior, priors, ax)


def _draw(shape: str, posterior: Any, priors: Priors | None, ax: Axes | None) -> Axes:
    if not isinstance(posterior, dict):
        posterior = posterior.posterior if isinstance(posterior, Verdict) else posterior
        averaged = isinstance(posterior, StructurePosterior)
        posterior = {"averaged over structures" if averaged else "given the features": posterior}
    own = (one.priors for one in posterior.values() if isinstance(one, StructurePosterior))
    priors = as_priors(priors or next(own, None))
    curves = [_curve(source, shape, priors) for source in posterior.values()]

    ax, grid = canvas.axes(ax), np.linspace(0.002, 0.998, 250)
    prior = np.exp(log_beta(grid, *getattr(priors, shape)))
    lines = ax.plot(grid, prior, ":", color=canvas.GREY, lw=2)
    styles = zip(cycle(canvas.COLOURS), cycle(["-", "--", "-.", (0, (5, 1, 1, 1, 1, 1))]))
    for (x, density), (colour, dashes) in zip(curves, styles, strict=False):
        lines += ax.plot(x, density, color=colour, ls=dashes)
        ax.fill_between(x, density, color=colour, alpha=0.15, lw=0)
    canvas.literal(ax.legend(lines, ["prior", *map(str, posterior)], frameon=False).get_texts())
    ax.set(xlabel=canvas.AXIS_LABELS[shape], ylabel="Density", xlim=(0, 1))
    ax.set_ylim(0, (1.1 + 0.09 * len(curves)) * ax.dataLim.y1)
    canvas.tidy(ax)
    return ax


def _curve(source: Any, shape: str, priors: Priors) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(source, Fit):
        return shape_density(Problem.of(checked(source, **{shape: "free"}), priors), shape)
    idata = getattr(source, "idata", source)
    if shape not in getattr(idata, "posterior", {}):
        raise InputError(f"Give a Fit, or a posterior that was sampled with {SYMBOLS[shape]} free.")
    check_sampled_under(idata, priors)  # or the prior that is drawn would not be theirs
    heights, edges = np.histogram(idata.posterior[shape], bins=30, density=True)
    return np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
