"""What the user said about the data, and how to say more."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from bayesclust.data.selection import Selection
from bayesclust.errors import InputError, as_list, is_number, listed

TRIANGLES = ("lower", "upper")
MATRICES = ("square", *TRIANGLES)
BY_ROW, BY_COLUMN, CARDS = "sortings-by-row", "sortings-by-column", "sortings-long"
TRIPLET_ROLES = ("anchor", "chosen", "other", "odd", "item3", "count")
ROLES = (
    *("item1", "item2", "pair", "value", "participant", "item", "pile", "group", "x", "y", "z"),
    *TRIPLET_ROLES,
)


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, checked."""

    layout: str | None = None
    labels: str | None = None
    diagonal: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, list[str]] = field(default_factory=dict)
    recode: Mapping[str, str] = field(default_factory=dict)
    corrections: Mapping[str, str] = field(default_factory=dict)  # recode's labels
    missing: tuple[float, ...] = ()
    selection: Selection = field(default_factory=Selection)
    accept: tuple[str, ...] = ()
    hidden: str | None = None
    dissimilarity: bool | None = None
    sheet: str | None = None
    variable: str | None = None
    encoding: str | None = None
    is_part: bool = False  # of several files or sheets, so it need not hold every group or value

    @property
    def triangle(self) -> str | None:
        return self.layout if self.layout in TRIANGLES else None

    def for_part(self, noun: str) -> "Options":
        """With columns={"participant": "file"}, the file names its participant, and no column."""
        columns = {
            role: x for role, x in self.columns.items() if (role, x) != ("participant", noun)
        }
        return replace(self, columns=columns, selection=self.selection.for_part(), is_part=True)


def check_columns(columns: object) -> dict[str, str]:
    if not isinstance(columns, Mapping) or not set(columns) <= set(ROLES):
        raise InputError(
            f"columns must map some of the roles {listed(ROLES, len(ROLES))} to names, not "
            f"{columns!r}."
        )
    return {role: str(name) for role, name in columns.items()}


def check_where(where: object) -> dict[str, list[str]]:
    if not isinstance(where, Mapping):
        raise InputError(f"where must map columns to the values to keep, not {where!r}.")
    return {
        str(name): ["" if value is None else str(value) for value in as_list(values)]
        for name, values in where.items()
    }


def check_recode(recode: object) -> tuple[dict[str, str], dict[str, str]]:
    """The number that each answer stands for, and the label that each slip stands for."""
    if not isinstance(recode, Mapping) or not all(
        value is None or is_number(value) or isinstance(value, str) for value in recode.values()
    ):
        raise InputError(
            "recode must map each answer to a number, or to None for no answer, and each mistyped "
            f"label to the right one, not {recode!r}."
        )
    numbers, labels = {}, {}
    for typed, meant in recode.items():
        if isinstance(meant, str):
            labels[str(typed)] = meant
        else:
            numbers[str(typed)] = "NA" if meant is None else _without_mark(meant)
    return numbers, labels


def _without_mark(number: float) -> str:
    """2.5 as "25e-1", which can stand among numbers with either decimal mark."""
    sign, digits, exponent = Decimal(f"{number:.15g}").as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
