"""Dictionaries in the papers' layout: a column for each frame, and N*N rows for each channel.

A column is the (receiver, transmitter) matrix stacked column after column, as MATLAB's ``R(:)``.
The columns of one cell lie together, unless ``labels`` says otherwise.
"""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, NOT_HEARD, Recording, concatenate, to_dbm
from locator.engine.survey import Survey, Trial

from .arrays import MAX_BYTES, read_arrays
from .fields import shown
from .folder import MAX_METRES, MAX_TRIALS
from .tables import Source, located, opened

KINDS = ("npz", "mat")
FRAME_SECONDS = 0.4  # A dictionary has no clock; this is the pace of the papers' mesh.
_USUAL_NAMES = ("dictionary", "D", "matrix_dictionary")
_COMPANIONS = ("labels", "cells", "background", "vacant", "positions", "channels")
_RAW_BELOW = -15.0  # The median reading: changes centre on 0 dB, and RSS lies far below.


def read_dictionary(
    source: Source,
    nodes: Sequence[str],
    cells: NDArray[np.float64] | None = None,
    vacant: Recording | None = None,
    variable: str | None = None,
    name: str | None = None,
) -> tuple[list[Trial], bool]:
    """A vacant trial if the file has one, a standing trial for each cell; and whether simulated.

    ``cells`` (K, 2) and ``vacant`` are the site's, for what the file leaves out. Readings are
    whole dB, so a background-eliminated dictionary is added to the background and rounded.
    """
    with opened(source, name) as (file, name), located(name):
        arrays = read_arrays(file)
        frames = _frames(_choose(arrays, len(nodes), variable), len(nodes))
        channels = _channels(arrays, frames.shape[1], vacant)
        empty = arrays.get("vacant", arrays.get("background"))
        trials = []
        if empty is not None and (vacant is None or "vacant" in arrays):
            vacant = _recording(_frames(empty, len(nodes)), nodes, channels)
            trials.append(Trial("vacant", vacant))
        if _median(frames) > _RAW_BELOW:
            frames = _with_background(frames, vacant and vacant.aligned(nodes, channels))
        places = _cells(arrays.get("cells", cells))
        labels = _labels(arrays.get("labels"), len(frames), len(places))
        for cell in np.unique(labels).tolist():
            recording = _recording(frames[labels == cell], nodes, channels)
            trials.append(Trial(f"cell-{cell + 1}", recording, tuple(places[cell].tolist())))
    return trials, "simulated" in arrays


def _choose(arrays: dict[str, NDArray], nodes: int, variable: str | None) -> NDArray:
    listing = ", ".join(f"{shown(key)} {array.shape}" for key, array in list(arrays.items())[:8])
    names = [variable] if variable else [key for key in _USUAL_NAMES if key in arrays][:1]
    names = names or [
        key
        for key, array in arrays.items()
        if key not in _COMPANIONS and array.ndim == 2 and _has_links(array, nodes)
    ]
    if len(names) > 1:
        raise InputError(f"say which variable is the dictionary; it has {listing}")
    if not names or names[0] not in arrays:
        wanted = (
            shown(variable) if variable else f"matrix of {nodes**2} rows, as {nodes} nodes need"
        )
        raise InputError(f"there is no {wanted}; it has {listing or 'no numbers'}")
    return arrays[names[0]]


def _has_links(array: NDArray, nodes: int) -> bool:
    return array.size > 0 and (len(array) % nodes**2 == 0 or array.shape[-1] == nodes**2)


def _frames(matrix: NDArray, nodes: int) -> NDArray[np.float32]:
    """(T, C, N, N), with NaN on the diagonal."""
    if matrix.ndim == 1 or matrix.shape == (nodes, nodes):
        matrix = matrix.reshape(-1, 1, order="F")
    if matrix.ndim != 2 or not _has_links(matrix, nodes):
        raise InputError(f"a matrix of {matrix.shape} where {nodes} nodes need {nodes**2} rows")
    if len(matrix) % nodes**2 or len(matrix) > MAX_CHANNELS * nodes**2:
        matrix = matrix.T  # A row a frame, as scikit-learn has it.
    if len(matrix) % nodes**2 or len(matrix) > MAX_CHANNELS * nodes**2:
        raise InputError(f"there are more than {MAX_CHANNELS} channels")
    if matrix.size > MAX_BYTES // 8:
        raise InputError(f"more than the limit of {MAX_BYTES // 8:,} readings")
    with np.errstate(over="ignore", invalid="ignore"):
        frames = matrix.T.astype(np.float32, order="C").reshape(matrix.shape[1], -1, nodes, nodes)
    frames[..., np.eye(nodes, dtype=bool)] = np.nan
    frames[frames == NOT_HEARD] = np.nan
    return frames.swapaxes(2, 3)


