"""What a layout is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from bayesclust.errors import InputError
from bayesclust.lazy import cached_property
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.rows import without_filters
from bayesclust.reading.table import Table


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows that count. Most layouts want its `listing`, and matrices go by positions."""

    table: Table
    options: Options

    @property
    def given(self) -> Mapping[str, str]:
        """The columns that the user named, by role."""
        return self.options.columns

    @property
    def names(self) -> list[str]:
        return [*self.given.values(), *self.options.where]

    @cached_property
    def listing(self) -> Listing:
        return Listing.of(self.table.without_rules(), self.names)

    @cached_property
    def grid(self) -> Table:
        """Without the columns that chose the rows."""
        return without_filters(self.table, self.options)

    def refuse_groups(self) -> None:
        if "group" in self.given:
            raise InputError(
                "Only a table with a column of participants, or a row for each, can have a column "
                "of groups. Give them by with_groups (--groups FILE)."
            )
