"""Installed outside the checkout. Only the dependencies are borrowed from this environment."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.support.needs import program
from tests.support.stack import Stack
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel_from_docker_s_context(folder):
    """Built from what .dockerignore lets through, so the image's build lacks nothing either."""
    (source := folder / "context").mkdir()
    for pattern in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        for path in ROOT.glob(pattern):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, source / path.name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository with what would be committed now."""
    git = [program("git"), "--git-dir", folder / "dflweb.git"]
    run(*git, "init", "--bare")
    run(*git, "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "--work-tree", ROOT, *author, "commit", "--message", "Test")
    return f"git+{(folder / 'dflweb.git').as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_docker_s_context, git_url])
def test_the_demo_runs_with_its_pages_and_static_files(source, tmp_path, monkeypatch):
    prefix = tmp_path / "venv"
    venv.create(prefix)
    packages = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    # A path in a .pth file does not bring that folder's own .pth files, and so not the checkout.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(prefix / "bin/python", "-m", "pip", *install, "--no-compile", source(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    where = run(prefix / "bin/python", "-c", "import sites; print(sites.__file__)")
    assert where.startswith(str(packages))
    assert run(prefix / "bin/dfl-gateway", "--help")

    with (
        Stack(tmp_path / "stack") as stack,
        httpx.Client(base_url=stack.url, timeout=60) as browser,
    ):
        stack.command = lambda *arguments: [prefix / "bin/dflweb", *map(str, arguments)]
        stack.start("--demo")
        live = browser.get(stack.welcome_link(), follow_redirects=True).raise_for_status()
        assert live.url.path == "/sites/demo/"
        pages = live.text + browser.get("/api/v1/docs/").raise_for_status().text
        files = set(re.findall(r'"(/static/[^"#]+)', pages))
        assert {Path(file).suffix for file in files} >= {".css", ".js"}
        for path in [*files, "/gateway/install.sh"]:
            assert browser.get(path).status_code == 200, path
        wait_until(lambda: browser.get("/api/v1/sites/demo/state/").json()["targets"], 120)
    assert not list(tmp_path.glob("celerybeat*"))
