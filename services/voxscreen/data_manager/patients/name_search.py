"""Finding patients by the start of any word in their name, ignoring case and accents."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import sqlalchemy as sa
from fastapi import Query

from voxscreen.clinic import names
from voxscreen.clinic.tables import name_words
from voxscreen.runtime.fields import Line

Search = Annotated[Line, Query(description="The start of any words of the patient's name")]
Listing = TypeVar("Listing", bound="sa.Select[*tuple[Any, ...]]")
_FEW = 200
_WORD_LETTERS = 64


def _words(text: str) -> set[str]:
    return {word[:_WORD_LETTERS] for word in names.name_words(text)}


def index_name(connection: sa.Connection, patient_id: str, name: str) -> None:
    connection.execute(sa.delete(name_words).filter_by(patient_id=patient_id))
    if words := _words(name):
        connection.execute(
            sa.insert(name_words), [{"patient_id": patient_id, "word": word} for word in words]
        )


def _starts(table: sa.FromClause, word: str) -> sa.ColumnElement[bool]:
    return (table.c.word >= word) & (table.c.word < word + "\U0010ffff")


def _has(patient_id: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    words = name_words.alias()
    return sa.exists().where(words.c.patient_id == patient_id, _starts(words, word))


def ordered_matches(
    connection: sa.Connection,
    listing: Listing,
    search: str,
    patient_id: sa.ColumnElement[str],
    order: Sequence[sa.ColumnElement[Any]],
) -> Listing:
    """The rows of `listing` whose patient matches the search, if there is one, in `order`.

    A rare name's rows are looked up and sorted. A common one is tested on each row of the list as it is
    read in order, which soon fills a page. Neither reads more as the clinic grows.
    """
    words = sorted(_words(search), key=len, reverse=True)[:8]
    if search and not words:
        return listing.where(sa.false())
    for word in words:
        matching = sa.select(name_words.c.patient_id).where(_starts(name_words, word))
        matches = connection.scalars(matching.limit(_FEW + 1)).all()
        if len(matches) <= _FEW:
            others = (_has(patient_id, other) for other in words if other != word)
            # coalesce hides the order's index, or the planner would read the whole list to save a sort.
            unindexed = (sa.func.coalesce(column, column) for column in order)
            return listing.where(patient_id.in_(matches) if matches else sa.false(), *others).order_by(
                *unindexed
            )
    return listing.where(*(_has(patient_id, word) for word in words)).order_by(*order)
