import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from dflweb.commands.benchmark import main
from ingest.formats.folder import read_folder, write_folder
from locator.engine import InputError
from locator.engine.lab import Dataset, Plan, benchmark, merge, run_unit, to_csv
from locator.engine.lab.report import confidence_interval
from locator.engine.lab.units import spoil
from tests.support.rooms import yard, yard_survey


def numbers(rows):
    return [{k: v for k, v in row.items() if k not in ("frame_ms", "fit_seconds")} for row in rows]


def spoiled(**settings):
    return spoil(yard(), Plan.parse(**settings).units()[0])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / "yard"
    write_folder(path, yard_survey(), simulated=True)
    return str(path)


def test_a_seed_gives_the_same_numbers_however_the_work_is_shared():
    plan = Plan.parse(methods="auto,iscpo", snr="-8,-12", repeats=3, seed=4)
    rows = benchmark(yard(), plan)
    assert len({row["accuracy"] for row in rows}) > 2
    assert numbers(benchmark(yard(), plan, jobs=2)) == numbers(rows)
    backwards = [json.dumps(run_unit(yard(), unit)) for unit in reversed(plan.units())]
    assert numbers(merge(yard(), plan, [*map(json.loads, backwards[::-1])])) == numbers(rows)
    alone = benchmark(yard(), replace(plan, methods=("iscpo",), snr=(-12.0,)))
    assert numbers(alone) == numbers(rows[-1:])
    assert numbers(benchmark(yard(), replace(plan, seed=5))) != numbers(rows)


@pytest.mark.parametrize("reference", ["be", "raw"])
def test_the_noise_has_the_power_that_the_snr_asks_for(reference):
    data = yard()
    train, test = spoiled(snr=10, reference=reference)
    power = np.nanmean((data.train + (reference == "raw") * data.background) ** 2)
    assert np.nanvar(train - data.train) == pytest.approx(power / 10, rel=0.05)
    assert np.nanvar(test - data.test) == pytest.approx(power / 10, rel=0.08)


@pytest.mark.parametrize(("noise_on", "changed"), [("dictionary", 0), ("test", 1)])
def test_only_the_chosen_side_is_spoiled(noise_on, changed):
    clean = (yard().train, yard().test)
    parts = spoiled(snr="clean", noise_on=noise_on, outliers=0.1, lost=0.2)
    np.testing.assert_array_equal(parts[1 - changed], clean[1 - changed])
    moved = (parts[changed] - clean[changed])[~np.isnan(clean[changed])]
    assert np.isnan(moved).mean() == pytest.approx(0.2, abs=0.03)
    assert (moved[~np.isnan(moved)] != 0).mean() == pytest.approx(0.1, abs=0.02)


def test_raw_input_keeps_the_background():
    assert np.nanmean(spoiled(snr="clean", input="raw")[0]) < -40


def test_a_row_adds_up():
    data = yard()
    plan = Plan.parse(methods="knn", snr=0, repeats=2)
    guesses = [data.test_labels.tolist(), [1] * 5 + data.test_labels[5:].tolist()]
    outcomes = [{"predicted": g, "fit_seconds": 1, "predict_seconds": 0.06} for g in guesses]
    [row] = merge(data, plan, outcomes)
    assert row["accuracy"] == 55 / 60 and row["frame_ms"] == 2
    assert row["error_mean"] == pytest.approx(5 / 60, abs=1e-4)
    assert row["cell_accuracy"] == [0.5, 1, 1, 1, 1, 1]
    assert row["confusion"][:3] == [[0, 0, 5], [0, 1, 5], [1, 1, 10]]


def test_the_interval_is_wilsons_unless_the_repeats_differ_more():
    hits = np.arange(100) < 81
    assert confidence_interval(hits[None]) == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert confidence_interval(np.ones((2, 50), bool)) == pytest.approx((0.963, 1), abs=1e-3)
    assert confidence_interval(hits.reshape(5, 20))[0] < 0.4


def test_nodes_are_chosen_by_count_or_by_id():
    assert yard().with_nodes("4").ids == ("1", "4", "7", "10")
    np.testing.assert_array_equal(
        yard().with_nodes("9 + 2").train[:, 0, 0, 1], yard().train[:, 0, 1, 8]
    )


