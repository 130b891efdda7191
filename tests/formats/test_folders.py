"""Site folders, zipped site folders and the papers' dictionaries, in and out."""

import csv
import io
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from ingest.formats import arrays
from ingest.formats.archive import pack_site, unpack_site
from ingest.formats.encoders import encode
from ingest.formats.folder import read_folder, write_folder
from ingest.formats.matrices import read_dictionary, write_dictionary
from ingest.formats.recordings import read_recording
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD
from locator.engine.survey import Survey, Trial
from tests.support.recordings import assert_same, noisy

ODD_NODES = ("=1+1", 'door, "left"', "#3", "'@4", "007", "7", "é;|")
CELLS = np.array([[0.5, 1.0], [1.5, 1.0]])


def small_survey(nodes=("1", "2", "3", "4"), channels=(0,)):
    def recording(seed):
        return noisy(6, nodes, channels, seed, loss=0.05)

    trials = [Trial("empty", recording(0))]
    trials += [
        Trial(f"s{k}", recording(k), tuple(cell)) for k, cell in enumerate(CELLS.tolist(), 1)
    ]
    positions = np.random.default_rng(0).uniform(-5, 5, (len(nodes), 2))
    return Survey(nodes, positions, channels, tuple(trials))


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "site", small_survey())
    return tmp_path / "site"


def assert_same_survey(found, expected):
    assert (found.nodes, found.channels) == (expected.nodes, expected.channels)
    np.testing.assert_array_equal(found.positions, expected.positions)
    for trial, original in zip(found.trials, expected.trials, strict=True):
        assert (trial.name, trial.position) == (original.name, original.position)
        np.testing.assert_array_equal(trial.path, original.path)
        assert_same(trial.recording, original.recording)


@pytest.mark.parametrize("start", [1e-7, 74_818.469, 2e6 + 1 / 3, 1.7e9 + 1 / 3])
def test_an_export_reads_back_exactly_and_runs_no_formula(tmp_path, start):
    survey = small_survey(ODD_NODES, (26, 11, 15))
    walk = replace(survey.trials[0].recording, times=start + np.array([0, 0, 1 / 7, 9, 9.1, 500]))
    path = np.array([[start, 0.1, -1 / 3], [start + 9, 2, 2]])
    names = ["=cmd()", "../../up", "CON", "nodes", "Empty", "empty", "走る", "-"]
    walks = tuple(Trial(name, walk, path=path) for name in names)
    survey = replace(survey, trials=survey.trials + walks)
    write_folder(tmp_path, survey)
    found, warnings = read_folder(tmp_path)
    assert_same_survey(found, survey)
    assert warnings == []
    for table, column in ("nodes.csv", "id"), ("trials.csv", "title"), ("trials.csv", "file"):
        rows = csv.DictReader((tmp_path / table).read_text("utf-8").splitlines())
        assert not any(row[column].startswith(tuple("=+-@")) for row in rows)


