import shlex
import subprocess
import sys

import numpy as np
import pytest

from dflweb.commands.simulate import main
from ingest.formats.folder import read_folder
from ingest.formats.mark import SIMULATED_MARK, MarkFilter
from ingest.formats.recordings import read_recording
from ingest.formats.streams import FORMATS
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, concatenate, to_dbm
from tests.agent.stand_in import NODES, TOKEN, StandIn
from tests.support.radios import ROOT, Agent
from tests.support.waiting import wait_until


@pytest.mark.parametrize("format", FORMATS)
def test_the_printed_command_delivers_the_sites_frames_labelled_simulated(tmp_path, format):
    server = StandIn()
    options = ["--format", format, "--people", "0", "--rate", "20", "--site-folder", tmp_path / "s"]
    if format in ("links", "xandem", "csv", "multispin"):
        options += ["--channels", "15,20,26"]
    command = [sys.executable, "manage.py", "simulate", "corridor", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as radios:
        try:
            _, *arguments = shlex.split(radios.stdout.readline())
            with Agent(*arguments, "--spool", tmp_path, server=server.url, token=TOKEN) as agent:
                wait_until(lambda: len(server.kept()) > 15)
                assert agent.stop() == 0
        finally:
            radios.kill()
            server.close()

    assert all(batch.simulated for batch in server.batches)
    vacant = read_folder(tmp_path / "s")[0].trials[0].recording
    live = concatenate([batch.recording for batch in server.batches])
    links = ~np.eye(len(NODES), dtype=bool)
    levels = [
        np.nanmedian(to_dbm(frames.aligned(NODES, vacant.channels).rss[:, :, links]), axis=0)
        for frames in (live, vacant)
    ]
    np.testing.assert_allclose(*levels, atol=2)


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "espcsi"])
def test_a_recording_reads_back_labelled_and_has_its_truth(tmp_path, format):
    path = tmp_path / "visit.dat"
    main(["corridor", "--format", format, "--record", str(path), "--seconds", "8", "--people", "2"])
    reading = read_recording(path, NODES)
    assert (reading.format, reading.simulated, reading.damaged) == (format, True, 0)
    assert len(reading.recording) == 40
    truth = np.loadtxt(tmp_path / "visit.dat.truth.csv", delimiter=",", skiprows=1)
    assert truth.shape == (80, 3)


def test_ones_own_layout_with_a_dead_node(tmp_path):
    (tmp_path / "nodes.csv").write_text("ID;X;Y\ndoor;0;0\nsofa;4,5;0\nlamp;2;3\n")
    main([str(tmp_path), "--record", str(tmp_path / "r.csv"), "--seconds", "4", "--fail", "lamp"])
    rss = read_recording(tmp_path / "r.csv", ["door", "sofa", "lamp"]).recording.rss
    assert (rss[:, 0, 0, 1] < 0).any() and (rss[:, 0, :, 2] == NOT_HEARD).all()


def test_real_data_is_never_overwritten(tmp_path):
    real = tmp_path / "real.csv"
    real.write_text("precious")
    for arguments in (["--record", str(real)], ["--site-folder", str(tmp_path)]):
        with pytest.raises(InputError, match="not simulated"):
            main(["corridor", *arguments])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("size", range(1, 30))
def test_marks_are_found_across_chunks(size):
    data, marks = b"# note\n" + SIMULATED_MARK + b"a#b\n" + SIMULATED_MARK + b"#c\n", MarkFilter()
    kept = b"".join(marks.feed(data[at : at + size]) for at in range(0, len(data), size))
    assert kept == b"# note\na#b\n#c\n" and marks.seen
