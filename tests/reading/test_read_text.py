"""Encodings, labels that look like headers, and files past the limit."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

MATRIX = squareform([0.8, 0.2, 0.1, 0.3, 0.2, 0.9]) + np.eye(4)


def square(path, labels, encoding="utf-8"):
    pd.DataFrame(MATRIX, labels, labels).to_csv(path, encoding=encoding)
    return path


def test_valid_utf8_is_always_read_as_utf8(cases, tmp_path):
    assert bc.read(cases / "theta_square.csv").labels == [*"ptkfθ"]
    for letter in "θðʃʒŋßøπжע€日":
        labels = ["p", "t", "k", letter]
        assert bc.read(square(tmp_path / "data.csv", labels)).labels == labels


def test_another_encoding_can_be_named(tmp_path):
    labels = ["кот", "пёс", "дуб", "вяз"]
    path = square(tmp_path / "data.csv", labels, "cp1251")
    assert "If 'êîò' looks wrong, name its encoding" in str(bc.read(path))
    assert bc.read(path, encoding="cp1251").labels == labels
    command = ["fit", str(path), "--encoding", "cp1251", "--sigma", "0.1", "--no-posterior"]
    assert "дуб, вяз" in CliRunner().invoke(app, command).stdout
    for name, message in ("ascii", "not text in ascii"), ("klingon", "not 'klingon'"):
        with pytest.raises(bc.InputError, match=message):
            bc.read(path, encoding=name)


def test_items_may_be_named_like_the_columns(cases, tmp_path):
    labels, path = [f"item{at}" for at in range(1, 5)], tmp_path / "data.csv"
    data = bc.read(cases / "items_named_item1.csv", scale="identity")
    assert (data.labels, data.participants, data.values[0, 1]) == (labels, ["1"], 3)
    pairs = pd.read_csv(cases / "items_named_item1.csv").drop(columns="participant")
    for value in "rating", "likeness":
        pairs.rename(columns={"rating": value}).to_csv(path, index=False)
        assert bc.read(path, scale="identity") == data
    assert bc.read(square(path, labels)).labels == labels
    path.write_text(f"participant,{','.join(labels)}\nP1,1,1,2,2\nP2,1,1,1,2\nP3,1,2,3,3\n")
    assert bc.read(path).values[0, 1] == pytest.approx(2 / 3)


@pytest.mark.parametrize("shape", ["labelled", "numbered", "bare", "triangle"])
def test_one_item_too_many_is_refused_without_loading_the_file(tmp_path, shape):
    labels = [f"{'w' * (shape != 'numbered')}{at}" for at in range(5001)]
    with (path := tmp_path / "large.csv").open("w") as file:
        if shape in ("labelled", "numbered"):
            file.write(f"A title\n,{','.join(labels)}\n")
        for at, label in enumerate(labels):
            values = "1," * (at if shape == "triangle" else 5000) + "1\n"
            file.write(values if shape == "bare" else f"{label},{values}")
    tracemalloc.start()
    try:
        with pytest.raises(bc.InputError, match="5,001 items, and the limit is 5,000"):
            bc.read(path)
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()
        path.unlink()
