"""docker/ without a Docker engine: the commands and the Caddyfile as plain processes."""

import json
import os
import re
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from tests.ops.watched import FLEET
from tests.support.cluster import Cluster
from tests.support.needs import program
from tests.support.servers import Postgres, Redis, Server
from tests.support.waiting import free_port, wait_until

DOCKER = Path(__file__).parents[2] / "docker"
REQUIRED = {
    "DFLWEB_PUBLIC_URL": "https://localhost",
    "PROXY_TLS": "internal",
    "POSTGRES_PASSWORD": "first",
    "REDIS_PASSWORD": "second",
}


def compose_config(variables):
    """With .env.example as it is shipped, and these variables on top."""
    tool = program("docker-compose", "docker")
    command = [tool] if tool.endswith("compose") else [tool, "compose"]
    command += ["--env-file", ".env.example", "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=DOCKER, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(REQUIRED)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", REQUIRED)
def test_there_is_no_built_in_secret(name):
    done = compose_config({key: value for key, value in REQUIRED.items() if key != name})
    assert done.returncode and name in done.stderr


def test_only_the_proxy_is_exposed_and_everything_is_checked(services):
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    unchecked = [name for name, service in services.items() if "healthcheck" not in service]
    upstreams = services["proxy"]["environment"]["PROXY_UPSTREAMS"].split()
    assert [f"{name}:8000" for name in unchecked] == upstreams  # These have the image's check.
    image = (DOCKER / "Dockerfile").read_text()
    assert "HEALTHCHECK" in image and re.search(r"^USER [1-9]", image, re.MULTILINE)


class Caddy(Server):
    """On loopback, with its own certificate authority, which it installs nowhere."""

    def __init__(self):
        super().__init__()
        self.url, self.health_port = f"https://localhost:{self.port}", free_port()
        self.root = self.folder / "caddy/pki/authorities/local/root.crt"
        self.upstreams = []

    def command(self):
        options = ["default_bind 127.0.0.1", "auto_https disable_redirects", "local_certs"]
        self.options["env"] = {
            **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder)),
            "DFLWEB_PUBLIC_URL": self.url,
            "PROXY_TLS": "internal",
            "PROXY_UPSTREAMS": " ".join(f"127.0.0.1:{port}" for port in self.upstreams),
            "PROXY_HEALTH_PORT": str(self.health_port),
            "PROXY_OPTIONS": "\n".join(options),
        }
        return [program("caddy"), "run", "--config", DOCKER / "Caddyfile"]

    def is_ready(self):
        with suppress(OSError, httpx.TransportError):
            self.trust = ssl.create_default_context(cafile=self.root)
            return httpx.get(f"{self.url}/healthz", verify=self.trust).status_code == 200

    def client(self, address="127.0.0.1", **options):
        transport = httpx.HTTPTransport(verify=self.trust, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, timeout=60, **options)


def as_processes(services, cluster):
    """Give the cluster the file's commands and settings, with loopback for the containers' own."""
    cluster.env = services["jobs"]["environment"] | cluster.env
    ports = iter(cluster.ports)
    cluster.commands = {}
    for name, service in services.items():
        if "build" in service and name != "prepare":
            local = {"0.0.0.0": "127.0.0.1", "/tmp/alive": cluster.folder / f"{name}.alive"}
            local |= {"8000": next(ports)} if "web" in service["command"] else {}
            cluster.commands[name] = [local.get(word, word) for word in service["command"]]


@pytest.fixture(scope="module")
def deployed(services, tmp_path_factory):
    with ExitStack() as cleanup:
        postgres, redis = cleanup.enter_context(Postgres()), cleanup.enter_context(Redis())
        proxy = Caddy()
        cleanup.push(proxy)
        urls = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "PUBLIC_URL": proxy.url}
        cluster = Cluster(tmp_path_factory.mktemp("compose"), LOG_LEVEL="info", **urls)
        as_processes(services, cleanup.enter_context(cluster))
        cluster.link = cluster.run(*services["prepare"]["command"]).split()[-1]
        cluster.site, *_, cluster.token = json.loads(cluster.python(FLEET + "create(1)"))[0]
        proxy.upstreams = cluster.start().ports
        cluster.proxy = proxy.start()
        yield cluster


def requests_logged(cluster, message):
    lines = map(json.loads, cluster.log.read_text().splitlines())
    return [line for line in lines if line["message"] == message]


def test_signing_in_and_a_socket_over_tls(deployed):
    proxy = deployed.proxy
    with proxy.client() as browser:
        page = browser.get(deployed.link, follow_redirects=True)
        assert page.status_code == 200 and "max-age" in page.headers["Strict-Transport-Security"]
        assert all(cookie.secure for cookie in browser.cookies.jar)
        cookie = {"Cookie": f"dflweb_session={browser.cookies['dflweb_session']}"}
    url = f"wss://localhost:{proxy.port}/ws/sites/{deployed.site}/"
    options = {"ssl": proxy.trust, "origin": proxy.url, "proxy": None, "open_timeout": 60}
    with connect(url, additional_headers=cookie, **options) as socket:
        assert json.loads(socket.recv(60))["site"] == deployed.site
    assert requests_logged(deployed, "GET /welcome/[hidden]")
    assert deployed.link.split("/")[-2] not in deployed.log.read_text()


def test_a_job_runs_and_the_health_checks_pass(deployed, services):
    with deployed.proxy.client(headers={"Authorization": f"Bearer {deployed.token}"}) as api:
        site = f"/api/v1/sites/{deployed.site}"
        job = api.post(f"{site}/dictionaries/", json={}).raise_for_status().json()
        wait_until(lambda: api.get(f"{site}/jobs/{job['id']}/").json()["state"] == "done", 120)
    for name in ("jobs", "quick", "beat"):
        check = services[name]["healthcheck"]["test"][1].replace("$$", "$")
        check = check.replace("/tmp/alive", str(deployed.folder / f"{name}.alive"))
        wait_until(lambda check=check: subprocess.run(["sh", "-c", check]).returncode == 0, 120)
    assert httpx.get(f"http://127.0.0.1:{deployed.proxy.health_port}/").text == "ok"


def test_sign_in_is_throttled_by_the_client_s_real_address(deployed):
    def attempt(address, claimed):
        headers = {"Origin": deployed.proxy.url, "X-Forwarded-For": claimed}
        with deployed.proxy.client(address, headers=headers) as browser:
            browser.get("/sign-in/")
            form = {"username": "x", "password": "y"}
            form["csrfmiddlewaretoken"] = browser.cookies["dflweb_csrf"]
            return browser.post("/sign-in/", data=form).status_code

    assert [attempt("127.0.0.2", f"127.0.1.{n}") for n in range(10)] == [200] * 9 + [429]
    assert attempt("127.0.0.3", "127.0.0.2") == 200


def test_a_token_stays_with_one_web_process_until_that_dies(deployed):
    with deployed.proxy.client(headers={"Authorization": f"Bearer {deployed.token}"}) as api:
        assert all(api.get("/api/v1/sites/").status_code == 200 for _ in range(12))
        (pid,) = {line["process"] for line in requests_logged(deployed, "GET /api/v1/sites/")}
        deployed.kill(next(name for name, p in deployed.processes.items() if p.pid == pid))
        assert api.get("/api/v1/sites/").status_code == 200
        deployed.kill()
        assert api.get("/welcome/kept-secret/").status_code in (502, 503)
    wait_until(lambda: "http.log.error" in deployed.proxy.log.read_text())
    assert "kept-secret" not in deployed.proxy.log.read_text()
