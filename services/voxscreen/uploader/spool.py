"""Copies of the recordings that the server has not acknowledged, and a memory of those it has.

Every row names the pairing that it belongs to, and is only ever read back for that pairing.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from voxscreen.results.measures import Channel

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
CREATE TABLE IF NOT EXISTS pauses (device TEXT PRIMARY KEY, until REAL NOT NULL);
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
            self.mark_seen(digest(part.data) for part in upload.parts)
        return True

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

    def mark_failed(self, upload: Upload, *, pause_until: float) -> int:
        """Returns how often this recording has now failed."""
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", (self._device, pause_until))
            (failures,) = self._db.execute(
                "UPDATE uploads SET failures = failures + 1 WHERE device = ? AND key = ? RETURNING failures",
                (self._device, upload.key),
            ).fetchone()
        return int(failures)

    def paused_until(self) -> float:
        """The end of the server's last Retry-After, in seconds since the epoch."""
        found = self._db.execute("SELECT until FROM pauses WHERE device = ?", (self._device,)).fetchone()
        return float(found[0]) if found else 0.0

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
