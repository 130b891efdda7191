"""How fast recordings import, and how far each decoder outruns its serial line.

    python benchmarks/formats.py [--megabytes 100] [--nodes 28] [--formats rows,csv]

Each file is read in a process of its own, so that the peak memory is that of the import. The peer
for text is ``numpy.loadtxt``, which only parses: it checks nothing and assembles no frames.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from ingest.formats.encoders import encode
from ingest.formats.espcsi import default_mac
from ingest.formats.recordings import read_recording
from ingest.formats.streams import BAUD_RATES, FORMATS, open_stream
from locator.engine.frames import NOT_HEARD, Recording

CHUNKS = (32, 4096)
BLOCK_FRAMES = 100
BITS_PER_BYTE = 10  # With the start and stop bits.


def block(format, nodes, start):
    """The bytes of a run of noisy frames with 2 % of the readings lost."""
    rng = np.random.default_rng(start)
    channels = (11, 15, 20, 26) if format in ("links", "xandem", "multispin") else (0,)
    shape = len(channels), len(nodes), len(nodes)
    rss = np.random.default_rng(0).integers(-85, -40, shape)
    rss = rss + rng.integers(-2, 3, (BLOCK_FRAMES, *shape))
    rss[(rng.random(rss.shape) < 0.02) | np.eye(len(nodes), dtype=bool)] = NOT_HEARD
    times = np.round(0.2 * np.arange(start, start + BLOCK_FRAMES), 1)
    times += 1.7e9 if format == "xandem" else 0
    options = {"header": not start} if format in ("links", "csv") else {}
    options |= {"receiver": nodes[0]} if format == "espcsi" else {}
    return encode(format, Recording(times, rss.astype(np.int8), nodes, channels), **options)


def write(path, format, nodes, size):
    """Text must keep its clock running; a binary block can simply be repeated."""
    with path.open("wb") as file:
        data, start = b"", 0
        while file.tell() < size:
            if not data or format not in ("tinyos", "multispin"):
                data = block(format, nodes, start)
            file.write(data)
            start += BLOCK_FRAMES


def stream_options(format, nodes):
    if format != "espcsi":
        return {}
    return {"receivers": nodes[:1], "macs": {default_mac(k): n for k, n in enumerate(nodes)}}


def time_import(path, format, nodes):
    start = time.process_time()
    reading = read_recording(path, nodes, **stream_options(format, nodes))
    seconds = time.process_time() - start
    assert reading.format == format and not reading.damaged
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def time_peer(path, format, nodes):
    options = {
        "rows": {"delimiter": ","},
        "links": {},
        "csv": {"delimiter": ",", "skiprows": 1},
        "xandem": {"delimiter": ",", "usecols": range(4, 13 + len(nodes))},
    }
    if format not in options:
        return None
    start = time.process_time()
    np.loadtxt(path, np.float32, **options[format])
    return time.process_time() - start


def times_line_rate(data, format, nodes, chunk):
    stream = open_stream(format, nodes, **stream_options(format, nodes))
    rate = BAUD_RATES[format] / BITS_PER_BYTE
    start = time.process_time()
    for at in range(0, len(data), chunk):
        stream.feed(data[at : at + chunk], at / rate)
    seconds = time.process_time() - start
    assert stream.stats.frames and not stream.stats.bad
    return len(data) / rate / seconds


def isolated(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(format, nodes, size, folder):
    path = folder / format
    write(path, format, nodes, size)
    seconds, memory = isolated(time_import, path, format, nodes)
    peer = isolated(time_peer, path, format, nodes)
    with path.open("rb") as file:
        sample = file.read(2_000_000)
    path.unlink()
    rates = [f"{times_line_rate(sample, format, nodes, chunk):,.0f}x" for chunk in CHUNKS]
    ratio = f"{seconds / peer:.1f}" if peer else ""
    return [format, f"{seconds:.1f} s", f"{memory:.0f} MB", ratio, *rates]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--nodes", type=int, default=28)
    parser.add_argument("--formats", default=",".join(FORMATS))
    arguments = parser.parse_args()
    nodes = tuple(str(node + 1) for node in range(arguments.nodes))
    columns = ["Format", "Import", "Peak memory", "Time / loadtxt's"]
    columns += [f"Line rates, {chunk}-byte chunks" for chunk in CHUNKS]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for format in arguments.formats.split(","):
            row = measure(format, nodes, arguments.megabytes * 1e6, Path(folder))
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
