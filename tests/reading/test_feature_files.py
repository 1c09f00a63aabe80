"""Features as people save them."""

import json

import pytest

import bayesclust as bc
from bayesclust.data.features import item_lists
from bayesclust.reading.features import parse_features

LABELS = ["cat", "dog", "sea lion", "oak", "elm"]
MEANT = {"animal": ["cat", "dog", "sea lion"], "big": ["sea lion", "oak", "elm"]}
FILES = {
    "table": "item,animal,big\nelm,0,1\ncat,1,0\ndog,1,0\nsea lion,1,1\noak,0,1\n",
    "from R": "animal,big\nelm,FALSE,TRUE\ncat,TRUE,FALSE\ndog,TRUE,FALSE\nsea lion,TRUE,TRUE\n"
    "oak,FALSE,TRUE\n",
    "ticks": ",animal,big\ncat,x,\ndog,X,\nsea lion,x,x\noak,,x\nelm,,x\n",
    "turned": "feature,oak,elm,cat,dog,sea lion\nanimal,0,0,1,1,1\nbig,1.0,1,0,0,1\n",
    "lines": "animal: cat, dog, sea lion\nbig: elm, oak, sea lion\n",
    "names first": "animal,cat,dog,sea lion\nbig,elm,oak,sea lion\n",
    "in one cell": 'feature,members\nanimal,"cat, dog, sea lion"\nbig,"elm, oak, sea lion"\n',
    "columns": "animal,big\ncat,oak\ndog,elm\nsea lion,sea lion\n",
    "long": "name,item\nanimal,cat\nbig,oak\nanimal,dog\nanimal,sea lion\nbig,elm\nbig,sea lion\n",
    "from pandas": ",animal,big\n0,cat,oak\n1,dog,elm\n2,sea lion,sea lion\n",
    "pandas, by row": ",0,1,2\nanimal,cat,dog,sea lion\nbig,oak,elm,sea lion\n",
    "ones": "item,animal,big\ncat,1,NA\ndog,1,NA\nsea lion,1,Y\noak,NA,1\nelm,NA,1\n",
    "item first": "cat,animal\ndog,animal\nsea lion,animal\nsea lion,big\noak,big\nelm,big\n",
}
VARIANTS = {
    "plain": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t").replace('"', ""),
    "case": lambda text: text.replace("cat", "Cat").replace("sea lion", "SEA  LION"),
    "title": lambda text: f"My theory\n\n{text}\n\n",
}


def read(tmp_path, text, name="features.csv", labels=LABELS):
    (tmp_path / name).write_text(text)
    members, items, names = parse_features(tmp_path / name, labels)
    return dict(zip(names, item_lists(members, items), strict=True))


@pytest.mark.parametrize("layout", FILES)
def test_every_layout_gives_the_same_features_however_it_was_saved(tmp_path, layout):
    for name, vary in VARIANTS.items():
        assert read(tmp_path, vary(FILES[layout])) == MEANT, name


def test_json_lines_without_names_and_numbers_as_labels(tmp_path):
    assert read(tmp_path, str(MEANT).replace("'", '"'), "own.json") == MEANT
    assert read(tmp_path, "cat,dog\noak,elm,cat") == {"F1": LABELS[:2], "F2": ["cat", "oak", "elm"]}
    assert read(tmp_path, "0,1,2\n3,1", labels=range(4)) == {"F1": [*"012"], "F2": [*"13"]}
    assert read(tmp_path, ",a\n3,1\n2,0\n1,0\n0,1", labels=range(4)) == {"a": [*"03"]}
    assert read(tmp_path, FILES["lines"], labels=None) == MEANT | {
        "big": ["sea lion", "elm", "oak"]
    }
    assert read(tmp_path, FILES["ticks"], labels=None) == MEANT
    assert read(tmp_path, f"Table 1: mine\n{FILES['table']}") == MEANT
    assert read(tmp_path, '{"a": ["Cat", "oak"]}', "own.json") == {"a": ["cat", "oak"]}
    nested = json.dumps({name: {x: x in items for x in LABELS} for name, items in MEANT.items()})
    assert read(tmp_path, nested, "own.json") == MEANT
    with pytest.raises(bc.InputError, match="unclear which words are items"):
        read(tmp_path, FILES["columns"], labels=None)


@pytest.mark.parametrize("labels", ["xynm", "0123"])
def test_named_lines_may_hold_labels_that_look_like_memberships(tmp_path, labels):
    text = "a: {0},{1}\nb: {2},{0},{1}".format(*labels)
    assert read(tmp_path, text, labels=[*labels]) == {"a": [*labels[:2]], "b": [*labels[:3]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FILES["table"].replace("dog", "dgo"), "nearest to 'dgo' is 'dog'"),
        (FILES["table"].replace("elm", "ash,0,1\nelm"), "names 'ash'"),
        (FILES["lines"].replace("oak", "oaks"), "nearest to 'oaks' is 'oak'"),
        (FILES["columns"].replace("oak", "oaks"), "nearest to 'oaks' is 'oak'"),
        ("cats,dog,oak\n", "no colon after a name, names 'cats'"),
        ("cats,dog,oak\nelm,oak\n", "nearest to 'cats' is 'cat'"),
        ("cats,dogs\nelm,oak\ncat,dog", "may name a feature or be a misspelt item"),
        ("pet,cats\npet,dog\npet,oak", "nearest to 'cats' is 'cat'"),
        ("pet,cats,dogs\ntree,oak,elm\nbig,oak,dog", "nearest to 'cats' is 'cat'"),
        ("a,b\nTrue,False\nFalse,True\n", "names any item"),
        (FILES["table"].replace("dog,1,0", "dog,,0"), "'animal' has '' for item 'dog'"),
        (FILES["table"].replace("dog,1,0", "dog,4,0"), "'animal' has '4' for item 'dog'"),
        (FILES["table"].replace("dog,1,0\n", ""), "no row for 'dog'"),
    ],
)
def test_a_slip_is_named(tmp_path, text, message):
    with pytest.raises(bc.InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("title", ["My theory, 2024", "Title\nby me, today", ",kind,kind"])
def test_whatever_stands_above_a_whole_tables_header_is_passed_over(tmp_path, title):
    assert read(tmp_path, f"{title}\n{FILES['table']}") == MEANT
