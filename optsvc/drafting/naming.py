"""The shortest name by which a study finds each quantity, in these files and in later ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from objectives.errors import InputError
from objectives.names import bare_key, name_key, split_unit
from objectives.reading.columns import VALUE_HEADING, Column, columns_of
from objectives.reading.lookup import ColumnIndex
from objectives.reading.survey import Survey
from optsvc.drafting.proposal import UNUSED, Proposal, with_role


def give_names(survey: Survey, proposals: Sequence[Proposal]) -> tuple[str, ...]:
    """Returns the `value_column` that the names need, for files with further columns."""
    points = with_role(proposals, "points")
    counts = Counter(id(part.table) for point in points for part in point.found.parts)
    # A file that gives the level is the dam's, whatever its name.
    levels = (level.found for level in with_role(proposals, "level") if level.found.title)
    dams = {id(part.table) for level in levels for part in level.parts}
    titled = {
        id(p): p.found.shares_heading
        or bool(p.found.title and VALUE_HEADING.fullmatch(bare_key(p.found.heading)))
        or (p.has_own_file and p.role in ("points", UNUSED) and _table_of(p) not in dams)
        for p in proposals
    }
    sole = [p for p in points if titled[id(p)] and counts[_table_of(p)] == 1]
    parts = [part for p in sole for part in p.found.parts if not part.is_alone]
    headings = tuple(dict.fromkeys(split_unit(part.name)[0] for part in parts if not part.is_long))
    plain = _names(survey.columns, proposals, titled, sole)
    names = (
        _names(_with_value_columns(survey, headings), proposals, titled, sole) if headings else []
    )
    if not names or names.count("") > plain.count("") or names == plain:
        names, headings = plain, ()
    for proposal, name in zip(proposals, names, strict=True):
        proposal.name = name or next(_candidates(proposal, titled[id(proposal)], False))
        if not name and proposal.role != "level":
            proposal.leave_out("no name tells it from another column: give it one of its own", True)
    return headings


def _names(
    columns: Sequence[Column],
    proposals: Sequence[Proposal],
    titled: dict[int, bool],
    sole: Sequence[Proposal],
) -> list[str]:
    """Empty where no name finds just that quantity's columns."""
    by_key: dict[str, list[Column]] = {}
    for column in columns:
        for key in set(column.bare_keys):
            by_key.setdefault(key, []).append(column)
    names, taken, are_sole = [], set(), set(map(id, sole))
    for proposal in proposals:
        parts = proposal.found.parts
        is_sole = id(proposal) in are_sole or all(part.is_alone for part in parts)
        candidates = _candidates(proposal, titled[id(proposal)], is_sole)
        if proposal.role != UNUSED:
            free = (name for name in candidates if name_key(name) not in taken)
            candidates = (x for x in free if _finds(x, by_key.get(bare_key(x), []), parts))
        names.append(next(candidates, ""))
        taken.add(name_key(names[-1]) if proposal.role != UNUSED else "")
    return names


def _candidates(proposal: Proposal, is_titled: bool, is_sole: bool) -> Iterator[str]:
    found = proposal.found
    if not is_titled:
        yield from (found.heading, *(part.name for part in found.parts))
    titles = [found.title, *(title for part in found.parts for title in part.titles)]
    for title in filter(None, dict.fromkeys(titles)):
        if is_sole or not found.parts:
            yield title
        yield from (f"{title} {name}" for name in (split_unit(found.heading)[0], found.heading))
    yield found.heading


def _finds(name: str, columns: Sequence[Column], parts: Sequence[Column]) -> bool:
    def places(each: Sequence[Column]) -> set[tuple[int, ...]]:
        return {(id(x.table.grid), x.index, len(x.rows), *x.rows[:1]) for x in each}

    try:
        return places(ColumnIndex(columns, [name]).find(name)) == places(parts)
    except InputError:
        return False


def _with_value_columns(survey: Survey, headings: tuple[str, ...]) -> list[Column]:
    form = survey.form.model_copy(update={"value_column": headings})
    try:
        return [x for table in survey.tables for x in columns_of(replace(table, form=form), ())]
    except InputError:
        return []


def _table_of(proposal: Proposal) -> int:
    return id(proposal.found.parts[0].table) if proposal.found.parts else 0
