"""Results as plain text: what users wrote stays as it is, in line and whole."""

import pytest
from rich.cells import cell_len

from bayesclust.display.blocks import Facts, Heading, Remark, Table, members_table
from bayesclust.display.text import as_text


def everywhere(text):
    """Blocks with this text in each of the 10 places that can hold a user's words."""
    table = Table([text, "Members", "Weight"], [[text, [text], text]], 2, [text])
    return [Heading(text), table, Facts({text: text}), Remark(text), text]


def test_a_table_has_a_rule_under_each_heading_and_numbers_in_line():
    rows = [["F1", ["cat", "dog"], "10.50*", ""], ["F10", ["日本"], "0.25 ", ""]]
    table = Table(["", "Members", "GCC ", ""], rows, n_left=2, footnotes=["* the best"])
    assert as_text([table, Facts({"ρ": "1", "VAF": "99%"})]).splitlines() == [
        "     Members     GCC",
        "───  ────────  ──────",
        "F1   cat, dog  10.50*",
        "F10  日本       0.25",
        "* the best",
        "",
        "ρ    1",
        "VAF  99%",
    ]


@pytest.mark.parametrize("label", ["[bold]x[/bold]", "[/]", ":smile:", "a\\[b]", "'a' 1.5 None"])
def test_markup_and_emoji_codes_stay_text(label):
    assert as_text(everywhere(label)).count(label) == 10


def test_control_characters_are_escaped_everywhere():
    text = as_text(everywhere("a\x1b[2J\r\t\u202eb"))
    assert text.count(r"a\x1b[2J\r\t\u202eb") == 10


@pytest.mark.parametrize("width", [1, 40, 100])
def test_nothing_is_cut_however_narrow_the_terminal(width):
    labels = [f"item number {index}" for index in range(40)] + ["long " * 30 + "label"]
    columns = {f"C{index}": [f"{index}.125 to 9.875"] for index in range(20)}
    text = as_text([members_table(["F1"], [labels], columns)], width)
    for label in labels[:-1]:
        assert f"{label}," in text
    assert labels[-1] in text
    for (cell,) in columns.values():
        assert cell in text
    assert " \n" not in text


def test_lists_and_paragraphs_of_wide_characters_wrap_to_the_width():
    labels = [f"日本 {index}" for index in range(50)]
    table = Table(["", "Has", "May have"], [["new", labels, labels]], n_left=3)
    text = as_text([table, Remark(", ".join(labels))], 70)
    assert 60 < max(map(cell_len, text.splitlines())) <= 70


def test_the_terminal_has_no_say(monkeypatch):
    plain = as_text(everywhere("1.5"))
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "5")
    for terminal in "dumb", "xterm-256color":
        monkeypatch.setenv("TERM", terminal)
        assert as_text(everywhere("1.5")) == plain
