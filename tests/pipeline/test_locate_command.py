import json
import re
import subprocess
import sys

import pytest

from dflweb.commands.locate import main
from ingest.formats.encoders import encode
from ingest.formats.folder import write_folder, write_path
from locator.engine.errors import InputError
from locator.engine.simulator import Simulator, along, preset, route, survey
from tests.support.walks import without

SCENE = preset("outdoor")
PATH = route([(1, 1), (5, 2), (3, 5)], start=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locate") / "site"
    write_folder(folder, survey(SCENE, cells=(), vacant_frames=30))
    walk = Simulator(SCENE, 1).record(60, along(PATH))
    (folder / "walk.csv").write_bytes(encode("rows", walk))
    (folder / "half.csv").write_bytes(encode("rows", walk[:30]))
    (folder / "deaf.csv").write_bytes(encode("csv", without(walk, slice(2, None))))
    write_path(folder / "truth.csv", PATH)
    return folder


def locate(capsys, folder, file, *more):
    main([str(folder), str(folder / file), *map(str, more)])
    out, err = capsys.readouterr()
    return [json.loads(line) for line in out.splitlines()], err


@pytest.mark.parametrize("method", ["auto", "RTI"])
def test_a_walk_is_scored_and_drawn(capsys, folder, tmp_path, method):
    more = ["--method", method, "--truth", folder / "truth.csv", "--plot", tmp_path / "walk.svg"]
    lines, err = locate(capsys, folder, "walk.csv", *more)
    assert len(lines) == 60
    assert lines[0]["targets"] == []
    assert set(lines[-1]["targets"][0]) == {"id", "x", "y", "sigma", "confidence"}
    assert float(re.search(r"RMSE (\S+) m", err)[1]) < 0.4
    assert "True path" in (tmp_path / "walk.svg").read_text()


def test_a_line_depends_only_on_the_frames_up_to_it(capsys, folder):
    assert locate(capsys, folder, "half.csv")[0] == locate(capsys, folder, "walk.csv")[0][:30]


def test_a_deaf_site_is_told_from_an_empty_one(capsys, folder):
    lines, err = locate(capsys, folder, "deaf.csv")
    assert lines[-1]["targets"] == []
    assert lines[-1]["health"]["deaf"]
    assert "does not mean an empty area" in err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--method", "iscpo"], "standing at known places"),
        (["--method", "magic"], "unknown method"),
        (["--format", "magic"], "magic"),
        (["--plot", "walk.doc"], "must end in"),
        (["--plot", "no/such/folder/walk.png"], "cannot write"),
    ],
)
def test_bad_input_prints_no_results(capsys, folder, more, message):
    with pytest.raises(InputError, match=message):
        locate(capsys, folder, "walk.csv", *more)
    assert capsys.readouterr().out == ""


def test_the_command_loads_nothing_slow(folder):
    code = (
        "import sys; from dflweb.cli import main; main();"
        "assert not {'django', 'matplotlib', 'sklearn', 'jax'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, "locate", folder, folder / "half.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == 30
