import subprocess
import sys
from types import SimpleNamespace

import pytest

from ingest.agent import ports, probe, service
from ingest.agent.cli import main
from ingest.formats.encoders import encode
from tests.agent.stand_in import TOKEN, numbered
from tests.support.needs import program
from tests.support.radios import Terminal


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("DFL_GATEWAY_TOKEN", TOKEN)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--format rows", "name a SOURCE"),
        ("port", "--format"),
        ("walk.csv", "walk.csv: no such file"),
        (". --format rows", "not a port"),
        ("port --format morse", "invalid choice"),
        ("a b --format rows", "only espcsi reads several ports"),
        ("port --format espcsi", "NODE=PORT"),
        ("9=port --format espcsi", "9"),
        ("port --format multispin --channels 15;x", "list of numbers"),
        ("port --format tinyos --option colour=1", "no option colour"),
        ("port --format tinyos --option am_type=red", "am_type"),
        ("port --format rows --speed -1", "from 0 up"),
        ("port --format rows --server dfl.example.org", "plain address"),
        ("morse://port --format rows", "not known"),
        (f"port --format rows --token={TOKEN}", "--token"),
        (f"port --format rows --token {TOKEN}", "--token"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(run, stand_in, arguments, cause):
    status, _, error = run("--server", stand_in.url, *arguments.split())
    assert status == 1 and error.count("\n") == 1
    assert cause in error and TOKEN not in error


@pytest.mark.parametrize("token", ["", "two words"])
def test_a_missing_or_mangled_token_is_named(run, stand_in, monkeypatch, token):
    monkeypatch.setenv("DFL_GATEWAY_TOKEN", token)
    status, _, error = run("port", "--format", "rows", "--server", stand_in.url)
    assert status == 1 and "token" in error and "two words" not in error


def test_probing_says_what_each_port_speaks(run, tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "LISTEN_SECONDS", 0.1)
    said = {name: encode(name, numbered(0, 20)) for name in ("rows", "tinyos", "multispin")}
    said |= {"modem": b"\xff\xfeRING\r\n", "quiet": b""}
    terminals = [Terminal(tmp_path / name) for name in said]
    for terminal, data in zip(terminals, said.values(), strict=True):
        terminal.write(data)
    status, output, _ = run("--probe", *said, "absent")
    lines = output.splitlines()
    assert status == 0
    assert [line.partition("--format ")[2] for line in lines[:2]] == ["rows", "tinyos"]
    assert "--format multispin" in lines[2] and "RING" in lines[3] and "silent" in lines[4]
    assert "No such file" in lines[5]
    for terminal in terminals:
        terminal.unplug()


def test_auto_is_the_only_usb_port(run, monkeypatch):
    def plug(*names):
        found = [ports.ListPortInfo(name, skip_link_detection=True) for name in names]
        for port in found[1:]:
            port.vid, port.pid = 0x0451, 0x16A8
        monkeypatch.setattr(ports, "list_ports", SimpleNamespace(comports=lambda: found))

    plug("builtin", "dongle")
    assert ports.only_usb_port() == "dongle"
    assert run("--list-ports")[1] == "dongle  0451:16a8  CC2531\n"
    plug("builtin", "dongle", "modem")
    with pytest.raises(OSError, match="name one of dongle, modem"):
        ports.only_usb_port()


def test_systemd_accepts_the_unit(run, tmp_path):
    odd = '/dev/serial/by-id/a "b" 100%$HOME\nUser=0'
    _, unit, _ = run("--print-service", odd, "--format", "rows", "--server", "https://dfl.test")
    assert r'"/dev/serial/by-id/a \"b\" 100%%$$HOME\nUser=0" --format rows --server' in unit
    assert "--print-service" not in unit and TOKEN not in unit
    path = tmp_path / "dfl-gateway.service"
    path.write_text(unit)
    command = [program("systemd-analyze"), "verify", path]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0 and "dfl-gateway" not in checked.stderr


def test_a_service_is_installed_only_with_a_good_token(run, stand_in, tmp_path, monkeypatch):
    systemctl = tmp_path / "systemctl"
    systemctl.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    systemctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(service, "UNITS", tmp_path)
    monkeypatch.setattr(service, "TOKENS", tmp_path / "tokens")
    given, unit = tmp_path / "given", tmp_path / "dfl-gateway.service"
    command = ["auto", "--format", "rows", "--server", stand_in.url, "--token-file", given]

    given.write_text("mistyped")
    assert run(*command, "--install-service")[0] == service.EXIT_REVOKED and not unit.exists()
    given.write_text(f"{TOKEN}\n")
    assert run(*command, "--install-service")[0] == 0
    kept = tmp_path / "tokens/dfl-gateway.token"
    assert kept.read_text() == TOKEN and kept.stat().st_mode & 0o777 == 0o600
    assert f"{sys.executable} -m ingest.agent auto --format rows" in unit.read_text()
    assert str(given) not in unit.read_text()
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls == ["daemon-reload", "enable dfl-gateway", "restart dfl-gateway"]
