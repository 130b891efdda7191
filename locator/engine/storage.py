"""Arrays plus JSON as bytes, for models and pipeline states. No pickle."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

_HEADER = "__header__"


def dump(version: int, meta: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> bytes:
    header = json.dumps({"version": version, "meta": meta}).encode()
    members: dict[str, Any] = {**arrays, _HEADER: np.frombuffer(header, np.uint8)}
    out = io.BytesIO()
    np.savez(out, allow_pickle=False, **members)
    return out.getvalue()


def load(data: bytes, version: int) -> tuple[dict[str, Any], dict[str, NDArray]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop(_HEADER).tobytes())
    if header["version"] != version:
        raise InputError(f"stored in format {header['version']}; this version reads {version}")
    return header["meta"], arrays
