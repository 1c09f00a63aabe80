"""Bring the content of an older saved file up to the present format, in place."""

from collections.abc import Callable
from typing import Any

from bayesclust.data.similarity import Similarity
from bayesclust.storage import version_1

Content = dict[str, Any]  # a JSON object
RECOMPUTE = "recompute"  # in place of a part that an older version saved only in brief


def migrate(content: Content, version: int, decode_data: Callable[[Content], Similarity]) -> None:
    """Add the keys that each later version brought.

    The step from version 1 comes last, since it decodes the data and so needs all their keys.
    """
    if version < 6:
        _add_evidence(content)
    if version < 5:
        _add_remarks(content)
    if version < 4:
        _add_blend(content)
    if version < 3:
        _add_groups_and_theories(content)
    if version < 2:
        version_1.migrate(content, decode_data)


def _add_remarks(content: Content) -> None:
    content["data"]["remarks"] = []
    content["data"]["remark_codes"] = []


def _add_evidence(content: Content) -> None:
    if "analysis" in content:
        had_evidence = content["analysis"].pop("log_evidence") is not None
        content["analysis"]["evidence"] = RECOMPUTE if had_evidence else None


def _add_blend(content: Content) -> None:
    if "analysis" in content and content["analysis"]["stability"] is not None:
        content["analysis"]["stability"]["blend"] = None


def _add_groups_and_theories(content: Content) -> None:
    content["by"] = None
    content["data"]["groups"] = []
    if content["search"] is not None:
        content["search"]["settings"].update(by=None, keep=None, candidates=None)
