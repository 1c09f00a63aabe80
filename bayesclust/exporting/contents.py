"""The files of a folder of results. They are all made in memory before any is replaced."""

import pandas as pd

from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.display.report_parts import Page, render
from bayesclust.display.spreadsheet import table_csv
from bayesclust.errors import Notice, listed, notify
from bayesclust.exporting import table
from bayesclust.exporting.methods import methods_files
from bayesclust.results import result_as_file
from bayesclust.storage.document import as_document
from bayesclust.storage.fits import encode_fit

Files = dict[str, bytes | None]  # None removes the file

REPORT = "report.html"
FIT = "fit.json"
FEATURES = "features.csv"
MEMBERSHIPS = "memberships.csv"
POSTERIOR = "posterior.nc"
ANALYSIS = "analysis.json"
PEOPLE = "individual-weights.csv"
GROUPS = "group-differences.csv"
COMPARISON = "comparison.json"
STRUCTURES = "structures.json"
PROBABILITIES = "feature-probabilities.csv"
# A subfolder, since names such as references.bib could well be taken by the user's own files.
FOR_PAPER = "for-paper"
CAPTIONS = f"{FOR_PAPER}/captions.txt"
FORMATS = "pdf", "png"


def _for_paper(figures: str, texts: str = "") -> list[str]:
    names = [f"{figure}.{ending}" for figure in figures.split() for ending in FORMATS]
    return [CAPTIONS, *(f"{FOR_PAPER}/{name}" for name in names + texts.split())]


# A command replaces or removes only the files of its own kind.
OF_STRUCTURES = REPORT, STRUCTURES, PROBABILITIES, *_for_paper("rho-averaged probabilities")
OF_A_COMPARISON = REPORT, COMPARISON, *_for_paper("scores")
OF_A_FIT = (
    *(REPORT, FIT, FEATURES, MEMBERSHIPS, POSTERIOR, ANALYSIS, PEOPLE, GROUPS),
    *_for_paper(
        figures="features memberships space groups people matrices observed residuals "
        "predictive-check search rho asymmetry",
        texts="table.tex table.html methods.txt methods.tex references.bib",
    ),
)


def page_files(page: Page, kind: tuple[str, ...]) -> Files:
    """The report and its figures. Other files of this kind belong to the run that is replaced."""
    files: Files = dict.fromkeys(kind)
    files[REPORT], figures = render(page, FORMATS)
    for name, content in figures.items():
        files[f"{FOR_PAPER}/{name}"] = content
    captions = (f"{picture.name}\n{picture.caption}\n" for picture in page.pictures)
    files[CAPTIONS] = "\n".join(captions).encode()
    return files


def fit_files(result: Analysis, page: Page) -> Files:
    fit = result.fit
    posterior = result.posterior
    files = page_files(page, OF_A_FIT) | _texts_for_paper(result)
    files[FIT] = as_document(encode_fit(fit))
    if result.stability is None:
        files[FEATURES] = table_csv(fit.summary(posterior))
    else:
        files[FEATURES] = table_csv(result.summary())
        files[MEMBERSHIPS] = table_csv(result.stability.memberships())
    if fit.individual_weights is not None:
        people = pd.concat([fit.individual_weights, fit.individual_constants], axis=1)
        files[PEOPLE] = table_csv(people)
    if posterior is not None and has_groups(fit):
        files[GROUPS] = table_csv(compare_groups(fit, posterior))
    if posterior is not None:
        from bayesclust.stacks import netcdf_bytes

        files[POSTERIOR] = netcdf_bytes(posterior)
    _check_fonts([*fit.data.labels, *fit.names, *fit.data.groups.values()])
    return files


def analysis_files(result: Analysis, page: Page) -> Files:
    return fit_files(result, page) | {ANALYSIS: result_as_file(result)}


def _texts_for_paper(result: Analysis) -> Files:
    """None after Ctrl-C, since an unfinished result is not one to publish."""
    if result.interrupted or result.fit.interrupted:
        return {}
    texts = methods_files(result)
    if result.fit.n_features:
        features = table.feature_table(result)
        texts |= {"table.tex": table.as_latex(features), "table.html": table.as_html(features)}
    return {f"{FOR_PAPER}/{name}": text.encode() for name, text in texts.items()}


def _check_fonts(labels: list[str]) -> None:
    from bayesclust.display.plots.lettering import undrawable

    characters = undrawable(labels)
    if characters:
        text = (
            f"No installed font has the characters {listed(characters)}, so the figures show boxes "
            "in their place. Install a font that has them, such as Noto Sans CJK for Chinese and "
            "Japanese, and then draw the figures again."
        )
        notify(Notice("missing-font", text))
