"""The figures of a report about a fit, each with its name and its caption."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.result import Analysis
from bayesclust.display import choices, explanations
from bayesclust.display.listing import findings, has_many_items, marks_unsure_members
from bayesclust.display.plots import canvas, checks, maps, people, scores, shapes, spaces
from bayesclust.display.plots.overview import overview
from bayesclust.display.report_parts import Picture
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.results import InferenceData

FEWEST_OFFERS = 3  # of the average pair


def column_axes(figure: Figure) -> Axes:
    return canvas.axes(None, canvas.COLUMN_PANEL, figure)


def main_figure(result: Analysis) -> Picture:
    caption = explanations.OVERVIEW
    if result.posterior is not None:
        caption += explanations.OVERVIEW_INTERVALS
    if result.stability is not None:
        caption += explanations.OVERVIEW_SUPPORT
        if marks_unsure_members(result.fit, findings(result)):
            caption += explanations.OVERVIEW_UNSURE
    return Picture("features", lambda fig: overview(result, fig=fig), caption)


def membership_map(result: Analysis) -> list[Picture]:
    """None if it could not be read."""
    if has_many_items(result.fit) or not result.fit.n_features:
        return []
    if result.stability is None:
        draw = partial(maps.features, result.fit, result.posterior)
        return [Picture("memberships", lambda fig: draw(fig=fig), explanations.MAP)]
    return [Picture("memberships", lambda fig: maps.support(result, fig=fig), explanations.SUPPORT)]


def space(result: Analysis) -> Picture:
    def draw(figure: Figure) -> None:
        ax = canvas.axes(None, spaces.SIZE, figure)
        spaces.space(result, top=len(canvas.COLOURS), ax=ax)

    return Picture("space", draw, explanations.SPACE)


def fit_to_the_data(fit: Fit, posterior: InferenceData | None) -> list[Picture]:
    wording = choices if choices.is_of_choices(fit) else explanations
    is_sparse = choices.is_of_choices(fit) and fit.data.pairs.mean_count < FEWEST_OFFERS
    if is_sparse and has_many_items(fit):  # a pair that was offered twice has no share to draw
        return []
    if checks.fit_side_by_side(fit, canvas.PrintedFigure()):
        caption = f"{wording.MATRICES} {wording.RESIDUALS}"
        pictures = [Picture("matrices", lambda fig: checks.matrices(fit, fig=fig), caption)]
    else:
        pictures = [
            Picture("observed", partial(checks.draw_matrix, fit, "observed"), wording.MATRICES),
            Picture("residuals", partial(checks.draw_matrix, fit, "residual"), wording.RESIDUALS),
        ]
    if posterior is not None:
        draw = partial(checks.predictive_check, fit, posterior)
        pictures.append(Picture("predictive-check", lambda fig: draw(fig=fig), wording.CHECK))
    return pictures


def group_differences(fit: Fit, posterior: InferenceData) -> Picture:
    return Picture("groups", partial(people.draw_groups, fit, posterior), explanations.GROUPS)


def individual_weights(fit: Fit, posterior: InferenceData | None) -> Picture:
    return Picture("people", partial(people.draw_people, fit, posterior), explanations.PEOPLE)


def profiles(fit: Fit) -> list[Picture]:
    """The best score under each setting that the search varied."""
    n_fits = {"rho": len(fit.best_by_rho), "n_features": len(fit.best_by_size)}
    varied = [setting for setting, count in n_fits.items() if count > 1]

    def draw(figure: Figure) -> None:
        width, height = canvas.COLUMN_PANEL
        canvas.figure(figure, width * len(varied), height)
        for panel, setting in enumerate(varied, start=1):
            scores.profile(fit, setting, ax=figure.add_subplot(1, len(varied), panel))

    return [Picture("search", draw, explanations.PROFILES)] if varied else []


def shape_densities(result: Analysis) -> list[Picture]:
    """The posterior of a free ρ or λ, under the evidence's priors."""
    if result.evidence is None:
        return []
    priors = result.evidence.priors

    def draw(shape: str, figure: Figure) -> None:
        shapes.draw_shape(shape, result.fit, priors, column_axes(figure))

    return [
        Picture(shape, partial(draw, shape), explanations.SHAPE.format(SYMBOLS[shape]))
        for shape in result.fit.solution.identified
    ]
