"""Finding patients by the start of any word in their name or identifiers, ignoring case and accents."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import Annotated, Any, TypeAlias

import sqlalchemy as sa
from fastapi import Query

from voxscreen.clinic import names
from voxscreen.clinic.tables import name_words
from voxscreen.runtime.fields import Line
from voxscreen.runtime.storage.database import Row

Search = Annotated[
    Line, Query(description="The start of any words of the patient's name, or of an identifier")
]
Listing: TypeAlias = "sa.Select[*tuple[Any, ...]]"
Test: TypeAlias = Callable[[sa.ColumnElement[str]], sa.ColumnElement[bool]]
Keys: TypeAlias = tuple[str, ...]
# Matches are counted up to each limit in turn. While they reach it, so many rows are tested one by one.
_COUNTS_AND_ROWS = (3000, 700), (16_000, 32_000)
_FEW, _LONG_LIST = 300, 1000
_MOST_WORDS, _MOST_PAIRED = 8, 3
_GAP_IN_A_NUMBER = re.compile(r"(?<=\d)\W+(?=\d)")
_OWN, _PATIENTS = name_words.alias("own"), sa.select(name_words.c.patient_id)
_BY_NAME = name_words.c["sort_name", "patient_id"]
_IN_ORDER = sa.select(*_BY_NAME).distinct().order_by(*_BY_NAME)


def index_name(connection: sa.Connection, patient_id: str, name: str, identifiers: Iterable[str]) -> None:
    connection.execute(sa.delete(name_words).filter_by(patient_id=patient_id))
    if rows := names.search_rows(patient_id, name, identifiers):
        connection.execute(sa.insert(name_words), rows)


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


def _holds(*keys: str) -> sa.ColumnElement[bool]:
    if len(keys) > 1:
        return name_words.c.word.in_(keys)
    return name_words.c.word == keys[0] if len(keys[0]) <= names.START_LETTERS else _starts(name_words, *keys)


def _count(rows: Listing, most: int) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).select_from(rows.limit(most).subquery()).scalar_subquery()


def _narrowest(connection: sa.Connection, words: Sequence[str], most: int) -> tuple[Keys, int]:
    """Keys of which every match has one, and how many patients have one, counted up to `most`."""
    pairs = combinations(names.pairable(words)[:_MOST_PAIRED], 2)
    choices: list[Keys] = [*((names.pair_key(*pair), names.ANY_PAIR) for pair in pairs), *zip(words)]
    # The order keeps PostgreSQL from making a bitmap of the whole range.
    in_order = _PATIENTS.order_by(name_words.c.word, *_BY_NAME)
    counts = (_count(in_order.where(_holds(*keys)), most) for keys in choices)
    sizes = connection.execute(sa.select(*counts)).one()
    return min(zip(choices, sizes, strict=True), key=lambda choice: choice[1])


def _has_the_rest(words: Sequence[str], keys: Keys) -> sa.ColumnElement[bool]:
    return _has_all(name_words.c.patient_id, [word for word in words if word not in keys])


def first_by_name(
    connection: sa.Connection, theirs: Listing, search: str, after: tuple[str, str] | None, wanted: int
) -> Sequence[tuple[str, str]]:
    """The first matches among a clinician's patients, each as their sort name and id.

    The list and a key's rows are both in that order. So this reads the shorter, and stops at a full page.
    """
    patient_id, name = theirs.selected_columns
    listing = theirs.with_only_columns(name, patient_id).order_by(name, patient_id)
    holders = _IN_ORDER
    if after:
        listing = listing.where(sa.tuple_(name, patient_id) > after)
        holders = holders.where(sa.tuple_(*_BY_NAME) > after)
    if words := _words(search):
        keys, size = _narrowest(connection, words, _LONG_LIST)
        if not size or connection.scalar(listing.offset(size - 1).limit(1)) is not None:
            own = theirs.with_only_columns(patient_id).where(patient_id == name_words.c.patient_id)
            holders = holders.where(_has_the_rest(words, keys), own.scalar_subquery().is_not(None))
            pages = (connection.execute(holders.where(_holds(key)).limit(wanted)) for key in keys)
            return sorted(tuple(row) for page in pages for row in page)[:wanted]
    return list(map(tuple, connection.execute(listing.where(matches(patient_id, search)).limit(wanted))))


def unindexed(value: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """The same value, for which no planner will choose an index."""
    return sa.func.coalesce(value, None)


def _has_all_among(
    patient_id: sa.ColumnElement[str], words: Sequence[str], possible: Listing
) -> sa.ColumnElement[bool]:
    """The same as `_has_all`, and cheaper for many rows: most are ruled out by a set that is built once."""
    return sa.case((patient_id.in_(possible), _has_all(patient_id, words)), else_=sa.false())


def _page_within(
    connection: sa.Connection, listing: Listing, rows: int, passes: Test, wanted: int
) -> Sequence[Row] | None:
    """A page of matches, if the list's first `rows` hold one or are all that it has."""
    tried = listing.limit(rows).subquery()
    # Both databases pass the rows on in order. Told to order them again, SQLite would first read them all.
    page = connection.execute(sa.select(tried).where(passes(tried.c.patient_id)).limit(wanted)).all()
    return page if len(page) == wanted or connection.scalar(listing.offset(rows).limit(1)) is None else None


def first_matches(
    connection: sa.Connection,
    listing: Listing,
    search: str,
    order: Sequence[sa.ColumnElement[Any]],
    wanted: int,
) -> Sequence[Row]:
    """The first `wanted` rows of `listing`, in any other `order`, whose `patient_id` matches the search.

    Either the list is read in order until it has given them, or the matching patients' rows are looked up
    and sorted. The list is tried for about as long as the lookup would take, so neither runs on for long.
    """
    in_order, patient_id = listing.order_by(*order), listing.selected_columns.patient_id
    if not (words := _words(search)):
        return connection.execute(in_order.where(matches(patient_id, search)).limit(wanted)).all()
    for most, rows in _COUNTS_AND_ROWS:
        keys, size = _narrowest(connection, words, most)
        possible = _PATIENTS.where(_holds(*keys))
        if size == most:
            page = _page_within(connection, in_order, rows, partial(_has_all, words=words), wanted)
        elif size > _FEW:
            # The limit cuts nothing off. It tells PostgreSQL that the set fits in memory.
            passes = partial(_has_all_among, words=words, possible=possible.limit(2 * most))
            page = _page_within(connection, in_order, 16 * size, passes, wanted)
        else:
            break
        if page is not None:
            return page
        if size < most:
            break
    assert listing.whereclause is not None
    theirs = patient_id.in_(possible.where(_has_the_rest(words, keys)))
    found = sa.select(*listing.selected_columns).where(theirs, unindexed(listing.whereclause))
    return connection.execute(found.order_by(*map(unindexed, order)).limit(wanted)).all()
