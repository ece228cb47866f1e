"""Finding patients by the start of any word in their name or identifiers, ignoring case and accents."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import sqlalchemy as sa
from fastapi import Query

from voxscreen.clinic import names
from voxscreen.clinic.tables import name_words
from voxscreen.runtime.fields import Line

Search = Annotated[
    Line, Query(description="The start of any words of the patient's name, or of an identifier")
]
Listing: TypeAlias = "sa.Select[*tuple[Any, ...]]"
_FEW, _FIRST_COUNT, _MOST_WORDS = 100, 1000, 8
_GAP_IN_A_NUMBER = re.compile(r"(?<=\d)\W+(?=\d)")
_OWN, _PATIENTS = name_words.alias("own"), sa.select(name_words.c.patient_id)


def index_name(connection: sa.Connection, patient_id: str, name: str) -> None:
    connection.execute(sa.delete(name_words).filter_by(patient_id=patient_id))
    if keys := names.search_keys(name):
        connection.execute(sa.insert(name_words), [{"patient_id": patient_id, "word": key} for key in keys])


def _words(search: str) -> list[str]:
    """The longest first, and without one that another starts with, which adds nothing."""
    words = {word[: names.WORD_LETTERS] for word in names.name_words(_GAP_IN_A_NUMBER.sub("", search))}
    needed = (word for word in words if not any(other.startswith(word) for other in words - {word}))
    return sorted(needed, key=lambda word: (-len(word), word))[:_MOST_WORDS]


def _starts(table: sa.FromClause, word: str) -> sa.ColumnElement[bool]:
    return (table.c.word >= word) & (table.c.word < word + "\U0010ffff")


def _has_all(patient_id: sa.ColumnElement[str], words: Sequence[str]) -> sa.ColumnElement[bool]:
    # PostgreSQL might answer EXISTS by first reading everybody who has the word.
    theirs = sa.select(_OWN.c.word).where(_OWN.c.patient_id == patient_id).limit(1).correlate_except(_OWN)
    return sa.and_(
        sa.true(), *(theirs.where(_starts(_OWN, word)).scalar_subquery().is_not(None) for word in words)
    )


def matches(patient_id: sa.ColumnElement[str], search: str) -> sa.ColumnElement[bool]:
    """A test of one row's patient. Everybody matches no search."""
    words = _words(search)
    return sa.false() if search and not words else _has_all(patient_id, words)


def _ranges(words: Sequence[str]) -> list[Listing]:
    """Ranges of the index, each of which holds every patient who has all the words, long names aside."""
    keys = [names.pair_key(words[word == words[0]], word) for word in words] if words[1:] else words
    return [_PATIENTS.where(_starts(name_words, key)) for key in keys]


def _count(rows: Listing, most: int) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).select_from(rows.limit(most).subquery()).scalar_subquery()


def unindexed(value: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """The same value, for which no planner will choose an index."""
    return sa.func.coalesce(value, None)


def _ends_within(
    connection: sa.Connection, patients: Listing, words: Sequence[str], wanted: int, rows: int
) -> bool:
    """Whether the first `rows` of a list's patients hold a page of matches, or are all that it has."""
    first = patients.limit(rows).subquery()
    found = _count(sa.select(first).where(_has_all(first.c[0], words)), wanted)
    return (
        connection.scalar(sa.select(found)) == wanted
        or connection.scalar(patients.offset(rows).limit(1)) is None
    )


def first_matches(
    connection: sa.Connection,
    listing: Listing,
    search: str,
    patient_id: sa.ColumnElement[str],
    order: Sequence[sa.ColumnElement[Any]],
    wanted: int,
) -> Listing:
    """The first `wanted` rows of `listing`, in `order`, whose patient matches the search if there is one.

    Either the list is read in order until it has given them, or the matching patients' rows are looked up
    and sorted. The list is tried for about as long as the lookup would take, so neither runs on for long.
    """
    in_order = listing.order_by(*order)
    if not (words := _words(search)):
        return in_order.where(matches(patient_id, search)).limit(wanted)
    ranges, most = _ranges(words), _FIRST_COUNT
    while True:
        # The order keeps PostgreSQL from making a bitmap of the whole range.
        counts = (_count(each.order_by(name_words.c.word), most) for each in ranges)
        sizes = list(connection.execute(sa.select(*counts)).one())
        size = min(sizes)
        patients = in_order.with_only_columns(patient_id)
        if size > _FEW and _ends_within(connection, patients, words, wanted, 2 * size):
            return in_order.where(_has_all(patient_id, words)).limit(wanted)
        if size < most:
            break
        most *= 8
    matching = ranges[sizes.index(size)]
    if words[1:]:
        possible = matching.union_all(_PATIENTS.filter_by(word=names.ANY_PAIR)).subquery()
        matching = sa.select(possible).where(_has_all(possible.c.patient_id, words))
    assert listing.whereclause is not None
    return (
        sa.select(*listing.selected_columns)
        .select_from(*listing.get_final_froms())
        .where(patient_id.in_(matching), unindexed(listing.whereclause))
        .order_by(*map(unindexed, order))
        .limit(wanted)
    )
