"""Many sites of 28 nodes at 5 frames/s, each with a watching socket, on an installation of its own.

    python benchmarks/load.py --sites 25 --seconds 300             # embedded: `dflweb serve`
    python benchmarks/load.py --sites 100 --seconds 300 --webs 2   # PostgreSQL and Redis

Everything is started here, on loopback, and removed afterwards. The frames are simulated.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil

from tests.support.cluster import Cluster
from tests.support.fleet import SCENE, Fleet
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack
from tests.support.waiting import wait_until

MAX_SITES, MAX_SECONDS, MAX_WEBS = 500, 3600, 8
REPORTS = 10
LINKS = len(SCENE.nodes) * (len(SCENE.nodes) - 1)


def up_to(most, least=1):
    def number(text):
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return number


def parse():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sites", type=up_to(MAX_SITES), default=25)
    parser.add_argument("--seconds", type=up_to(MAX_SECONDS), default=30)
    parser.add_argument(
        "--webs",
        type=up_to(MAX_WEBS),
        help="run this many web processes on PostgreSQL and Redis (default: embedded)",
    )
    parser.add_argument(
        "--pictures", type=up_to(MAX_SITES, 0), default=0, help="sockets that ask for heat maps"
    )
    return parser.parse_args()


def install(cleanup, webs):
    """The installation, not yet started, and the servers that it needs."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dflweb-load-")))
    if not webs:
        return cleanup.enter_context(Stack(folder)), {}
    postgres, redis = cleanup.enter_context(Postgres()), cleanup.enter_context(Redis())
    cluster = Cluster(folder, webs, DATABASE_URL=postgres.url, REDIS_URL=redis.url)
    return cleanup.enter_context(cluster), {"postgres": postgres.process, "redis": redis.process}


def process_ids(stack, servers):
    if servers:
        return {name: process.pid for name, process in (stack.processes | servers).items()}
    return {name: stack.child(name).pid for name in ("web", "jobs", "quick")}


def usage(pid, with_children=True):
    """CPU seconds, and megabytes with shared pages counted once (PSS)."""
    leader = psutil.Process(pid)
    seconds = megabytes = 0
    for process in [leader, *(leader.children(recursive=True) if with_children else [])]:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[: 4 if with_children else 2])
            megabytes += process.memory_full_info().pss / 1e6
    return seconds, megabytes


def sample(pids):
    used = {name: usage(pid) for name, pid in pids.items()}
    return used | {"generator": usage(None, with_children=False)}


def percentiles(delays):
    if not len(delays):
        return "no frame shown"
    p50, p95, p99, worst = np.percentile(delays, [50, 95, 99, 100]) * 1000
    return f"median {p50:.0f} ms, 95 % {p95:.0f} ms, 99 % {p99:.0f} ms, worst {worst:.0f} ms"


def run(fleet, pids, seconds):
    """Print the delays and the memory as the run goes. Returns the first and last usage."""
    first = last = sample(pids)
    began, reported = time.monotonic(), [0] * len(fleet.sites)
    for report in range(1, REPORTS + 1):
        time.sleep(max(0, began + seconds * report / REPORTS - time.monotonic()))
        last = sample(pids)
        fresh = [site.delays[count:] for site, count in zip(fleet.sites, reported, strict=True)]
        reported = [count + len(new) for count, new in zip(reported, fresh, strict=True)]
        memory = sum(megabytes for _, megabytes in last.values())
        elapsed = time.monotonic() - began
        print(
            f"{elapsed:5.0f} s {memory:6.0f} MB  {percentiles(np.concatenate(fresh))}", flush=True
        )
    fleet.stop_making_frames()
    with suppress(AssertionError):  # Frames that never arrive are reported as lost.
        wait_until(fleet.is_drained, 30)
    return first, last


def report(fleet, stored, first, last, seconds):
    sites, kept = fleet.sites, stored["frames"]
    surplus = [kept.get(site.slug, 0) - site.frames for site in sites]
    lost, doubled = -sum(min(n, 0) for n in surplus), sum(max(n, 0) for n in surplus)
    print(f"\nframes: {sum(site.frames for site in sites)} made, {lost} lost, {doubled} doubled")
    print("answers:", dict(sum((site.answers for site in sites), Counter())))
    print("states:", dict(Counter(site.state["status"] for site in sites)))
    print("gateway to socket:", percentiles(np.concatenate([site.delays for site in sites])))
    for size in stored["sizes"]:
        kind = "merged" if size["compacted"] else "not yet merged"
        each = size["size"] / size["frame_count"] / LINKS
        print(f"{kind}: {size['frame_count']} frames, {each:.2f} bytes a reading")
    print(f"database: {stored['database'] / 1e6:.0f} MB")
    print(f"\n{'process':10} {'CPU s':>7} {'of a core':>10} {'MB at start':>12} {'at end':>7}")
    for name, (before, small) in first.items():
        cpu, large = last[name][0] - before, last[name][1]
        print(f"{name:10} {cpu:7.1f} {cpu / seconds:10.0%} {small:12.0f} {large:7.0f}")
    return lost + doubled


def main():
    options = parse()
    with ExitStack() as cleanup:
        stack, servers = install(cleanup, options.webs)
        prelude = "from tests.support import fleet_sites; fleet_sites."
        sites = json.loads(stack.python(f"{prelude}create({options.sites})"))
        stack.start()
        pids = process_ids(stack, servers)
        print("process ids:", pids, flush=True)
        with Fleet(sites, stack.ports if servers else [stack.port], options.pictures) as fleet:
            first, last = run(fleet, pids, options.seconds)
        wrong = report(
            fleet, json.loads(stack.python(f"{prelude}stored()")), first, last, options.seconds
        )
        print("\nthe server's last lines:", *stack.log.read_text().splitlines()[-10:], sep="\n")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
