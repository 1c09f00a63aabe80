"""Results as plain text. Labels are never read as markup, and control characters are escaped."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from bayesclust.bayes.marginal import Evidence
from bayesclust.errors import counted
from bayesclust.models.fit import Fit, summarise_draws

WIDTH = 100
PROBABILITY = 0.95
DOUBTFUL = "?"
ESTIMATES = {
    "Weight": ("weight",),
    "Mean": ("mean",),
    f"{PROBABILITY:.0%} interval": ("lower", "upper"),
    "Resampled": ("bootstrap_lower", "bootstrap_upper"),
}
TERM_NAMES = {
    "fit": "misfit",
    "parameters": "parameter count",
    "log_det": "½ ln det G",
    "prior": "−ln prior",
    "noise": "noise normaliser",
}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float, places: int = 2) -> str:
    return "–" if np.isnan(value) else f"{value:z.{places}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], n_left: int = 1) -> str:
    """Lay out cells under a ruled header: `n_left` columns flush left, and the rest flush right."""
    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])

    def pad(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < n_left else space + cell

    return "\n".join("  ".join(map(pad, range(len(line)), line)).rstrip() for line in lines)


def member_lines(items: Sequence[str], width: int) -> list[str]:
    """Wrap a list of labels without breaking any of them."""
    lines: list[str] = []
    for label in map(printable, items):
        if lines and cell_len(f"{lines[-1]}, {label},") <= width:
            lines[-1] += f", {label}"
        else:
            lines[-1:] = [*(line + "," for line in lines[-1:]), label]
    return lines


def scalar_summary(posterior: Any, name: str) -> pd.Series:
    draws = pd.DataFrame({name: posterior.posterior[name].to_numpy().ravel()})
    return summarise_draws(draws, PROBABILITY).loc[name]


def members_table(
    names: Iterable[object],
    items: Iterable[Sequence[str]],
    columns: Mapping[str, Iterable[str]],
    width: int,
) -> str:
    """A row for each feature, its members wrapped so that the other columns fit in `width`."""
    figures = [[name, *cells] for name, cells in columns.items()]
    titles, rows = [printable(str(name)) for name in names], []
    taken = sum(2 + max(map(cell_len, cells), default=0) for cells in [titles, *figures])
    for at, (title, members) in enumerate(zip(titles, items, strict=True), start=1):
        first, *rest = member_lines(members, max(24, width - taken))
        rows.append([title, first, *(cells[at] for cells in figures)])
        rows += [["", line, *[""] * len(columns)] for line in rest]
    return table(["", "Members", *columns], rows, n_left=2)


def facts_list(facts: Mapping[str, str]) -> str:
    indent = max(map(len, facts))
    return "\n".join(f"{name:<{indent}}  {value}" for name, value in facts.items())


def _feature_table(fit: Fit, posterior: Any, width: int) -> str:
    summary = fit.summary(posterior, prob=PROBABILITY)
    constant = pd.Series({"weight": fit.constant})
    if posterior is not None:
        constant = pd.concat([constant, scalar_summary(posterior, "constant")])
    rows = [*(row for _, row in summary.iterrows()), constant]
    columns = {
        name: [" to ".join(f"{row[key]:.3f}" for key in keys if key in row) for row in rows]
        for name, keys in ESTIMATES.items()
        if keys[0] in summary
    }
    names = [f"{name}{DOUBTFUL * mark}" for name, mark in summary["doubtful"].items()]
    text = members_table([*names, ""], [*summary["items"], ["(additive constant)"]], columns, width)
    if "Resampled" in columns:
        text += f"\nResampled: the weight's {PROBABILITY:.0%} interval over resampled participants"
    if summary["doubtful"].any():
        text += f"\n{DOUBTFUL} may be noise: its gain does not pay for choosing its members"
    return text


def _describe_rho(fit: Fit, posterior: Any) -> str:
    if not fit.rho_free:
        grid = fit.settings.rho if fit.settings else ()
        chosen = not isinstance(grid, str) and len(grid) > 1 and fit._is_search_winner
        return f"{fit.rho:g} " + (f"(best of {len(grid)} values)" if chosen else "(fixed)")
    if not fit._determines_rho:
        return "free, but unidentified"
    if posterior is None:
        return f"{fit.rho:.3f} (free)"
    rho = scalar_summary(posterior, "rho")
    return (
        f"{fit.rho:.3f} (free; mean {rho['mean']:.3f}, {PROBABILITY:.0%} interval "
        f"{rho['lower']:.3f} to {rho['upper']:.3f})"
    )


def describe_fit(fit: Fit, posterior: Any = None, width: int = WIDTH) -> str:
    title = f"{counted(fit.n_features, 'feature')} of {counted(fit.data.n_items, 'item')}"
    if fit.interrupted:
        title += " (INTERRUPTED: the best found so far)"
    on_unit_scale = (
        "" if fit.data.scale.width == 1 else f" ({fit.unit_sigma:.3g} on the unit scale)"
    )
    facts = {
        "ρ": _describe_rho(fit, posterior),
        "σ": f"{fit.sigma:.3g}{on_unit_scale}",
        "VAF": f"{fit.vaf:z.1%}",
        "Residual SD": "–" if np.isnan(fit.residual_sd) else f"{fit.residual_sd:.3g}",
        "GCC": number(fit.gcc),
    }
    if settings := fit.settings:
        if settings.criterion == "bic":
            facts["BIC"] = number(fit.bic)
        if settings.structure_cost:
            facts["Structure cost"] = number(fit.structure_cost)
        if fit._is_search_winner and not fit.interrupted:
            facts["Search"] = (
                f"{fit.n_starts_at_best} of {fit.n_starts} starts reached this score "
                f"(seed {settings.random_seed})"
            )
    return f"{title}\n\n{_feature_table(fit, posterior, width)}\n\n{facts_list(facts)}"


def describe_evidence(evidence: Evidence) -> str:
    error = f"± {evidence.error:.3f}" if evidence.error >= 0.001 else "error under 0.001"
    terms = evidence.terms.rename(TERM_NAMES)
    terms.loc["total"] = terms.sum(skipna=False)
    rows = [[str(name), *map(number, row)] for name, row in terms.iterrows()]
    return (
        "Log evidence (higher is better)\n"
        f"{evidence.method:<7}  {number(evidence.log_evidence)} ({error})\n"
        f"Laplace  {number(evidence.laplace)} (off by {number(evidence.laplace_gap)})\n\n"
        + table(["Term (lower is better)", "GCC", "−Laplace", "Difference"], rows)
        + "\nThe GCC uses the fit's σ, and the evidence infers its own."
        * (evidence.priors.sigma_scale is not None)
    )