def _median(frames: NDArray[np.float32]) -> float:
    sample = frames[:: len(frames) // 100 + 1]
    heard = sample[np.isfinite(sample) & (sample != 0)]
    if not heard.size:
        raise InputError("the matrix holds no readings")
    return float(np.median(heard))


def _with_background(changes: NDArray[np.float32], vacant: Recording | None) -> NDArray[np.float32]:
    if not vacant:
        raise InputError(
            "the dictionary is background-eliminated, so it needs a vacant trial in the site or "
            "a variable named background"
        )
    if not (np.abs(changes) > 1).any():
        raise InputError("the values are normalised; they must be in dB")
    return changes + _background(vacant)


def _background(vacant: Recording) -> NDArray[np.float32]:
    heard = vacant.rss != NOT_HEARD
    with np.errstate(invalid="ignore"):
        return (vacant.rss.sum(axis=0, where=heard) / heard.sum(axis=0)).astype(np.float32)


def _recording(
    frames: NDArray[np.float32], nodes: Sequence[str], channels: tuple[int, ...]
) -> Recording:
    outside = (frames < -128) | (frames > 30)
    if outside.any():
        raise InputError(f"{frames[outside][0]:g} is not a reading in dBm")
    rss = np.where(np.isnan(frames) | (frames == 0), NOT_HEARD, np.rint(frames))
    times = FRAME_SECONDS * np.arange(len(frames), dtype=np.float64)
    return Recording(times, rss.astype(np.int8, order="C"), tuple(nodes), channels)


def _channels(arrays: dict[str, NDArray], count: int, vacant: Recording | None) -> tuple[int, ...]:
    if "channels" not in arrays:
        if vacant is not None and len(vacant.channels) != count:
            raise InputError(f"its rows make {count} channels; the site has {len(vacant.channels)}")
        return tuple(range(count)) if vacant is None else vacant.channels
    named = arrays["channels"].ravel()
    if len(named) != count or len(set(named)) != count or not _whole(named, 0, 65_535):
        raise InputError(f"channels must be {count} different whole numbers")
    return tuple(map(int, named))


def _cells(cells: NDArray | None) -> NDArray[np.float64]:
    if cells is None or not cells.size:
        raise InputError("it does not say where the cells are; draw the site's cells first")
    if cells.ndim != 2 or cells.shape[1] != 2 or not (np.abs(cells) <= MAX_METRES).all():
        raise InputError("cells must have a row of x and y, in metres, for each cell")
    if len(cells) > MAX_TRIALS:
        raise InputError(f"more than the limit of {MAX_TRIALS:,} cells")
    return cells.astype(np.float64)


def _labels(labels: NDArray | None, columns: int, cells: int) -> NDArray[np.intp]:
    """Each column's cell, from 0. In a file they count from 1, unless there is a 0."""
    if labels is None:
        if columns % cells:
            raise InputError(f"{columns} columns do not divide among {cells} cells; add labels")
        return np.repeat(np.arange(cells), columns // cells)
    first = 0 if (labels == 0).any() else 1
    if labels.size != columns or not _whole(labels, first, first + cells - 1):
        raise InputError(f"labels must give each of the {columns} columns a cell from 1 to {cells}")
    return labels.ravel().astype(np.intp) - first


def _whole(values: NDArray, lowest: int, highest: int) -> bool:
    return bool(((values >= lowest) & (values <= highest) & (values == np.rint(values))).all())


def write_dictionary(
    target: IO[bytes], survey: Survey, kind: str, eliminated: bool = True, simulated: bool = False
) -> None:
    """The standing trials as ``dictionary``, with all that is needed to read it back.

    What was not heard is 0 in a background-eliminated dictionary, and NaN in a raw one.
    """
    standing, empty = survey.of_kind("standing"), survey.of_kind("vacant")
    if not standing or not empty:
        raise InputError("a dictionary needs a vacant trial and at least one standing trial")
    if sum(trial.recording.rss.size for trial in standing + empty) > MAX_BYTES // 9:
        raise InputError("the trials are too long for one dictionary; export the site folder")
    numbers = {tuple(cell): number for number, cell in enumerate(survey.cells.tolist(), 1)}
    standing.sort(key=lambda trial: numbers[tuple(trial.position or ())])
    vacant = concatenate([trial.recording for trial in empty])
    background = _background(vacant)
    frames = to_dbm(concatenate([trial.recording for trial in standing]).rss)
    labels = [[numbers[tuple(trial.position or ())]] * len(trial.recording) for trial in standing]
    arrays: dict[str, Any] = {
        "dictionary": _columns(np.nan_to_num(frames - background) if eliminated else frames),
        "labels": np.concatenate(labels),
        "cells": survey.cells,
        "background": _columns(background[None]),
        "vacant": _columns(to_dbm(vacant.rss)),
        "positions": survey.positions,
        "channels": np.array(survey.channels),
    }
    if simulated:
        arrays["simulated"] = np.array([1])
    if kind == "npz":
        np.savez_compressed(target, allow_pickle=False, **arrays)
    else:
        from scipy.io import savemat  # The gateway agent runs without SciPy.

        savemat(target, arrays, do_compression=True)


def _columns(frames: NDArray[np.float32]) -> NDArray[np.float64]:
    return frames.swapaxes(2, 3).reshape(len(frames), -1).T.astype(np.float64)
