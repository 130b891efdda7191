"""Each part is killed in turn, and the disk filled, while gateways keep sending.

Starting a killed process again is Docker's part, or a service manager's; the test stands in.
"""

import signal
from contextlib import ExitStack

import httpx
import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

from tests.ops.disks import filled, small_disk, unable_to_write
from tests.ops.watched import PATIENCE, Watched
from tests.support.cluster import Cluster
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack
from tests.support.waiting import wait_until

METRICS_TOKEN = "a token for this test and no other"
SETTINGS = {"ALLOW_PRIVATE_DESTINATIONS": "127.0.0.1", "METRICS_TOKEN": METRICS_TOKEN}


def metric(stack, name):
    headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
    text = httpx.get(f"{stack.url}/metrics", headers=headers, timeout=60, verify=False).text
    families = text_string_to_metric_families(text)
    return [sample.value for family in families for sample in family.samples if sample.name == name]


def kill_a_web_process(watched):
    def both_hold_sockets():
        counts = metric(watched.stack, "dflweb_sockets")
        return sum(counts) == len(watched.fleet.sites) > max(counts)

    wait_until(both_hold_sockets, PATIENCE)
    watched.stack.kill("web-2")
    watched.wait_until_well("a web process, not yet replaced")
    watched.stack.start("web-2")


def kill_the_workers_in_mid_job(watched, postgres):
    jobs = watched.stack.processes["jobs"]
    jobs.send_signal(signal.SIGSTOP)
    job = watched.post(3, "dictionaries/")
    with psycopg.connect(postgres.url) as holder:  # The job cannot end while its site is locked.
        holder.execute("SELECT FROM sites_site WHERE slug = 'load-3' FOR NO KEY UPDATE")
        jobs.send_signal(signal.SIGCONT)
        watched.wait_for_job(job, "running")
        watched.stack.kill("jobs", "quick")
    watched.stack.start("jobs", "quick")
    watched.wait_until_well("the workers", job)


def kill_redis(watched, redis):
    redis.kill()
    job = watched.post(3, "dictionaries/")
    watched.post(2, "arm/")
    wait_until(lambda: watched.get(2, "incidents/?kind=intrusion")["results"], PATIENCE)
    watched.wait_for_frames()
    watched.wait_for_notification()
    assert metric(watched.stack, "dflweb_redis_up") == [0]
    redis.start()
    watched.wait_until_well("Redis", job)


def kill_postgresql(watched, postgres):
    before, url = watched.refusals(), watched.stack.url
    postgres.kill()
    with httpx.Client(cookies={"dflweb_session": "x" * 32}, timeout=60, verify=False) as browser:
        page = browser.get(url)
    assert page.status_code == 503 and "The database does not answer" in page.text
    assert metric(watched.stack, "dflweb_database_up") == [0]
    wait_until(lambda: watched.refusals() > before, PATIENCE)
    postgres.start()
    watched.wait_until_well("PostgreSQL")


def fill_the_disk(watched, fullness):
    before = watched.refusals()
    with fullness as top_up:
        wait_until(lambda: top_up() or watched.refusals() > before + 10, PATIENCE, "refusals")
    watched.wait_until_well("a full disk")


def test_scaled_out(tmp_path, sites=3, megabytes=160):
    """benchmarks/faults.py runs this with more sites."""
    with ExitStack() as cleanup:
        disk = cleanup.enter_context(small_disk(megabytes))
        postgres, redis = cleanup.enter_context(Postgres(disk)), cleanup.enter_context(Redis())
        cluster = Cluster(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url, **SETTINGS)
        watched = Watched(cleanup.enter_context(cluster), cleanup, sites)
        kill_a_web_process(watched)
        kill_the_workers_in_mid_job(watched, postgres)
        kill_redis(watched, redis)
        kill_postgresql(watched, postgres)
        if disk.is_mount():
            fill_the_disk(watched, filled(disk))
        watched.check_nothing_lost_or_doubled()


def test_embedded(tmp_path):
    with ExitStack() as cleanup:
        disk = cleanup.enter_context(small_disk(64))
        stack = cleanup.enter_context(Stack(tmp_path, DATA_DIR=disk / "data", **SETTINGS))
        watched = Watched(stack, cleanup)
        watched.wait_for_notification()
        children = psutil.Process(stack.process.pid).children
        for child in children():
            child.kill()
        watched.wait_until_well("all that `serve` supervises")
        fill_the_disk(watched, filled(disk) if disk.is_mount() else unable_to_write(children()))
        watched.check_nothing_lost_or_doubled()