def test_a_csv_recording_keeps_odd_node_ids_as_text():
    sent = noisy(nodes=ODD_NODES)
    written = encode("csv", sent)
    assert_same(read_recording(io.BytesIO(written), ODD_NODES).recording, sent)
    rows = csv.DictReader(written.decode().splitlines())
    assert not any(row[end].startswith(tuple("=+-@")) for row in rows for end in ("tx", "rx"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s1.txt,1,1,", "trials.csv: no vacant trial"),
        ("empty.txt\nmissing.txt", "line 3: there is no file 'missing.txt'"),
        ("../secret.txt", "line 2: '../secret.txt' is outside"),
        ("/etc/hostname", "line 2: '/etc/hostname' is outside"),
        ("link.txt", "line 2: 'link.txt' is outside"),
        ("empty.txt\ns1.txt,,,..\\secret.txt", "line 3: .* is outside"),
        ("empty.txt\ns1.txt,1,,", "line 3: y is empty"),
        ("empty.txt\ns1.txt,1,1,late.csv", "line 3: .*not both"),
        ("empty.txt\ns1.txt,,,late.csv", "line 3: the path runs from 900.0 to 910.0 s"),
    ],
)
def test_a_wrong_trial_list_is_refused(folder, rows, message):
    (folder.parent / "secret.txt").write_bytes((folder / "empty.txt").read_bytes())
    (folder / "link.txt").symlink_to(folder.parent / "secret.txt")
    (folder / "late.csv").write_text("time,x,y\n900,0,0\n910,1,1\n")
    (folder / "trials.csv").write_text(f"file,x,y,path\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_folder(folder)


def test_file_names_may_be_typed_as_on_windows(folder):
    (folder / "runs").mkdir()
    (folder / "empty.txt").rename(folder / "runs" / "empty.txt")
    (folder / "trials.csv").unlink()
    (folder / "Trials.CSV").write_text("File\nruns\\EMPTY.txt\n")
    assert_same(read_folder(folder)[0].trials[0].recording, small_survey().trials[0].recording)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed


def test_a_packed_site_unpacks(folder, tmp_path):
    pack_site(folder, packed := io.BytesIO())
    assert_same_survey(read_folder(unpack_site(packed, tmp_path / "out"))[0], small_survey())


def test_a_wrapping_folder_and_macos_litter_are_looked_past(folder, tmp_path):
    members = {f"Barn/{file.name}": file.read_bytes() for file in folder.iterdir()}
    members |= {"Barn/": "", "__MACOSX/Barn/._nodes.csv": "x", "__MACOSX/nodes.csv": "x"}
    unpacked = unpack_site(zipped(members | {".DS_Store": "x"}), tmp_path / "out")
    assert_same_survey(read_folder(unpacked)[0], small_survey())


def symlink():
    member = zipfile.ZipInfo("link")
    member.external_attr = 0o120777 << 16
    return member


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: io.BytesIO(b"id,x,y"), "not a zip"),
        (lambda: zipped({"notes.txt": ""}), "no nodes.csv"),
        (lambda: zipped({"a/nodes.csv": "", "b/nodes.csv": ""}), "2 site folders"),
        (lambda: zipped({"nodes.csv": "", "../escape": ""}), "leads outside"),
        (lambda: zipped({"nodes.csv": "", "..\\escape": ""}), "leads outside"),
        (lambda: zipped({"nodes.csv": "", "/escape": ""}), "leads outside"),
        (lambda: zipped({"nodes.csv": "", symlink(): "/etc"}), "leads outside"),
        (lambda: zipped({"nodes.csv": "", "a/" * 9 + "b": ""}), "too deep"),
        (lambda: zipped({"nodes.csv": "", "nodes.csv/a": ""}), "clashes"),
        (lambda: zipped({"nodes.csv": bytes(21_000_000)}), "unpacks to 21 MB"),
        (lambda: zipped({"nodes.csv": ""}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: zipped(dict.fromkeys(map(str, range(20_001)), ""), zipfile.ZIP_STORED), "limit"),
    ],
)
def test_a_hostile_or_wrong_zip_is_refused(tmp_path, make, message):
    with pytest.raises(InputError, match=f"^site.zip: .*{message}"):
        unpack_site(make(), tmp_path / "out", "site.zip")
    assert {path.name for path in tmp_path.iterdir()} <= {"out"}


