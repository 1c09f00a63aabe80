"""A file of several sheets or variables: read the one that holds the data, or all as a stack."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress

from bayesclust.data.parsed import Parsed
from bayesclust.errors import Doubt, InputError, Remark, Unclear, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.direction import with_name_as_clue
from bayesclust.reading.joining import join
from bayesclust.reading.options import Options
from bayesclust.reading.rows import is_aggregate, skipped_summaries

Parse = Callable[[str, Options], Parsed]


def read_parts(
    visible: dict[str, bool], noun: str, wanted: str | None, parse: Parse, options: Options
) -> Parsed:
    """`noun` is also the option that chooses a part."""
    names = [name for name in visible if visible[name]]
    if wanted is not None:
        alike = [name for name in visible if name.casefold() == str(wanted).casefold()]
        if not (names := [wanted] if wanted in visible else alike):
            raise InputError(f"It has no {noun} {wanted!r}. Its {noun}s are {listed(visible, 20)}.")
    is_by_part = options.columns.get("participant") == noun
    is_stack = (options.layout == "stack" or is_by_part) and len(names) > 1
    if is_stack and (stack := _stacked(names, noun, parse, options)):
        if hidden := [name for name in visible if not visible[name]]:
            return stack.noting(
                Remark("hidden", f"The hidden {noun} {listed(hidden)} was left out.")
            )
        return stack

    failures: dict[str, InputError] = {}
    readable = dict(_readable(names, noun, parse, options, failures))
    if not readable:
        causes = [*map(str, failures.values())][:3] or ["There are no data in it."]
        if wanted is None and (hidden := [name for name in visible if not visible[name]]):
            causes.append(f"To read the hidden {noun} {listed(hidden)}, pass {noun}= (--{noun}).")
        raise InputError(" ".join(causes))
    if len(readable) > 1:
        each = {"columns": {"participant": noun}} if options.layout else {"layout": "stack"}
        raise InputError(
            f"Several {noun}s hold similarity data: {listed(readable, 20)}. Choose one, as in "
            f"{to_paste(**{noun: next(iter(readable))})}. If each is a participant's, pass "
            f"{to_paste(**each)}."
        )
    [(name, parsed)] = readable.items()
    return _noting_failures(with_name_as_clue(parsed, name), noun, repr(name), failures)


def _readable(
    names: list[str], noun: str, parse: Parse, options: Options, failures: dict[str, InputError]
) -> Iterator[tuple[str, Parsed]]:
    for name in names:
        try:
            yield name, parse(name, options)
        except InputError as error:
            failures[name] = type(error)(f"{noun.capitalize()} {name!r}: {error}")


def _stacked(names: list[str], noun: str, parse: Parse, options: Options) -> Parsed | None:
    """None if no part can be read by itself, since one of them may hold the whole stack."""
    summaries = [name for name in names if is_aggregate(name)]
    failures: dict[str, InputError] = {}
    own = replace(
        options.for_part(noun), layout=None if options.layout == "stack" else options.layout
    )
    names = list(compress(names, options.selection.keeps(names, ())))
    parts = _readable([x for x in names if x not in summaries], noun, parse, own, failures)
    if (parsed := join(parts, noun, options)) is None:
        return None
    if summaries:
        parsed = replace(parsed, notes=(*parsed.notes, skipped_summaries(summaries)))
    read = [name for name in names if name not in (*failures, *summaries)]
    return _noting_failures(parsed, noun, listed(read), failures)


def _noting_failures(
    parsed: Parsed, noun: str, read: str, failures: dict[str, InputError]
) -> Parsed:
    """A part that holds something else is passed over. A faulty one may be the one meant."""
    faulty = [error for error in failures.values() if not isinstance(error, Unclear)]
    if faulty:
        text = f"{faulty[0]} Mend that, or choose a {noun} with {noun}= (--{noun})."
        return parsed.noting(Doubt("sheets", f"{text} Otherwise only {noun} {read} would be read."))
    if failures:
        text = f"{noun.capitalize()} {read} was read, as {listed(failures)} holds no similarities."
        return parsed.noting(Remark("sheet-chosen", text))
    return parsed
