"""``dflweb serve`` as a person at a terminal meets it."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import httpx
import psutil

from dflweb.ops import broker
from tests.support.servers import is_gone
from tests.support.stack import Stack
from tests.support.waiting import free_port, wait_until


def refusal(stack, port):
    command = stack.command("serve", "--port", port)
    done = subprocess.run(command, env=stack.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def press_control_c(stack):
    family = psutil.Process(stack.process.pid).children(recursive=True)
    os.killpg(stack.process.pid, signal.SIGINT)
    assert stack.process.wait(60) == 0
    assert family and all(map(is_gone, family))


def check_the_broker(path, settings):
    with closing(sqlite3.connect(path, timeout=30)) as file:
        assert file.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        consumed = "SELECT min(id) FROM kombu_message WHERE NOT visible"
        first = wait_until(lambda: file.execute(consumed).fetchone()[0])
        settings.BROKER_FILE = path
        broker.prune()
        assert file.execute(consumed).fetchone()[0] != first


def test_one_run_of_the_demo(stack, tmp_path, settings):
    stack.start("--demo")
    assert "already running in" in refusal(stack, free_port())
    assert "the port is in use" in refusal(Stack(tmp_path / "other"), stack.port)

    with httpx.Client(base_url=stack.url, follow_redirects=True, timeout=60) as browser:
        assert browser.get(stack.welcome_link()).status_code == 200
        browser.headers["X-CSRFToken"] = browser.cookies["dflweb_csrf"]
        plan = {"methods": ["iscpo", "bp"], "snr": [0, -5, -10], "repeats": 50}
        job = browser.post("/api/v1/sites/demo/benchmarks/", json=plan).raise_for_status().json()
        path = f"/api/v1/sites/demo/jobs/{job['id']}/"
        wait_until(lambda: browser.get(path).json()["state"] == "waiting", 120, "the job's parts")

    data = stack.folder / "data"
    check_the_broker(data / "broker.sqlite3", settings)
    assert not any(path.stat().st_mode & 0o077 for path in data.glob("*.sqlite3*"))
    press_control_c(stack)
    assert stack.log.read_text().splitlines()[-1].endswith(stack.welcome_link())


def test_control_c_during_start_up_is_quiet(stack):
    with stack.log.open("w") as log:
        command = stack.command("serve", "--port", stack.port)
        stack.process = subprocess.Popen(
            command, env=stack.env, stdout=log, stderr=log, start_new_session=True
        )
    wait_until((stack.folder / "data" / "secret_key").exists)
    press_control_c(stack)
    assert "Traceback" not in stack.log.read_text()
