"""Signs that a recording, though many of its lines parse, is not what it was read as."""

import numpy as np

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, Recording

from .fields import node_key, shown
from .reciprocity import LEAST_PAIRS, asymmetry, is_misread
from .scans import ScanAssembler
from .streams import FrameStream
from .tables import located

_RECURRING = 3
_SHORTEST_FRAME = 0.0009  # Seconds: less than one packet takes.
_SAMPLE_FRAMES = 20
_UNITS = {"csv": "seconds or ISO 8601", "links": "milliseconds or Unix seconds"}


def check_records(stream: FrameStream, name: str) -> None:
    """Refuse a source that is mostly wrong: what is left of it cannot be trusted either."""
    stats = stream.stats
    if stats.bad > stats.good or (stats.bad and not stats.frames):
        share = f"{stats.bad:,} of {stats.bad + stats.good:,} records are unreadable"
        raise InputError(f"{name}, {stats.problems[0]}; {share}")
    if not stats.frames:
        detail = f", {stats.first_foreign}; there are" if stats.first_foreign else ":"
        raise InputError(f"{name}{detail} no readings of this site's nodes")


def check_recording(recording: Recording, format: str, stream: FrameStream, name: str) -> None:
    check_records(stream, name)
    _check_ids(recording, format, stream, name)
    with located(name):
        _check_order_of_time(format, stream)
        _check_pace(recording, format)
        if format in ("rows", "tinyos"):
            _check_order_of_nodes(recording)
        if 0 <= recording.rss.min() < NOT_HEARD:
            raise InputError("no reading is negative, so they are not in dBm")


def _check_ids(recording: Recording, format: str, stream: FrameStream, name: str) -> None:
    """A stranger that reports in every round means that the ids are off."""
    stats = stream.stats
    if max(stats.strangers.values(), default=0) < max(_RECURRING, stats.frames / 2):
        return
    # Readings that name both ends stay right if a node was merely left out of the site.
    unheard = recording.rss.min(axis=(0, 1)) == NOT_HEARD
    if format != "csv" or (unheard & unheard.T).all(axis=0).any():
        raise InputError(f"{name}, {stats.first_foreign}, round after round; check the nodes' ids")


def _check_order_of_time(format: str, stream: FrameStream) -> None:
    clock, assembler = stream.clock, stream.decoder.assembler
    if format == "csv" and clock.set_back:
        raise InputError(f"{clock.set_back}; sort the lines by time")
    stale = assembler.stale if isinstance(assembler, ScanAssembler) else 0
    if clock.trend <= -_RECURRING or stale >= max(_RECURRING, stream.stats.frames / 2):
        raise InputError("its times go back again and again; sort the lines by time, oldest first")


def _check_pace(recording: Recording, format: str) -> None:
    """A spreadsheet turns dates into days, and seconds would pass for milliseconds."""
    first, last, steps = recording.times[0], recording.times[-1], len(recording) - 1
    if format in _UNITS and steps > 1 and 0 < last - first < _SHORTEST_FRAME * steps:
        raise InputError(
            f"{steps + 1:,} frames in {last - first:.2g} s are too fast for any radio; "
            f"save the times in {_UNITS[format]}"
        )


def _check_order_of_nodes(recording: Recording) -> None:
    """A report names its receiver, but gives the transmitters by place.

    So a node list that has been sorted anew, say as text (1, 10, 11, 2), moves the rows of each
    frame and not its columns, and links no longer read alike in their two directions.
    """
    keys = [node_key(node) for node in recording.nodes]
    by_id = np.array(sorted(range(len(keys)), key=lambda place: (len(keys[place]), keys[place])))
    moved = by_id != np.arange(len(keys))
    affected = moved | moved[:, None]
    if affected.sum() < 2 * LEAST_PAIRS:
        return
    sample = recording.rss[:: len(recording) // _SAMPLE_FRAMES + 1]
    # If the rounds were split as well, only several frames together hold both directions.
    strongest = np.where(sample == NOT_HEARD, np.int8(-128), sample).max(axis=0)
    listed = np.where(strongest == -128, np.int8(NOT_HEARD), strongest)
    gaps = [asymmetry(np.where(affected, rss, NOT_HEARD)) for rss in (listed, listed[:, by_id])]
    if is_misread(*gaps):
        first = ", ".join(shown(recording.nodes[place]) for place in by_id[:3])
        raise InputError(
            f"its columns are in the order of the ids ({first}, ...); list the site's nodes so too"
        )
