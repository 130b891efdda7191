"""The backup file, a zip archive that is written in one pass.

``manifest.json`` names the migrations that the rows follow and lists the tables. A table is in
parts: ``TABLE/N.json`` holds rows, with each binary value's length in its place, and
``TABLE/N.bin`` holds those values end to end. They are compressed already.
"""

import io
import json
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import IO, Any

from locator.engine.errors import InputError

FORMAT = 1
MARK = b"dflweb backup"
MANIFEST = "manifest.json"
PART_BYTES = 8 * 2**20
PART_ROWS = 5000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


@dataclass
class Table:
    name: str
    columns: list[str]
    binary: list[int]  # Places among the columns.
    last_id: int | None = None  # The highest ever given out; its row may be gone.
    rows: int = 0
    parts: int = 0


@dataclass
class Manifest:
    version: str
    created: str
    secret_key: str
    migrations: list[tuple[str, str]]
    tables: list[Table]


def is_backup(file: IO[bytes]) -> bool:
    try:
        return zipfile.ZipFile(file).comment == MARK
    except DAMAGE:
        return False


class Writer:
    """``file`` may be a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file, "w")
        self._zip.comment = MARK

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def add_rows(self, table: Table, rows: Iterable[tuple]) -> None:
        part, values = [], bytearray()
        for row in map(list, rows):
            for place in table.binary:
                if row[place] is not None:
                    values += row[place]
                    row[place] = len(row[place])
            part.append(row)
            if len(part) >= PART_ROWS or len(values) >= PART_BYTES:
                self._add_part(table, part, values)
                part, values = [], bytearray()
        if part:
            self._add_part(table, part, values)

    def finish(self, manifest: Manifest) -> None:
        """A file that was cut short before this has no manifest, and is refused."""
        self._add_json(MANIFEST, {"format": FORMAT, **asdict(manifest)})

    def _add_part(self, table: Table, rows: list[list], values: bytearray) -> None:
        self._add_json(f"{table.name}/{table.parts}.json", rows)
        if table.binary:
            self._add(f"{table.name}/{table.parts}.bin", bytes(values), zipfile.ZIP_STORED)
        table.rows += len(rows)
        table.parts += 1

    def _add_json(self, name: str, content: object) -> None:
        # Times and UUIDs become text, which their fields read back to the microsecond.
        self._add(name, json.dumps(content, default=str).encode(), zipfile.ZIP_DEFLATED)

    def _add(self, name: str, data: bytes, compression: int) -> None:
        self._zip.writestr(zipfile.ZipInfo(name, time.gmtime()[:6]), data, compression)


class Reader:
    """Each part's checksum is verified as it is read."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
            content = json.loads(self._zip.read(MANIFEST))
            if (found := content.pop("format")) == FORMAT and self._zip.comment == MARK:
                content["tables"] = [Table(**table) for table in content["tables"]]
                content["migrations"] = [(app, name) for app, name in content["migrations"]]
                self.manifest = Manifest(**content)
                return
        except (*DAMAGE, TypeError, AttributeError):
            found = None
        if found not in (None, FORMAT) and self._zip.comment == MARK:
            raise InputError("the backup is from a newer dflweb; upgrade this one first")
        raise InputError("this is not a dflweb backup, or it is cut off or damaged")

    def parts(self, table: Table) -> Iterator[list[list[Any]]]:
        for part in range(table.parts):
            try:
                rows = json.loads(self._zip.read(f"{table.name}/{part}.json"))
                data = self._zip.read(f"{table.name}/{part}.bin") if table.binary else b""
            except DAMAGE as error:
                raise InputError(f"the backup is damaged: {error}") from None
            values = io.BytesIO(data)
            for row in rows:
                for place in table.binary:
                    row[place] = None if row[place] is None else values.read(row[place])
            yield rows
