"""A column of groups, and rows to keep."""

from itertools import combinations

import pytest

import bayesclust as bc

PEOPLE = {"p1": "old", "p2": "young", "p3": "old"}
PILES = {"p1": "1122", "p2": "1212", "p3": "1112"}
ITEMS = "cat", "dog", "oak", "elm"
RATINGS = ["participant,age,item1,item2,rating"] + [
    f"{who},{group},{ITEMS[i]},{ITEMS[j]},{int(PILES[who][i] == PILES[who][j])}"
    for who, group in PEOPLE.items()
    for i, j in combinations(range(4), 2)
]
CARDS = ["participant,age,item,pile"] + [
    f"{who},{group},{item},{pile}"
    for who, group in PEOPLE.items()
    for item, pile in zip(ITEMS, PILES[who], strict=True)
]
WIDE = ["participant,age," + ",".join(ITEMS)] + [
    f"{who},{group},{','.join(PILES[who])}" for who, group in PEOPLE.items()
]


@pytest.fixture
def read(tmp_path):
    def read_lines(lines, *changes, **options):
        text = "\n".join(lines)
        for old, new, *count in changes:
            text = text.replace(old, new, *count)
        (tmp_path / "data.csv").write_text(text)
        return bc.read(tmp_path / "data.csv", **options)

    return read_lines


@pytest.mark.parametrize("lines", [RATINGS, CARDS, WIDE])
@pytest.mark.parametrize("changes", [[], [(",", ";"), ("age", "AGE"), ("\n", "\n\n")]])
def test_a_named_column_gives_the_groups(read, lines, changes):
    data = read(["A study", *lines], *changes, columns={"group": "age"})
    assert (data.groups, data) == (PEOPLE, read(RATINGS))


@pytest.mark.parametrize("lines", [RATINGS, CARDS])
def test_a_column_headed_group_serves_if_it_divides_the_participants(read, lines):
    assert read(lines, ("age", "Group"), ("p3,old", "p3,OLD")).groups == PEOPLE
    assert read(lines, ("p1,old", "p1,", 1), columns={"group": "age"}).groups == PEOPLE


def test_a_column_headed_group_is_otherwise_what_it_was(read):
    with pytest.raises(bc.InputError, match="'group' divides the answers into 'old', 'young'"):
        read(RATINGS, ("age", "group"), ("p2", "p1"))
    ungrouped = read(CARDS, ("age", "group"), ("young", ""))
    assert ungrouped.groups == {}
    assert "gives participant 'p2' no group" in str(ungrouped)
    assert read(CARDS, ("age", "group"), where={"group": "old"}).participants == ["p1", "p3"]
    assert read(CARDS, ("age", "group"), ("young", "None")).groups["p2"] == "None"
    cards = read(CARDS, ("pile", "group"))
    assert (cards.groups, cards) == ({}, read(RATINGS))


def test_without_participants_each_group_is_one_matrix(read):
    lines, options = [line.split(",", 1)[1] for line in RATINGS], {"columns": {"group": "age"}}
    assert read(lines[:13], **options).groups == {"old": "old", "young": "young"}
    with pytest.raises(bc.InputError, match="no column of participants"):
        read(lines, **options)


@pytest.mark.parametrize("lines", [RATINGS, CARDS, WIDE])
def test_where_keeps_rows(read, lines):
    old = read(RATINGS).subset(participants=["p1", "p3"])
    assert read(["A study", *lines], where={"Age": "OLD"}) == old
    assert read(lines, where={"participant": ["p1", "p2", "p3"], "age": "old"}) == old


@pytest.mark.parametrize(
    ("lines", "changes", "options", "message"),
    [
        (RATINGS, [("old", "young", 1)], {}, "'p1' in several groups"),
        (CARDS, [("young", "")], {}, "gives participant 'p2' no group"),
        (RATINGS, [("age", "years")], {}, "no column 'age'"),
        (WIDE, [], {"layout": "square"}, "with_groups"),
        (RATINGS, [], {"where": {"age": "ancient"}}, "no 'ancient', only 'old', 'young'"),
        (RATINGS, [], {"where": {"phase": 1}}, "no column 'phase'"),
        (RATINGS, [], {"where": "age=old"}, "where must map"),
    ],
)
def test_unclear_groups_and_rows_are_refused(read, lines, changes, options, message):
    with pytest.raises(bc.InputError, match=message):
        read(lines, *changes, columns={"group": "age"}, **options)


def test_two_sortings_by_one_person_name_the_column_that_parts_them(read):
    with pytest.raises(bc.InputError, match="--where age=young"):
        read(CARDS, ("p2", "p1"))
