"""The numeric arrays of a .npz or MATLAB .mat file, within a limit on their size.

``numpy.load`` and ``scipy.io.loadmat`` allocate what a header claims, and the second trusts type
codes in C, so neither is given an upload.
"""

import io
import math
import struct
import tokenize
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from locator.engine.errors import InputError

from .archive import copy_member, open_zip

MAX_BYTES = 160_000_000  # Unpacked: 20 million doubles, 29 times the papers' dictionary.
MAX_ARRAYS = 1000

_MAT_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX = 0x800
_MAT_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_MAT_TYPES |= {12: "i8", 13: "u8"}
_TOO_LARGE = f"its arrays pass the limit of {MAX_ARRAYS:,} arrays or {MAX_BYTES // 10**6} MB"


def read_arrays(file: BinaryIO) -> dict[str, NDArray]:
    """Real arrays by name. Text, structures and objects are left out."""
    head = file.read(_MAT_HEADER)
    try:
        if head.startswith(b"PK"):
            return dict(_npz_arrays(file))
        if head[124:] == b"\0\1IM":
            return dict(_mat_arrays(file))
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, SyntaxError, OverflowError, RecursionError) as error:
        raise InputError("the file is damaged") from error
    except (struct.error, zlib.error, tokenize.TokenError) as error:
        raise InputError("the file is damaged or cut off") from error
    if head.startswith(b"MATLAB"):
        raise InputError("this kind of .mat file is not read; save it with save(..., '-v7')")
    raise InputError("neither a .npz file nor a MATLAB .mat file of version 5 to 7")


def _npz_arrays(file: BinaryIO) -> Iterator[tuple[str, NDArray]]:
    archive = open_zip(file, MAX_BYTES)
    if len(archive.infolist()) > MAX_ARRAYS:
        raise InputError(_TOO_LARGE)
    for member in archive.infolist():
        if not member.filename.endswith(".npy"):
            continue
        content = io.BytesIO()
        copy_member(archive, member, content)
        content.seek(0)
        old = npy.read_magic(content) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(content)
        if dtype.kind in "iuf":
            values = np.frombuffer(content.getbuffer(), dtype, math.prod(shape), content.tell())
            yield member.filename[:-4], values.reshape(shape, order="F" if by_column else "C")


def _mat_arrays(file: BinaryIO) -> Iterator[tuple[str, NDArray]]:
    data, room = file.read(MAX_BYTES + 1), MAX_BYTES
    if len(data) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    for count, (kind, body) in enumerate(_elements(memoryview(data))):
        if kind == _COMPRESSED:
            inflated = zlib.decompressobj().decompress(body, room + 1)
            room -= len(inflated)
            if room >= 0:
                kind, body = next(_elements(memoryview(inflated)), (0, body))
        if room < 0 or count == MAX_ARRAYS:
            raise InputError(_TOO_LARGE)
        if kind != _MATRIX or not body:
            continue
        parts = _elements(body)
        (flags,) = struct.unpack_from("<I", next(parts)[1])
        if flags & 0xFF in _NUMERIC_CLASSES and not flags & _COMPLEX:
            (_, shape), (_, name), (kind, values) = parts
            array = np.frombuffer(values, "<" + _MAT_TYPES[kind])
            sizes = np.frombuffer(shape[:64], "<u4").tolist()
            yield bytes(name[:64]).decode(), array.reshape(sizes, order="F")


def _elements(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The type and bytes of each data element of a level 5 MAT-file."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        if kind >> 16:  # A small element: type, size and up to four bytes in eight.
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
            continue
        if at + 8 + size > len(data):
            raise InputError("the file is cut off")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
