import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from ingest.formats.folder import read_folder
from locator.engine import InputError, storage
from locator.engine.frames import to_dbm
from locator.engine.lab import Dataset
from locator.engine.methods import METHODS, create_method, fingerprints
from tests.support.rooms import yard

LEARNERS = [name for name, info in METHODS.items() if info.needs_cells]
PLAIN = [name for name in LEARNERS if name not in ("cnn", "autoencoder")]
SPARSE = ["iscpo", "ista", "omp", "bp"]
TINY = {
    "cnn": {"filters": 8, "epochs": 30, "learning_rate": 1e-3},
    "autoencoder": {"layers": (24, 12), "epochs": 15, "learning_rate": 1e-2},
}


def untrained(name, data, **options):
    return create_method(name, data.nodes, data.cells, **TINY.get(name, {}) | options)


def trained(name, data, **options):
    return untrained(name, data, **options).fit(data.train, data.train_labels)


@pytest.fixture(scope="module")
def outdoor(datasets):
    return Dataset.from_survey(read_folder(datasets / "outdoor")[0])


@pytest.mark.parametrize("name", LEARNERS)
def test_it_copes_with_a_real_sites_faults_and_survives_storage(name):
    data = yard()
    kept = (data.train_labels > 0) | (np.arange(len(data.train)) < 3)
    train, test = data.train[kept][::-1], data.test.copy()
    for frames in (train, test):
        frames[..., 2, :] = frames[..., 2] = np.nan
        frames[..., 0, 1] = 3
    method = untrained(name, data).fit(train, data.train_labels[kept][::-1])
    assert method.score(test, data.test_labels) >= 0.9
    assert method.locate(test[-1], 1).tolist() == [[3, 2]]
    assert np.isfinite(method.decision_function(np.full_like(test[:1], np.nan))).all()
    assert method.locate(np.full_like(test[0], np.nan)).shape == (0, 2)

    restored = untrained(name, data)
    restored.load_arrays(storage.load(storage.dump(1, {}, method.to_arrays()), 1)[1])
    assert restored.decision_function(test) == pytest.approx(method.decision_function(test))


@pytest.mark.parametrize("name", LEARNERS)
def test_it_works_with_four_nodes_on_several_channels(name):
    data = yard(4, (11, 18, 26))
    assert trained(name, data).score(data.test, data.test_labels) >= 0.75


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("cells", [[4], [1, 4]])
def test_one_frame_at_one_or_two_cells_is_enough(name, cells):
    data = yard()
    frames = data.train[np.searchsorted(data.train_labels, cells)]
    method = untrained(name, data).fit(frames, cells)
    assert method.predict(frames).tolist() == cells
    assert method.decision_function(frames).shape == (len(cells), 6)


@pytest.mark.parametrize("name", PLAIN)
def test_frames_that_never_change_give_finite_scores(name):
    data = yard()
    method = untrained(name, data).fit(np.zeros_like(data.train), data.train_labels)
    assert np.isfinite(method.decision_function(data.test)).all()


def test_the_network_pools_and_reports_progress():
    data, shares = yard(), []
    method = untrained("cnn", data, kernels=[5, 3, 2], subsampling="pool")
    method.fit(data.train, data.train_labels, lambda share, message: shares.append(share))
    assert method.score(data.test, data.test_labels) >= 0.9
    assert shares == sorted(shares) and len(shares) == 30


