"""Rebuilds the search for names in the list's order, and adds shelved notices and a milestone's version."""

import sqlalchemy as sa
from alembic import op

from voxscreen.clinic.names import search_rows

revision = "14"
down_revision = "13"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _fill(words: sa.Table) -> None:
    """They are worked out from the names, so today's rule serves whichever release this runs in."""
    connection, last = op.get_bind(), ""
    batch = sa.text("SELECT id, name FROM patients WHERE id > :last ORDER BY id LIMIT 1000")
    theirs = sa.text(
        "SELECT patient_id, value FROM identifiers WHERE patient_id BETWEEN :first AND :last ORDER BY folded"
    )
    while patients := connection.execute(batch, {"last": last}).all():
        last, numbers = patients[-1].id, {key: list[str]() for key, _ in patients}
        for key, value in connection.execute(theirs, {"first": patients[0].id, "last": last}):
            numbers[key].append(value)
        if rows := [row for key, name in patients for row in search_rows(key, name, numbers[key])]:
            connection.execute(sa.insert(words), rows)


def upgrade() -> None:
    op.drop_table("name_words")
    words = op.create_table(
        "name_words",
        sa.Column("patient_id", KEY, sa.ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("word", KEY, primary_key=True),
        sa.Column("sort_name", KEY, nullable=False),
        sqlite_with_rowid=False,
    )
    _fill(words)
    op.create_index(
        "ix_name_words_word_sort_name_patient_id", words.name, ["word", "sort_name", "patient_id"]
    )

    op.add_column("milestones", sa.Column("version", sa.Integer, nullable=False, server_default="1"))

    op.add_column("inbox", sa.Column("shelved", sa.Boolean, nullable=False, server_default=sa.false()))
    for rest in (["id"], ["read", "id"]):
        op.drop_index("_".join(["ix_inbox_user_id", *rest]), "inbox")
        op.create_index("_".join(["ix_inbox_user_id_shelved", *rest]), "inbox", ["user_id", "shelved", *rest])
