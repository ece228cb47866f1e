"""Finding patients by the start of any word in their name, ignoring case and accents."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import Query

from voxscreen.runtime import care_teams
from voxscreen.runtime.fields import Line
from voxscreen.runtime.tables import name_words

Search = Annotated[Line, Query(description="The start of any words of the patient's name")]
_FEW = 200
_WORD_LETTERS = 64


def _words(text: str) -> set[str]:
    return {word[:_WORD_LETTERS] for word in care_teams.name_words(text)}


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


def named(
    connection: sa.Connection, search: str, patient_id: sa.ColumnElement[str]
) -> sa.ColumnElement[bool]:
    """A condition on `patient_id`.

    A rare name becomes a list of ids, to look up. A common one becomes a test on each row of a list that is
    read in order, and soon fills a page. Neither reads more as the clinic grows.
    """
    words = sorted(_words(search), key=len, reverse=True)[:8]
    if not words:
        return sa.false()
    others = [_has(name_words.c.patient_id, word) for word in words[1:]]
    matching = sa.select(name_words.c.patient_id).where(_starts(name_words, words[0]), *others)
    matches = connection.scalars(matching.limit(_FEW + 1)).all()
    if len(matches) <= _FEW:
        return patient_id.in_(matches)
    return sa.and_(*(_has(patient_id, word) for word in words))