def test_a_stored_model_runs_without_jax_scikit_learn_or_django(tmp_path):
    data = yard(4, (11, 18, 26))
    for name in ("cnn", "svm"):
        np.savez(tmp_path / name, **trained(name, data).to_arrays())
    script = """if True:
        import sys, numpy as np
        from locator.engine import create_method
        frames = np.random.default_rng(0).normal(size=(4, 3, 4, 4))
        for name in ("cnn", "svm"):
            create_method(name).load_arrays(np.load(f"{sys.argv[1]}/{name}.npz")).predict(frames)
        for name in ("auto", "iscpo"):
            create_method(name).fit(frames, [0, 0, 1, 1]).predict(frames)
        print({"jax", "sklearn", "django"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"set()"


def test_scikit_learn_can_tune_a_method_on_flat_frames_with_named_labels():
    data = yard()
    names = np.array(list("abcdef"))
    search = GridSearchCV(clone(create_method("iscpo")), {"penalty": [0.05, 0.3]}, cv=2)
    search.fit(data.train.reshape(72, -1), names[data.train_labels])
    assert search.score(data.test.reshape(30, -1), names[data.test_labels]) == 1


@pytest.mark.parametrize("cells", [2, 5])
def test_the_svm_votes_as_scikit_learn_does(cells):
    rng = np.random.default_rng(0)
    frames, labels = rng.normal(size=(100, 4, 4)), np.arange(60) % cells
    links = frames[:, ~np.eye(4, dtype=bool)]
    links -= links[:60].mean(axis=0)
    expected = SVC(break_ties=True).fit(links[:60], labels).predict(links[60:])
    found = create_method("svm").fit(frames[:60], labels).predict(frames[60:])
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("magic", {}, "unknown method 'magic'; choose from auto"),
        ("knn", {"k": 3}, "no option 'k'; it has neighbours"),
        ("knn", {"neighbours": 2.5}, "a whole number from 1"),
        ("iscpo", {"penalty": float("nan")}, "a number from 0.001"),
        ("cnn", {"kernels": [9, 99]}, "whole numbers from 1 to 15"),
        ("cnn", {"subsampling": "max"}, "one of stride, pool"),
    ],
)
def test_a_wrong_name_or_option_is_refused(name, options, cause):
    with pytest.raises(InputError, match=cause):
        create_method(name, **options)


def test_wrong_frames_or_labels_are_refused():
    data = yard()
    method = untrained("auto", data)
    with pytest.raises(InputError, match="call fit first"):
        method.predict(data.test)
    with pytest.raises(InputError, match="one label for each frame"):
        method.fit(data.train, [0])
    with pytest.raises(InputError, match="indices of the 6 cells"):
        method.fit(data.train, data.train_labels + 1)
    with pytest.raises(InputError, match="not whole 12 x 12 matrices"):
        method.fit(data.train[..., :11], data.train_labels)
    with pytest.raises(InputError, match="cells must be positions"):
        method.set_params(cells=range(6)).fit(data.train, data.train_labels)


@pytest.mark.parametrize("name", [name for name in (*PLAIN, "rti") if name != "bp"])
def test_every_real_test_frame_gets_the_right_cell(name, outdoor):
    assert (len(outdoor.train), len(outdoor.test)) == (865, 175)
    assert trained(name, outdoor).score(outdoor.test, outdoor.test_labels) == 1


@pytest.mark.parametrize("nodes", ["7", "8"])
def test_a_real_person_who_shifts_their_stance_keeps_their_cell(nodes, outdoor):
    data = outdoor.with_nodes(nodes)
    assert trained("auto", data).score(data.test, data.test_labels) >= 0.985


def test_fingerprints_are_shrunk_least_on_the_links_that_respond():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(30, 1, 1, 12, 12)) * np.where(np.arange(12) < 3, 3, 0.1)
    truth += truth.mT
    found = fingerprints.estimate(
        list(truth + 4 * rng.normal(size=(30, 4, 1, 12, 12))), np.zeros((30, 12, 12))
    )
    spreads = found.means.std(axis=0)[0]
    assert spreads[0, 3:].mean() > 3.5 * spreads[3, 4:].mean()


@pytest.mark.parametrize("name", ["auto", *SPARSE])
def test_two_real_people_are_found_from_a_one_person_dictionary(name, outdoor, datasets):
    from ingest.formats.recordings import read_recording

    method = trained(name, outdoor)
    for other in (6, 12, 18):
        path = datasets / "outdoor" / f"one-3-15-two-{other}-15.csv"
        frame = to_dbm(read_recording(path, outdoor.ids).recording.rss[5]) - outdoor.background
        feet = (method.locate(frame, 2) / 0.3048).round()
        assert sorted(feet.tolist()) == [[3, 15], [other, 15]]
