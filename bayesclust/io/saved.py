"""`Similarity` to and from plain JSON values. docs/saved-files.md defines the format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.observations import Matrix, Observations, Ratings, Sortings
from bayesclust.data.scale import UnitScale
from bayesclust.data.similarity import Similarity


def encode_data(data: Similarity) -> dict[str, Any]:
    source = data._observations
    body: dict[str, Any]
    if isinstance(source, Matrix):
        body = {
            "kind": "matrix",
            "values": np.where(np.isnan(source.values), np.array(None), source.values).tolist(),
        }
    elif isinstance(source, Ratings):
        columns = ("rater", "first", "second", "values")
        body = {"kind": "ratings"} | {name: getattr(source, name).tolist() for name in columns}
    else:
        body = {"kind": "sortings", "piles": source.piles.tolist()}
    return {
        "labels": data.labels,
        "participants": data.participants,
        "scale": asdict(data.scale),
        "layout": data._layout,
        "ordered": data.is_ordered,
        "stated_sigma": data._stated_sigma,
        "notices": list(data.notices),
        **body,
    }


def decode_data(saved: dict[str, Any]) -> Similarity:
    labels, participants = as_labels(saved["labels"]), tuple(saved["participants"])
    check_item_count(len(labels))
    observations: Observations
    if saved["kind"] == "matrix":
        observations = Matrix(
            labels, np.array(saved["values"], float).reshape(len(labels), len(labels))
        )
    elif saved["kind"] == "ratings":
        rater, first, second = (np.array(saved[name], int) for name in ("rater", "first", "second"))
        observations = Ratings(
            labels, participants, rater, first, second, np.array(saved["values"], float)
        )
    else:
        observations = Sortings(
            labels, participants, np.array(saved["piles"], int).reshape(-1, len(labels))
        )
    parsed = Parsed(
        observations, saved["layout"], sigma=saved["stated_sigma"], notices=tuple(saved["notices"])
    )
    data = Similarity._assemble(parsed, UnitScale(**saved["scale"]))
    return data.ordered() if saved["ordered"] else data
