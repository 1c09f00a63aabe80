"""Encodings, labels that look like headers, and files past the limit."""

import shlex
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.pasting import to_paste
from bayesclust.reading import words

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


def test_a_folder_may_hold_compressed_files_with_names_from_a_mac(tmp_path):
    for name, scale in ("Zoe\u0308", 1), ("Rene\u0301", 0.5):
        pd.DataFrame(scale * MATRIX, [*"abcd"], [*"abcd"]).to_csv(tmp_path / f"{name}.csv.gz")
    data = bc.read(tmp_path, exclude="Ren\u00e9")
    assert (data.participants, data.values[0, 1]) == (["Zo\u00eb"], 0.8)
    path = tmp_path / "cut.csv.gz"
    path.write_bytes(next(tmp_path.iterdir()).read_bytes()[:-12])
    with pytest.raises(bc.InputError, match="damaged or cut short"):
        bc.read(path)


def test_an_unclear_table_is_shown_with_its_size_and_a_table_that_works(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("word,length,count\n" + "".join(f"w{at},{at % 3},9.5\n" for at in range(40)))
    with pytest.raises(bc.InputError) as caught:
        bc.read(path)
    message = str(caught.value)
    assert "41 rows and 3 columns, and begins:\n  word | length | count\n  w0 | 0 | 9.5" in message
    assert "participant, item1, item2 and rating" in message
    assert "would read" not in message


@pytest.mark.parametrize("value", ["it's $5 each", 'the "main" one', "img\\cup\\", "go!now"])
def test_an_option_is_quoted_for_windows_and_for_unix(value):
    flags = to_paste(where={"task": value}).rpartition(" (")[2].removesuffix(")")
    assert flags.startswith('--where "')
    assert shlex.split(flags) == ["--where", f"task={value}"]


def test_a_frames_numbers_are_not_spelt_out(monkeypatch):
    first, second = np.triu_indices(30, 1)
    values = np.random.default_rng(0).random(len(first))
    frame = pd.DataFrame({"item1": first, "item2": second, "rating": values})
    spelt = []
    monkeypatch.setattr(words, "as_text", lambda value: spelt.append(value) or f"{value:g}")
    assert np.array_equal(bc.read(frame).values[first, second], values)
    assert len(set(spelt)) < 100  # the labels, and the first rows


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "pattern", ["big {name}", "{name} {at}", "{at}00 Hz", "{name}, wild", "{at},5 kHz"]
)
@pytest.mark.parametrize("form", ["triangle", "pairs"])
def test_spaces_and_commas_in_labels_separate_nothing(tmp_path, separator, pattern, form):
    names = enumerate(["cat", "dog", "oak", "elm"], start=1)
    labels = [pattern.format(name=name, at=at) for at, name in names]
    cells = [f'"{label}"' if separator in label else label for label in labels]
    values = [[], [8], [2, 3], [1, 2, 9]]
    rows = [[cell, *row] for cell, row in zip(cells, values, strict=True)]
    if form == "pairs":
        rows = [[cells[j], cells[i], x] for i in range(4) for j, x in enumerate(values[i])]
    path = tmp_path / "data.txt"
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows))
    data = bc.read(path, scale=(0, 10))
    assert data.labels == labels
    assert data.values[np.tril_indices(4, -1)] == pytest.approx([0.8, 0.2, 0.3, 0.1, 0.2, 0.9])


def test_a_triangle_with_decimal_commas_between_spaces(tmp_path):
    (tmp_path / "data.txt").write_text("0,8\n0,2 0,3\n0,1 0,2 0,5\n0,6 0,7 0,4 0,3\n")
    values = bc.read(tmp_path / "data.txt").values[np.tril_indices(5, -1)]
    assert values == pytest.approx([0.8, 0.2, 0.3, 0.1, 0.2, 0.5, 0.6, 0.7, 0.4, 0.3])


def test_items_that_are_named_like_gaps_keep_their_pairs(tmp_path):
    rows = ["a,b,8", "a,NA,2", "a,null,1", "b,NA,3", "b,null,2", "NA,null,9", "NA,NA,"]
    (tmp_path / "data.csv").write_text("\n".join(["item1,item2,rating", *rows]))
    data = bc.read(tmp_path / "data.csv", scale=(0, 10))
    assert data.labels == ["a", "b", "NA", "null"]
    assert data.values[2, 3] == pytest.approx(0.9)


def test_piles_keep_an_apostrophe_but_lose_their_quotes(tmp_path):
    (tmp_path / "data.txt").write_text("dogs', 'tis\n'oak', elm\n\ndogs', 'tis, oak\nelm\n")
    assert bc.read(tmp_path / "data.txt", layout="piles").labels == ["dogs'", "'tis", "oak", "elm"]


@pytest.mark.parametrize(
    "text",
    [
        '"cat, wild", dog\noak, elm\n\n"cat, wild"\ndog, oak, elm\n',
        'participant,items\n1,"cat, wild",dog\n1,oak,elm\n2,"cat, wild"\n2,dog,oak,elm\n',
        'participant;items\n1;"[""cat, wild"", ""dog""]"\n1;oak, elm\n'
        "2;['cat, wild']\n2;dog, oak, elm\n",
    ],
)
def test_a_quoted_label_in_a_pile_keeps_its_comma(tmp_path, text):
    (tmp_path / "data.txt").write_text(text)
    data = bc.read(tmp_path / "data.txt", layout="piles")
    assert data.labels == ["cat, wild", "dog", "oak", "elm"]
    assert data.values[np.triu_indices(4, 1)] == pytest.approx([0.5, 0, 0, 0.5, 0.5, 1])


def test_a_title_with_a_word_for_each_item_is_not_taken_for_labels(tmp_path):
    path = tmp_path / "data.txt"
    path.write_text("Mean similarity of animals\n0.8\n0.2 0.3\n0.6 0.2 0.1\n")
    with pytest.raises(bc.InputError, match=r'could be a title .* labels="none"'):
        bc.read(path)
    assert bc.read(path, labels="none").values[3][:3] == pytest.approx([0.6, 0.2, 0.1])


def test_a_numbered_list_is_offered_only_as_pairs(tmp_path):
    pairs = enumerate(zip(*np.triu_indices(4, 1), strict=True))
    rows = [f"{who};{i + 1};{j + 1};0,{who + at}" for at, (i, j) in pairs for who in (1, 2)]
    (tmp_path / "data.csv").write_text("\n".join(sorted(rows)))
    with pytest.raises(bc.InputError, match='layout="pairs"') as caught:
        bc.read(tmp_path / "data.csv")
    assert str(caught.value).count("would read") == 1


def test_three_trials_are_triplets(tmp_path):
    rows = ["participant,item1,item2,odd", "1,cat,dog,oak", "1,oak,elm,dog", "2,dog,cat,elm"]
    (tmp_path / "data.csv").write_text("\n".join(rows))
    assert list(bc.read(tmp_path / "data.csv").trials["odd"]) == ["oak", "dog", "elm"]


@pytest.mark.parametrize("name", ["comments", "Unnamed: 0"])
def test_a_column_that_is_no_item_stops_sortings(tmp_path, name):
    rows = [f"participant,cat,dog,oak,elm,{name}", "1,a,a,b,b,x", "2,a,a,a,b,y", "3,a,b,c,c,z"]
    (tmp_path / "data.csv").write_text("\n".join(rows))
    with pytest.raises(bc.InputError, match=f"'{name}' would be read as an item"):
        bc.read(tmp_path / "data.csv", layout="sortings-by-row")
