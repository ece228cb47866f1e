"""Finding patients by the start of any word in their name or identifiers, ignoring case and accents."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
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
Test: TypeAlias = Callable[[sa.ColumnElement[str]], sa.ColumnElement[bool]]
# Matches are counted up to each limit in turn. While they reach it, so many rows are tested one by one.
_COUNTS_AND_ROWS = (3000, 700), (16_000, 32_000)
_FEW, _MOST_WORDS = 300, 8
_GAP_IN_A_NUMBER = re.compile(r"(?<=\d)\W+(?=\d)")
_OWN, _PATIENTS = name_words.alias("own"), sa.select(name_words.c.patient_id)
_UNPAIRED = _PATIENTS.filter_by(word=names.ANY_PAIR)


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


def _has_all_among(
    patient_id: sa.ColumnElement[str], words: Sequence[str], possible: Listing
) -> sa.ColumnElement[bool]:
    """The same as `_has_all`, and cheaper for many rows: most are ruled out by a set that is built once."""
    among = patient_id.in_(possible) | patient_id.in_(_UNPAIRED)
    return sa.case((among, _has_all(patient_id, words)), else_=sa.false())


def _all_matching(words: Sequence[str], short: Sequence[bool]) -> sa.SelectBase:
    """Each word's range vouches for it. Reading a `short` one is cheaper than testing for the word."""
    ranges = _ranges(words)
    if len(words) == 1:
        return ranges[0]
    paired = sa.intersect(*compress(ranges, short) if any(short) else ranges[:1]).subquery()
    others = [word for word, is_short in zip(words, short, strict=True) if not is_short]
    return sa.union_all(
        sa.select(paired).where(_has_all(paired.c.patient_id, others)),
        _UNPAIRED.where(_has_all(name_words.c.patient_id, words)),
    )


def _page_within(
    connection: sa.Connection, listing: Listing, rows: int, passes: Test, wanted: int
) -> Sequence[str] | None:
    """The keys of a page of matches, if the list's first `rows` hold one or are all that it has.

    `listing` selects each row's patient and key, in order.
    """
    patient_id, key = listing.limit(rows).subquery().c
    # Both databases pass the rows on in order. Told to order them again, SQLite would first read them all.
    keys = connection.scalars(sa.select(key).where(passes(patient_id)).limit(wanted)).all()
    return keys if len(keys) == wanted or connection.scalar(listing.offset(rows).limit(1)) is None else None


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
    The last column of `order` is the key of the list's table.
    """
    in_order = listing.order_by(*order)
    if not (words := _words(search)):
        return in_order.where(matches(patient_id, search)).limit(wanted)

    def looked_up(which: sa.ColumnElement[bool]) -> Listing:
        assert listing.whereclause is not None
        rows = sa.select(*listing.selected_columns).select_from(*listing.get_final_froms())
        return (
            rows.where(which, unindexed(listing.whereclause)).order_by(*map(unindexed, order)).limit(wanted)
        )

    ranges, tried = (
        _ranges(words),
        in_order.with_only_columns(patient_id.label("patient"), order[-1].label("key")),
    )
    for most, rows in _COUNTS_AND_ROWS:
        # The order keeps PostgreSQL from making a bitmap of the whole range.
        counts = (_count(each.order_by(name_words.c.word), most) for each in ranges)
        sizes = list(connection.execute(sa.select(*counts)).one())
        size = min(sizes)
        if size == most:
            keys = _page_within(connection, tried, rows, partial(_has_all, words=words), wanted)
        elif size > _FEW:
            # The limit cuts nothing off. It tells PostgreSQL that the set fits in memory.
            passes = partial(_has_all_among, words=words, possible=ranges[sizes.index(size)].limit(2 * most))
            keys = _page_within(connection, tried, 16 * size, passes, wanted)
        else:
            break
        if keys is not None:
            return looked_up(order[-1].in_(keys))
        if size < most:
            break
    return looked_up(patient_id.in_(_all_matching(words, [size < most for size in sizes])))
