"""Copies of the recordings that the server has not acknowledged, and a memory of those it has.

Every row names the pairing that it belongs to, and is only ever read back for that pairing.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from voxscreen.results.measures import Channel
from voxscreen.uploader.clock import Contact, Evidence, Reading

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS uploads (
    device TEXT NOT NULL, key TEXT NOT NULL, recorded_at TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'set aside')),
    failures INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (device, key)
);
CREATE TABLE IF NOT EXISTS parts (
    device TEXT NOT NULL, key TEXT NOT NULL, channel TEXT NOT NULL, path BLOB NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (device, key, channel)
);
CREATE TABLE IF NOT EXISTS seen_files (digest TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS holds (device TEXT PRIMARY KEY, since REAL NOT NULL, length_s REAL NOT NULL);
CREATE TABLE IF NOT EXISTS evidence (
    device TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (device, key)
);
CREATE TABLE IF NOT EXISTS last_contact (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL);
"""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Part:
    channel: Channel
    path: Path
    data: bytes


@dataclass(frozen=True)
class Upload:
    parts: tuple[Part, ...]
    recorded_at: str
    """What the file says, by this computer's clock."""

    @property
    def modified_at(self) -> float:
        return datetime.fromisoformat(self.recorded_at).timestamp()

    @cached_property
    def key(self) -> str:
        """The Idempotency-Key. It follows from the content, so a resend is harmless even with no spool."""
        return digest(" ".join(sorted(f"{part.channel}:{digest(part.data)}" for part in self.parts)).encode())

    @property
    def name(self) -> str:
        return " + ".join(part.path.name for part in self.parts)