def corrupted(data, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        changed = np.frombuffer(data, np.uint8).copy()
        changed[rng.integers(0, len(data), 3)] = rng.integers(0, 256, 3)
        yield io.BytesIO(
            changed.tobytes()[: len(data) - rng.integers(0, 30) * (rng.random() < 0.2)]
        )


def test_no_damage_to_a_zip_crashes_the_reader(tmp_path):
    packed, refused = zipped({"nodes.csv": "id,x,y", "a/b": "1" * 50}).getvalue(), 0
    for number, file in enumerate(corrupted(packed, 500)):
        try:
            unpack_site(file, tmp_path / str(number))
        except InputError:
            refused += 1
    assert refused > 100


def saved(kind, **variables):
    file = io.BytesIO()
    if kind == "mat":
        savemat(file, variables)
    else:
        np.savez(file, **variables)
    file.seek(0)
    return file


@pytest.mark.parametrize("kind", ["mat", "npz"])
@pytest.mark.parametrize("eliminated", [True, False])
def test_a_dictionary_reads_back_with_nothing_but_the_nodes(kind, eliminated):
    survey = small_survey(channels=(15, 20))
    write_dictionary(file := io.BytesIO(), survey, kind, eliminated)
    file.seek(0)
    for trial, original in zip(read_dictionary(file, survey.nodes)[0], survey.trials, strict=True):
        heard = original.recording.rss != NOT_HEARD
        assert (trial.position, trial.recording.channels) == (original.position, (15, 20))
        np.testing.assert_array_equal(trial.recording.rss[heard], original.recording.rss[heard])


def test_a_column_is_matlabs_flattening_of_the_receiver_by_transmitter_matrix():
    survey = small_survey()
    write_dictionary(file := io.BytesIO(), survey, "mat", eliminated=False)
    matrix = loadmat(io.BytesIO(file.getvalue()))["dictionary"]
    first = np.nan_to_num(matrix[:, 0], nan=NOT_HEARD).reshape(4, 4, order="F")
    assert matrix.shape == (16, 12)
    np.testing.assert_array_equal(first, survey.trials[1].recording.rss[0, 0])


@pytest.mark.parametrize("kind", ["mat", "npz"])
@pytest.mark.parametrize("matrix", [np.full((16, 6), -63.0), np.full((6, 16), -3, np.int8)])
def test_a_bare_matrix_takes_the_cells_and_background_of_the_site(kind, matrix):
    vacant = noisy(3, 4)
    vacant.rss[:] = -60
    trials, _ = read_dictionary(saved(kind, A=matrix, note="text"), vacant.nodes, CELLS, vacant)
    assert [(trial.position, len(trial.recording)) for trial in trials] == [
        ((0.5, 1), 3),
        ((1.5, 1), 3),
    ]
    assert set(trials[1].recording.rss.ravel()) == {-63, NOT_HEARD}


RAW = np.full((16, 6), -60.0)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"A": RAW[:15]}, "no matrix of 16 rows"),
        ({"A": RAW, "B": RAW}, "say which variable"),
        ({"A": RAW[:, :5]}, "5 columns do not divide among 2 cells"),
        ({"A": RAW, "labels": [1, 2, 3, 1, 2, 3]}, "a cell from 1 to 2"),
        ({"A": RAW / 20}, "needs a vacant trial"),
        ({"A": RAW / 600, "background": RAW[:, 0]}, "normalised"),
        ({"A": RAW * 9}, "-540 is not a reading"),
        ({"A": RAW * np.nan}, "no readings"),
        ({"A": RAW, "cells": [[np.nan, 1]]}, "cells must"),
        ({"A": np.array([{}], object)}, "no numbers"),
    ],
)
def test_a_wrong_dictionary_is_refused(variables, message):
    with pytest.raises(InputError, match=message):
        read_dictionary(saved("npz", **variables), "1234", CELLS)


@pytest.mark.parametrize("kind", ["mat", "npz"])
def test_a_dictionary_that_inflates_past_the_limit_is_refused(kind, monkeypatch):
    write_dictionary(file := io.BytesIO(), small_survey(), kind)
    monkeypatch.setattr(arrays, "MAX_BYTES", 2000)
    with pytest.raises(InputError, match="limit"):
        read_dictionary(io.BytesIO(file.getvalue()), "1234")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["mat", "npz"])
def test_no_damage_to_a_dictionary_crashes_the_reader(kind):
    data = saved(kind, D=RAW[:, :2].astype(np.int8), cells=CELLS, labels=[1, 2]).getvalue()
    read = 0
    for file in corrupted(data, 800):
        with suppress(InputError):
            read += bool(read_dictionary(file, "1234"))
    assert 0 < read < 800


def test_a_misnamed_column_does_not_make_every_trial_vacant(folder):
    (folder / "trials.csv").write_text("file,x (ft),y (ft)\nempty.txt\ns1.txt,3,3\n")
    with pytest.raises(InputError, match=r"line 1: name the column 'x \(ft\)' just x"):
        read_folder(folder)
