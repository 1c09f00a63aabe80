"""Item labels, and the limits on the size of the data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from bayesclust.errors import InputError, Unclear, listed

MIN_ITEMS = 4
MAX_ITEMS = 5000
MAX_CELLS = 26_000_000  # a labelled square of the most items, with room for a title
MAX_BYTES = 600_000_000  # those cells at full precision


def check_item_count(n_items: int) -> None:
    """Call this before allocating anything of size n × n."""
    if n_items < MIN_ITEMS:
        raise Unclear(f"At least {MIN_ITEMS} items are needed, but the data have {n_items}.")
    if n_items > MAX_ITEMS:
        raise InputError(
            f"The data have {n_items:,} items, and the limit is {MAX_ITEMS:,}. Fit a subset."
        )


def items_in_pairs(n_pairs: int) -> int:
    """How many items have this many pairs, or zero if no number does."""
    n_items = round((2 * n_pairs) ** 0.5 + 0.5)
    return n_items if n_items * (n_items - 1) == 2 * n_pairs else 0


def as_labels(labels: Iterable[object], noun: str = "item") -> tuple[str, ...]:
    """Return the labels as distinct, non-empty strings."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"The {noun} labels must be a list, not {labels!r}.")
    names = tuple(str(label) for label in labels)
    for position, name in enumerate(names, start=1):
        if not name.strip():
            raise InputError(f"The label of {noun} {position} is empty.")
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"Each {noun} needs its own label, but {listed(repeated)} is repeated.")
    return names


def positions(wanted: Iterable[object], labels: Sequence[str], where: str) -> list[int]:
    """Find each wanted item among the labels. `where` names the asker in the error."""
    index = {label: position for position, label in enumerate(labels)}
    names = [str(name) for name in wanted]
    unknown = [name for name in names if name not in index]
    if unknown:
        folded = {label.casefold(): label for label in labels}
        nearest = get_close_matches(unknown[0].casefold(), folded, n=1, cutoff=0)
        hint = "".join(f" The nearest to {unknown[0]!r} is {folded[key]!r}." for key in nearest)
        raise InputError(
            f"{where} names {listed(unknown)}, which is not among the items ({listed(labels)})."
            f"{hint}"
        )
    return [index[name] for name in names]