def test_a_node_id_starts_no_formula_in_the_csv():
    data = replace(yard(), ids=("=A1", *yard().ids[1:]))
    rows = benchmark(data, Plan.parse(methods="knn", snr="clean", nodes="=A1+5+9"))
    assert next(csv.DictReader(to_csv(rows).splitlines()))["subset"] == "[=A1+5+9]"


def test_a_plan_reads_as_people_type_it_and_survives_json():
    plan = Plan.parse(methods=" Auto, cnn:kernels=7/3,", snr="Clean, \N{MINUS SIGN}5 dB,-5")
    assert (plan.methods, plan.snr) == (("auto", "cnn:kernels=7/3"), (None, -5))
    assert [plan.repeats_of(condition) for condition in plan.conditions()] == [1, 30, 5, 5]
    assert Plan.parse(**json.loads(json.dumps(plan.to_json()))) == plan


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"methods": "auto,magic"}, "unknown method 'magic'"),
        ({"methods": "cnn:dropout=2"}, "dropout must be a number from 0 to 0.95"),
        ({"methods": []}, "1 to 1000 values"),
        ({"snr": "nan"}, "must be a number from -60 to 100"),
        ({"repeats": 0}, "repeats must be a number from 1"),
        ({"colour": 1}, "no setting 'colour'"),
        ({"nodes": "13"}, "a count from 2 to 12"),
        ({"nodes": "1+x"}, "no node 'x'"),
        ({"snr": range(100), "lost": [0, 0.1, 0.2]}, "1500 conditions"),
        ({"snr": range(50), "repeats": 1000}, "trains 250000 times"),
        ({"methods": "cnn:epochs=2000", "repeats": 1000}, "CPU hours"),
    ],
)
def test_a_bad_sweep_is_refused_with_the_reason(settings, cause):
    with pytest.raises(InputError, match=cause):
        Plan.parse(**settings).check(yard())


def test_a_survey_that_cannot_be_split_is_refused():
    survey = yard_survey()
    short = replace(survey.trials[-1], recording=survey.trials[-1].recording[:7])
    with pytest.raises(InputError, match="has 7 frames, too few to split: a cell needs 8"):
        Dataset.from_survey(replace(survey, trials=(*survey.trials[:-1], short)))
    with pytest.raises(InputError, match="standing trials at 2 or more cells"):
        Dataset.from_survey(replace(survey, trials=survey.trials[:2]))


def test_the_command_gives_json_csv_and_a_plot(folder, tmp_path, capsys):
    files = ["--csv", str(tmp_path / "rows.csv"), "--plot", str(tmp_path / "rows.png")]
    main([folder, "--methods", "auto,rti", "--snr", "-5,clean", "--repeats", "2", "--json", *files])
    rows = json.loads(capsys.readouterr().out)
    assert [(r["method"], r["snr"]) for r in rows[:3]] == [
        ("auto", -5),
        ("auto", None),
        ("rti", -5),
    ]
    assert rows[1]["accuracy"] == 1 and rows[1]["simulated"]
    table = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [float(line["accuracy"]) for line in table] == [row["accuracy"] for row in rows]
    assert (tmp_path / "rows.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_prints_a_table_and_checks_its_files_first(folder, tmp_path, capsys):
    main([folder, "--methods", "knn", "--snr=clean", "--nodes", "all,6"])
    printed = capsys.readouterr().out
    assert "knn, 6 nodes" in printed and "yard (simulated)" in printed
    with pytest.raises(InputError, match="cannot write"):
        main([folder, "--csv", str(tmp_path / "absent" / "rows.csv")])


def test_the_default_method_withstands_noise_and_outliers_on_real_frames(datasets):
    data = Dataset.from_survey(read_folder(datasets / "outdoor")[0])
    noisy = benchmark(data, Plan.parse(methods="auto", snr=-10, repeats=4))[0]
    wild = benchmark(data, Plan.parse(methods="auto", snr="clean", outliers=0.1, repeats=2))[0]
    assert noisy["noise_sd"] == pytest.approx(9.97, abs=0.01)
    assert noisy["accuracy"] >= 0.95 and wild["accuracy"] >= 0.99
