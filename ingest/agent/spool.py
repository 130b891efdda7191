"""Frames on disk, from the moment they are read until the server has them.

One SQLite file. A row is a batch as it goes on the wire. Every frame also has a *serial* that
counts all the spool's frames in order of arrival; a row's key is the serial of its first.
"""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ingest.formats.batch import Batch
from locator.engine.errors import InputError
from locator.engine.frames import concatenate

log = logging.getLogger(__name__)

DEFAULT_CAP = 1000 * 10**6
READINGS_AT_ONCE = 300_000  # Well under the server's limit, to keep the agent's memory small.
END = 2**62  # A serial beyond every frame's.

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS waiting (
    serial INTEGER PRIMARY KEY, frames INTEGER NOT NULL, batch BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS rejected (
    id INTEGER PRIMARY KEY, frames INTEGER NOT NULL, batch BLOB NOT NULL
);
COMMIT;
"""


@dataclass(slots=True)
class Counts:
    """Frames: ever spooled, still to send, lost to the cap, and set aside."""

    spooled: int = 0
    waiting: int = 0
    dropped: int = 0
    rejected: int = 0


class Spool:
    """Safe to use from several threads; a second process is refused.

    ``changed`` is notified whenever frames come or go.
    """

    def __init__(self, folder: Path, cap: int = DEFAULT_CAP) -> None:
        self.folder, self.cap = folder, cap
        self.changed = threading.Condition()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = _open(folder / "spool.sqlite3")
        self._page_size = self._one("PRAGMA page_size")
        self.counts = Counts(**self.recall("counts", {}))

    def close(self) -> None:
        with self.changed:
            self._commit()
            self._db.close()

    def recall(self, name: str, default: Any = None) -> Any:
        with self.changed:
            value = self._one("SELECT value FROM facts WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def remember(self, **facts: Any) -> None:
        """Keep small JSON values, all or none."""
        with self._transaction():
            self._put(**facts)

    def append(self, batch: Batch, **facts: Any) -> None:
        """Store the frames, and the ``facts`` with them. They are on disk when this returns."""
        data, frames = batch.to_bytes(), len(batch.recording)
        with self.changed:
            try:
                self._append(data, frames, facts)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self.cap = self._size() * 9 // 10
                log.warning("The disk is full: the spool now keeps %d MB", self.cap // 10**6)
                # Once the log is folded in, its space can be written again.
                self._db.execute("PRAGMA wal_checkpoint(RESTART)")
                self._append(data, frames, facts)

    def peek(self, start: int, stop: int, most: int) -> tuple[int, Batch] | None:
        """The first serial and a batch of the oldest frames in the rows from start up to stop."""
        with self.changed:
            rows = self._db.execute(
                "SELECT serial, frames, batch FROM waiting WHERE serial >= ? AND serial < ?"
                " ORDER BY serial LIMIT ?",
                (start, stop, most),
            )
            first_serial, parts, frames = 0, list[Batch](), 0
            for serial, count, data in rows:
                try:
                    batch = Batch.from_bytes(data)
                except InputError:
                    log.error("%d frames were damaged on the disk and are lost", count)
                    self._delete(serial, count)
                    self.counts.dropped += count
                    continue
                if not parts:
                    first_serial = serial
                    most = min(most, frames_at_once(batch.recording.rss[0].size))
                elif serial != first_serial + frames or not _follows(parts[-1], batch):
                    break
                parts.append(batch.part(0, min(count, most - frames)))
                frames += count
                if frames >= most:
                    break
            rows.close()
        return (first_serial, _join(parts)) if parts else None

    def remove(self, serial: int, frames: int) -> None:
        """Forget frames that ``peek`` gave.

        This reaches the disk with the next write, which halves the wear on a memory card. After
        a crash the frames are sent again, and the server knows them by their numbers.
        """
        stop = serial + frames
        with self.changed:
            rows = self._db.execute(
                "DELETE FROM waiting WHERE serial >= ? AND serial < ?"
                " RETURNING serial, frames, iif(serial + frames > ?, batch, NULL)",
                (serial, stop, stop),
            )
            for start, count, partly_sent in rows.fetchall():
                self.counts.waiting -= count
                if partly_sent:
                    rest = Batch.from_bytes(partly_sent).part(stop - start, count)
                    self._insert(stop, len(rest.recording), rest.to_bytes())
            self.changed.notify_all()

    def sync(self) -> None:
        """Write the removals out."""
        with self.changed:
            if self._db.in_transaction:
                self._commit()

    def set_aside(self, serial: int, batch: Batch) -> None:
        """Keep frames that the server refuses out of the way of the others."""
        frames = len(batch.recording)
        with self._transaction():
            self.remove(serial, frames)
            self._db.execute("INSERT INTO rejected VALUES (NULL, ?, ?)", (frames, batch.to_bytes()))
            self.counts.rejected += frames

    def retry_rejected(self) -> None:
        with self._transaction():
            for frames, data in self._db.execute("SELECT frames, batch FROM rejected ORDER BY id"):
                self._insert(self.counts.spooled, frames, data)
                self.counts.spooled += frames
            self._db.execute("DELETE FROM rejected")
            self.counts.rejected = 0

    def row_start(self, serial: int) -> int:
        """The serial at which the row that holds ``serial``, or the last before it, begins."""
        with self.changed:
            return self._one("SELECT max(serial) FROM waiting WHERE serial <= ?", serial) or 0

    def _append(self, data: bytes, frames: int, facts: dict[str, Any]) -> None:
        with self._transaction():
            self._make_room(len(data))
            self._insert(self.counts.spooled, frames, data)
            self.counts.spooled += frames
            self._put(**facts)

    def _make_room(self, size: int) -> None:
        for _ in range(16):  # A lowered cap is reached by degrees, without holding up the port.
            if self._size() + size <= self.cap:
                return
            self._db.execute("DELETE FROM rejected WHERE id = (SELECT min(id) FROM rejected)")
            if self._one("SELECT changes()"):
                continue
            oldest = "SELECT serial, frames FROM waiting ORDER BY serial LIMIT 1"
            for serial, frames in self._db.execute(oldest).fetchall():
                self._delete(serial, frames)
                self.counts.dropped += frames

    def _size(self) -> int:
        pages = self._one("PRAGMA page_count") - self._one("PRAGMA freelist_count")
        return pages * self._page_size

    def _insert(self, serial: int, frames: int, data: bytes) -> None:
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?)", (serial, frames, data))
        self.counts.waiting += frames

    def _delete(self, serial: int, frames: int) -> None:
        self._db.execute("DELETE FROM waiting WHERE serial = ?", (serial,))
        self.counts.waiting -= frames

    def _put(self, **facts: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]

    def _commit(self) -> None:
        self._put(counts=asdict(self.counts))
        self._db.commit()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.changed:
            try:
                yield
                self._commit()
            except BaseException:
                self._db.rollback()
                self.counts = Counts(**self.recall("counts", {}))
                raise
            self.changed.notify_all()


def frames_at_once(readings_in_a_frame: int) -> int:
    return max(1, READINGS_AT_ONCE // readings_in_a_frame)


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=1, check_same_thread=False)
    try:
        db.executescript(_SCHEMA)
    except sqlite3.DatabaseError as error:
        db.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another dfl-gateway is using the spool in {path.parent}") from None
        if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
        aside = path.replace(path.with_suffix(".damaged"))
        log.error("The spool was damaged; it is kept as %s and a new one begins", aside)
        return _open(path)
    return db


def _follows(before: Batch, after: Batch) -> bool:
    def kind(batch: Batch) -> tuple:
        axes = batch.recording.nodes, batch.recording.channels
        return batch.stream, batch.simulated, batch.clock is None, axes

    return after.first == before.first + len(before.recording) and kind(before) == kind(after)


def _join(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    clocks = [part.clock for part in parts if part.clock is not None]
    recording = concatenate([part.recording for part in parts])
    return replace(parts[0], recording=recording, clock=np.concatenate(clocks) if clocks else None)
