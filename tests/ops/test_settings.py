"""Start-up: bad settings, Django's deployment checks, and the documentation of every setting."""

import runpy
import subprocess
from pathlib import Path

import pytest

from dflweb import environment
from dflweb.ops.checks import check_settings
from locator.engine.errors import InputError


@pytest.fixture
def load(monkeypatch):
    def settings_with(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"DFLWEB_{name}", value)
        return runpy.run_path(str(Path(environment.__file__).with_name("settings.py")))

    return settings_with


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "hunter2"),
        ("DATABASE_URL", "mysql://u:hunter2@127.0.0.1/db"),
        ("DATABASE_URL", "postgres://u:hunter2@127.0.0.1:port/db"),
        ("DATABASE_URL", "postgres://u:hunter2#x@127.0.0.1/db"),
        ("DATABASE_URL", "postgres://u:hunter2@127.0.0.1"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1/one"),
        ("PUBLIC_URL", "dfl.example.org"),
        ("PUBLIC_URL", "https://example.org/dfl"),
        ("PUBLIC_URL", "https://[::1"),
        ("EMAIL_URL", "pigeon://u:hunter2@127.0.0.1"),
        ("API_REQUESTS_PER_SECOND", "many"),
        ("API_REQUESTS_PER_SECOND", "0"),
        ("LOG_LEVEL", "loud"),
        ("LOG_FORMAT", "xml"),
        ("TRUSTED_PROXIES", "the proxy"),
        ("SECRET_KEY_FILE", "/no/such/file"),
        ("DATA_DIR", __file__),
    ],
)
def test_a_bad_setting_is_named_and_its_password_is_not(load, name, value):
    with pytest.raises(InputError, match=f"^DFLWEB_{name} ") as raised:
        load(**{name: value})
    assert "hunter2" not in str(raised.value) and "\n" not in str(raised.value)


def test_settings_as_people_type_them(load, tmp_path):
    (tmp_path / "token").write_text("from a file\n")
    settings = load(
        PUBLIC_URL=" https://DFL.example.org:443/ ",
        ALLOWED_HOSTS="a, b",
        LOG_LEVEL="INFO",
        REDIS_URL="",
        METRICS_TOKEN_FILE=str(tmp_path / "token"),
    )
    assert settings["PUBLIC_URL"] == "https://dfl.example.org"
    assert settings["ALLOWED_HOSTS"][-3:] == ["a", "b", "dfl.example.org"]
    assert settings["METRICS_TOKEN"] == "from a file"
    assert environment.trusted_proxies() == ["127.0.0.1/32", "::1/128"]


def test_no_proxy_is_believed_by_default():
    assert environment.trusted_proxies() == []


def test_a_misspelt_name_and_a_short_secret_are_pointed_out(monkeypatch, settings):
    monkeypatch.setenv("DFLWEB_SERVICE_HOST", "added by Kubernetes")
    assert check_settings() == []
    monkeypatch.setenv("DFLWEB_DATABSE_URL", "x")
    settings.METRICS_TOKEN = "short"
    misspelt, short = (problem.msg for problem in check_settings())
    assert "Is it DFLWEB_DATABASE_URL?" in misspelt and "DFLWEB_METRICS_TOKEN" in short


def test_serve_stops_at_a_bad_setting_with_one_line(stack):
    env = stack.env | {"DFLWEB_REDIS_URL": "nonsense"}
    command = stack.command("serve", "--port", stack.port)
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert [line.split()[:2] for line in done.stderr.splitlines()] == [
        ["dflweb:", "DFLWEB_REDIS_URL"]
    ]


def test_the_deployment_checks_are_clean(stack):
    stack.env["DFLWEB_PUBLIC_URL"] = "https://dfl.example.org"
    assert "no issues (0 silenced)" in stack.run("check", "--deploy", "--fail-level", "WARNING")
    data = stack.folder / "data"
    assert not any(path.stat().st_mode & 0o077 for path in [data, *data.iterdir()])


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    names = {name.removesuffix("_FILE") for name in environment.known_names}
    assert len(names) > 10 and [name for name in names if f"`{name}`" not in manual] == []