class Spool:
    def __init__(self, state_dir: Path, device: str) -> None:
        self._device = device
        self._unsent_dir = state_dir / "unsent"
        file = state_dir / "spool.sqlite3"
        file.touch(mode=0o600)
        self._db = sqlite3.connect(file, timeout=30)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, upload: Upload) -> bool:
        """Keeps a recording until it is sent. False if the server already has it."""
        with self._db:
            (state,) = self._db.execute(
                "INSERT INTO uploads (device, key, recorded_at, state) VALUES (?, ?, ?, 'waiting') "
                "ON CONFLICT (device, key) DO UPDATE SET state = iif(state = 'sent', state, 'waiting'), "
                "recorded_at = iif(state = 'set aside', excluded.recorded_at, recorded_at) RETURNING state",
                (self._device, upload.key, upload.recorded_at),
            ).fetchone()
            if state == "sent":
                return False
            self._db.executemany(
                "INSERT OR IGNORE INTO parts VALUES (?, ?, ?, ?, ?)",
                [(self._device, upload.key, p.channel, os.fsencode(p.path), p.data) for p in upload.parts],
            )
            evidence = Evidence(read=Reading.now(), before=self._last_contact()).model_dump_json()
            self._db.execute(
                "INSERT OR IGNORE INTO evidence VALUES (?, ?, ?)", (self._device, upload.key, evidence)
            )
            self.mark_seen(digest(part.data) for part in upload.parts)
        return True

    def evidence_of(self, upload: Upload) -> Evidence:
        """Release 0.1.0 kept none but the file's own date."""
        query = "SELECT json FROM evidence WHERE device = ? AND key = ?"
        found = self._db.execute(query, (self._device, upload.key)).fetchone()
        return (
            Evidence.model_validate_json(found[0])
            if found
            else Evidence(read=Reading(wall=upload.modified_at))
        )

    def settle_date(self, upload: Upload, recorded_at: float | None) -> None:
        """So that a retry does not ask again, and a later change of the clock does not matter."""
        evidence = self.evidence_of(upload).model_copy(update={"settled": True, "recorded_at": recorded_at})
        with self._db:
            self._db.execute(
                "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)",
                (self._device, upload.key, evidence.model_dump_json()),
            )

    def note_contact(self, contact: Contact) -> None:
        latest = contact.after(self._last_contact()).model_dump_json()
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO last_contact VALUES (1, ?)", (latest,))

    def _last_contact(self) -> Contact | None:
        found = self._db.execute("SELECT json FROM last_contact").fetchone()
        return Contact.model_validate_json(found[0]) if found else None

    def mark_seen(self, digests: Iterable[str]) -> None:
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO seen_files VALUES (?)", [(d,) for d in digests])

    def has_seen(self, file_digest: str) -> bool:
        """Under any pairing: a file that was one patient's never becomes another's by being touched."""
        return bool(self._db.execute("SELECT 1 FROM seen_files WHERE digest = ?", (file_digest,)).fetchone())

    def waiting_count(self) -> int:
        query = "SELECT count(*) FROM uploads WHERE device = ? AND state = 'waiting'"
        return int(self._db.execute(query, (self._device,)).fetchone()[0])

    def next_upload(self) -> Upload | None:
        """The one that has failed least, so that a recording on which the server fails holds up no other."""
        found = self._db.execute(
            "SELECT key FROM uploads WHERE device = ? AND state = 'waiting' ORDER BY failures, rowid LIMIT 1",
            (self._device,),
        ).fetchone()
        return self._load(self._device, found[0]) if found else None

    def mark_sent(self, upload: Upload) -> None:
        self._finish(self._device, upload.key, "sent")

    def mark_failed(self, upload: Upload, *, retry_after_s: float) -> int:
        """Returns how often this recording has now failed."""
        with self._db:
            self._db.execute(
                "INSERT OR REPLACE INTO holds VALUES (?, ?, ?)", (self._device, time.time(), retry_after_s)
            )
            (failures,) = self._db.execute(
                "UPDATE uploads SET failures = failures + 1 WHERE device = ? AND key = ? RETURNING failures",
                (self._device, upload.key),
            ).fetchone()
        return int(failures)

    def held_for_s(self) -> float:
        """What is left of the server's last Retry-After. Nothing, if the clock has been set back since."""
        found = self._db.execute(
            "SELECT since, length_s FROM holds WHERE device = ?", (self._device,)
        ).fetchone()
        if not found or time.time() < found[0]:
            return 0.0
        return max(float(found[0] + found[1]) - time.time(), 0.0)

    def set_aside(self, upload: Upload) -> list[Path]:
        """Gives up on a recording. Returns where its files can be found."""
        return self._set_aside(self._device, upload)

    def set_aside_earlier_pairings(self) -> list[Path]:
        query = "SELECT device, key FROM uploads WHERE device != ? AND state = 'waiting' ORDER BY rowid"
        return [
            path
            for device, key in self._db.execute(query, (self._device,)).fetchall()
            if (upload := self._load(device, key))
            for path in self._set_aside(device, upload)
        ]

    def _set_aside(self, device: str, upload: Upload) -> list[Path]:
        paths = [self._original_or_copy(part, upload) for part in upload.parts]
        self._finish(device, upload.key, "set aside")
        return paths

    def _original_or_copy(self, part: Part, upload: Upload) -> Path:
        """A machine that reuses its file names leaves the spool with the only copy."""
        try:
            if part.path.read_bytes() == part.data:
                return part.path
        except OSError:
            pass
        self._unsent_dir.mkdir(mode=0o700, exist_ok=True)
        copy = (
            self._unsent_dir / f"{upload.recorded_at[:10]}-{upload.key[:8]}" / part.channel / part.path.name
        )
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:
            file.write(part.data)
            file.flush()
            os.fsync(file.fileno())
        return copy

    def _load(self, device: str, key: str) -> Upload | None:
        """None if another uploader has just sent it."""
        rows = self._db.execute(
            "SELECT channel, path, data, recorded_at FROM parts JOIN uploads USING (device, key) "
            "WHERE device = ? AND key = ? ORDER BY channel DESC",
            (device, key),
        ).fetchall()
        parts = tuple(Part(channel, Path(os.fsdecode(path)), data) for channel, path, data, _ in rows)
        return Upload(parts, rows[0][-1]) if rows else None

    def _finish(self, device: str, key: str, state: str) -> None:
        with self._db:
            self._db.execute(
                "UPDATE uploads SET state = ? WHERE device = ? AND key = ?", (state, device, key)
            )
            self._db.execute("DELETE FROM parts WHERE device = ? AND key = ?", (device, key))
            self._db.execute("DELETE FROM evidence WHERE device = ? AND key = ?", (device, key))
