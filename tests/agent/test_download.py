"""The agent alone: the wheel that the server hands out, and the project in gateway/."""

import io
import re
import subprocess
import sys
import tomllib
import zipfile

from ingest import agent_download
from ingest.formats.encoders import encode
from tests.agent.stand_in import TOKEN, numbered
from tests.support.radios import ROOT

# Runs the agent from the wheel alone, with the server's libraries out of reach.
ALONE = """
import sys
sys.path.insert(0, sys.argv.pop(1))
sys.modules.update(dict.fromkeys(
    "dflweb sites django celery scipy jax sklearn orjson rich matplotlib threadpoolctl".split()
))
from ingest.agent import cli
assert cli.__file__.startswith(sys.path[0])
cli.main()
"""


def test_anybody_can_fetch_the_script_and_the_wheel_that_it_names(client, stand_in, tmp_path):
    script = client.get("/gateway/install.sh").content.decode()
    (address,) = re.findall(r"/gateway/\S+\.whl", script)
    zipfile.ZipFile(io.BytesIO(client.get(address).content)).extractall(tmp_path / "alone")
    (tmp_path / "walk.csv").write_bytes(encode("rows", numbered(0, 10)))

    command = [sys.executable, "-c", ALONE, tmp_path / "alone", "walk.csv", "--speed", "0"]
    command += ["--server", stand_in.url, "--spool", "spool"]
    subprocess.run(command, cwd=tmp_path, env={"DFL_GATEWAY_TOKEN": TOKEN}, check=True, timeout=90)
    assert stand_in.numbers() == list(range(10))


def test_the_script_says_what_is_missing(client):
    script = client.get("/gateway/install.sh").content
    for arguments, cause in ([], b"--server"), (["--server=https://dfl.test"], b"_TOKEN"):
        command = ["/bin/sh", "-s", "--", *arguments]
        result = subprocess.run(command, input=script, capture_output=True, env={})
        assert result.returncode == 1 and cause in result.stderr


def test_the_two_light_distributions_agree_with_each_other_and_with_the_server():
    light = tomllib.loads((ROOT / "gateway/pyproject.toml").read_text())
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert tuple(light["project"]["dependencies"]) == agent_download.REQUIREMENTS
    assert set(agent_download.REQUIREMENTS) <= set(whole["dependencies"])
    assert light["project"]["scripts"].items() <= whole["scripts"].items()
    included = light["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].values()
    assert list(included) == [name.removesuffix("/**/*.py") for name in agent_download.SOURCES]
