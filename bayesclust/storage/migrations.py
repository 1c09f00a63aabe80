"""Bring the content of an older saved file up to the present format, in place."""

from collections.abc import Callable
from typing import Any

from bayesclust.data.similarity import Similarity
from bayesclust.storage import version_1

Content = dict[str, Any]  # a JSON object
RECOMPUTE = "recompute"  # in place of a part that an older version saved only in brief


def migrate(
    content: Content, version: int, writer: str | None, decode_data: Callable[[Content], Similarity]
) -> None:
    """Add the keys that each later version brought. `writer` is the package's version.

    The step from version 1 comes last, since it decodes the data and so needs all their keys.
    """
    if version < 10 and "analysis" in content:
        content["analysis"].update(version=writer, command=None)
    if version < 9:
        _add_method(content)
    if version < 8:
        _add_people(content)
    if version < 7:
        _add_recurrence(content)
    if version < 6:
        _add_evidence(content)
    if version < 5:
        _add_remarks(content)
    if version < 3:
        _add_groups_and_theories(content)
    if version < 2:
        version_1.migrate(content, decode_data)


def _add_method(content: Content) -> None:
    stability = content.get("analysis", {}).get("stability")
    if stability is not None:
        stability["method"] = "search"


def _add_people(content: Content) -> None:
    """Every model took its pairs to be independent, and a saved result keeps its model."""
    content.get("structures", content)["is_plain"] = True
    stability = content.get("analysis", {}).get("stability")
    if stability is not None:
        stability["rho_interval"] = None  # its resamples favoured ρ = 1


def _add_remarks(content: Content) -> None:
    content["data"]["remarks"] = []
    content["data"]["remark_codes"] = []


def _add_evidence(content: Content) -> None:
    if "analysis" in content:
        had_evidence = content["analysis"].pop("log_evidence") is not None
        content["analysis"]["evidence"] = RECOMPUTE if had_evidence else None


def _add_recurrence(content: Content) -> None:
    """Each resample held a search's structure, and then any at finer σ, which counted alike."""
    if content.get("search") is not None:
        content["search"].update(listed=None, n_sure=0)
    if "analysis" not in content:
        return
    stability = content["analysis"]["stability"]
    content["analysis"]["rivals"] = None
    content["analysis"]["interrupted"] = stability is None or stability["interrupted"]
    if stability is None:
        return
    stability["rhos"] = [first["rho"] for first, *_ in stability["resamples"]]
    stability["n_counted"] = len(stability["resamples"][0])
    if stability.get("blend") is None:  # as it was for all but choices
        n_finer = stability["n_counted"] - 1
        stability["blend"] = [0, *[1 / n_finer] * n_finer] if n_finer else [1]


def _add_groups_and_theories(content: Content) -> None:
    content["by"] = None
    content["data"]["groups"] = []
    if content["search"] is not None:
        content["search"]["settings"].update(by=None, keep=None, candidates=None)
