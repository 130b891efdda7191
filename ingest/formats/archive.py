"""Site folders as zip files."""

import shutil
import stat
import struct
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from locator.engine.errors import InputError

from .fields import shown
from .folder import MAX_FOLDER_BYTES, MAX_TRIALS, NODES
from .tables import Source, located, opened

MAX_MEMBERS = 4 * MAX_TRIALS  # A recording and a path each, and macOS doubles them.
MAX_RATIO = 200  # Real recordings shrink 4 to 20 times.
MAX_DEPTH = 8
_SMALL = 20_000_000  # Bytes that may unpack at any ratio.
_DIRECTORY_END = struct.Struct("<4s8xI")
# zipfile raises all of these for damaged archives.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, struct.error)


def open_zip(file: BinaryIO, most_bytes: int) -> zipfile.ZipFile:
    """A zip file that unpacks into at most ``most_bytes``, and not at a bomb's ratio."""
    size = file.seek(0, 2)
    file.seek(max(size - 66_000, 0))
    tail = file.read()
    end = tail.rfind(b"PK\5\6")
    if end < 0 or len(tail) - end < _DIRECTORY_END.size:
        raise InputError("not a zip file, or cut off")
    too_many = InputError(f"more than the limit of {MAX_MEMBERS:,} files")
    # zipfile reads the whole directory before anything can be counted.
    directory = _DIRECTORY_END.unpack_from(tail, end)[1]
    if tail[max(end - 76, 0) :].startswith(b"PK\6\6"):
        directory = int.from_bytes(tail[end - 36 : end - 28], "little")
    if directory > 256 * MAX_MEMBERS:
        raise too_many
    try:
        archive = zipfile.ZipFile(file)
    except (*_DAMAGE, OSError):
        raise InputError("the zip file is damaged") from None
    members = archive.infolist()
    if len(members) > MAX_MEMBERS:
        raise too_many
    unpacked = sum(member.file_size for member in members)
    if unpacked > min(most_bytes, max(_SMALL, MAX_RATIO * size)):
        raise InputError(
            f"unpacks to {unpacked // 10**6:,} MB; the limit is {most_bytes // 10**6:,} MB and "
            f"{MAX_RATIO} times the packed size"
        )
    for member in members:
        if member.flag_bits & 1:
            raise InputError(f"{shown(member.filename)} needs a password; zip it without one")
        # Other methods inflate without regard to the size that the directory states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{shown(member.filename)} is not packed by the usual Deflate method")
    return archive


def copy_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: IO[bytes]) -> None:
    try:
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        with archive.open(member) as packed:
            shutil.copyfileobj(packed, target)
    except _DAMAGE:
        raise InputError(f"{shown(member.filename)} is damaged") from None


def unpack_site(source: Source, into: Path, name: str | None = None) -> Path:
    """Unpack a zipped site folder into an empty folder, and return where its nodes.csv is."""
    with opened(source, name) as (file, name), located(name):
        archive = open_zip(file, MAX_FOLDER_BYTES)
        members = {_safe_path(member): member for member in archive.infolist()}
        files = {path: member for path, member in members.items() if _matters(path, member)}
        root = _site_root(list(files))
        for path, member in files.items():
            if path.is_relative_to(root):
                with _create(into / path.relative_to(root), member) as target:
                    copy_member(archive, member, target)
    return into


def _safe_path(member: zipfile.ZipInfo) -> PurePosixPath:
    path = PurePosixPath(member.filename.replace("\\", "/"))
    drive = member.filename[1:2] == ":"
    if (
        path.is_absolute()
        or drive
        or ".." in path.parts
        or stat.S_ISLNK(member.external_attr >> 16)
    ):
        raise InputError(f"{shown(member.filename)} leads outside the site folder")
    if len(path.parts) > MAX_DEPTH or any(len(part.encode()) > 250 for part in path.parts):
        raise InputError(f"{shown(member.filename)} is nested too deep or named too long")
    return path


def _matters(path: PurePosixPath, member: zipfile.ZipInfo) -> bool:
    litter = "__MACOSX" in path.parts or path.name.startswith("._")
    return bool(path.name) and not litter and not member.filename.endswith(("/", "\\"))


def _site_root(paths: list[PurePosixPath]) -> PurePosixPath:
    roots = [path.parent for path in paths if path.name.casefold() == NODES]
    if not roots:
        raise InputError(f"it holds no {NODES}, so it is no site folder")
    depth = min(len(root.parts) for root in roots)
    outermost = [root for root in roots if len(root.parts) == depth]
    if len(outermost) > 1:
        raise InputError(f"it holds {len(outermost)} site folders; zip one at a time")
    return outermost[0]


def _create(path: Path, member: zipfile.ZipInfo) -> BinaryIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb")
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{shown(member.filename)} clashes with another file's name") from None


def pack_site(folder: Path, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)
