import time
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest

from ingest.formats.batch import Batch
from ingest.gateways.services import rotate_token
from ingest.intake.delivery import Refusal
from ingest.intake.recorder import Recorder
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, concatenate
from locator.engine.pipeline import Pipeline, SiteModel
from locator.history.blocks import detections_between, frames_between
from locator.live.state import describe, live_state
from locator.models import Dictionary
from tests.support.sites import Radios, make_site

PLACE = (2.2, 3.9)


def state(site):
    site.refresh_from_db()
    return describe(live_state(site))


def stored(site):
    return frames_between(site.pk, 0, 1e10).recording


def offline_answers(site, recording):
    pipeline = Pipeline(SiteModel.from_bytes(live_state(site).dictionary.model))
    return [(t.x, t.y) for frame in recording for t in pipeline.step(frame).targets]


def live_answers(site):
    return detections_between(site.pk, 0, 1e10).targets[["x", "y"]].tolist()


def test_frames_put_a_person_in_the_state(site):
    Radios(site, start=time.time() - 6).play(6, [PLACE])
    now = state(site)
    assert (now["status"], now["frames"], now["count"]) == ("live", 30, 1)
    assert np.hypot(now["targets"][0]["x"] - PLACE[0], now["targets"][0]["y"] - PLACE[1]) < 0.5


def test_a_site_without_recent_frames_is_never_empty(site):
    radios = Radios(site)
    assert (state(site)["status"], state(site)["count"]) == ("waiting", None)
    radios.play(3)
    assert (state(site)["status"], state(site)["count"]) == ("offline", None)


def test_an_uncalibrated_site_stores_frames_and_counts_nobody(db):
    site = make_site(calibrated=False)
    Radios(site, start=time.time() - 2).play(2, [PLACE])
    assert (state(site)["status"], state(site)["count"]) == ("uncalibrated", None)
    assert len(stored(site)) == 10


def test_a_repeated_or_overlapping_batch_changes_nothing(site):
    radios = Radios(site)
    batch = radios.make(8, [PLACE])
    radios.send(batch.part(0, 25))
    assert radios.send(batch.part(0, 25)).repeated == 25
    receipt = radios.send(batch.part(10, 40), most=4)
    assert (receipt.accepted, receipt.repeated) == (15, 15)
    assert np.array_equal(stored(site).rss, batch.recording.rss)
    assert state(site)["frames"] == 40


def test_processes_taking_turns_answer_as_one_pipeline_would(site):
    radios, processes, sent = Radios(site), [Recorder(), Recorder()], []
    for turn in range(30):
        radios.recorder = Recorder() if turn % 7 == 6 else processes[turn % 2]
        sent.append(radios.make(2.6, [(1 + turn / 8, 3)]))
        radios.send(sent[-1])
    expected = offline_answers(site, concatenate([batch.recording for batch in sent]))
    assert len(expected) > 300
    np.testing.assert_allclose(live_answers(site), expected, atol=1e-5)


def test_a_backlog_is_located_at_its_own_time_and_leaves_the_map_current(site):
    radios = Radios(site, start=time.time() - 34)
    before, backlog, newest = radios.make(4), radios.make(26, [PLACE]), radios.make(4)
    for batch in (before, newest, backlog):
        radios.send(batch, most=40)
    assert (state(site)["status"], state(site)["count"]) == ("live", 0)
    times = backlog.recording.times
    assert detections_between(site.pk, times[20], times[-1]).frames["people"].all()
    assert site.blocks.filter(late=True).count() == 4


def test_each_replay_starts_afresh_at_the_recorded_pace(site):
    radios = Radios(site)
    recording = radios.simulator.record(30, [PLACE], start=100.0)
    for _ in range(2):
        stamped = replace(recording, times=time.time() - 0.01 + np.arange(30) * 1e-6)
        radios.send(Batch(uuid4(), 0, stamped, recording.times))
    expected = offline_answers(site, recording)
    assert expected
    np.testing.assert_allclose(live_answers(site), expected * 2, atol=1e-5)


def test_two_gateways_on_one_mesh_do_not_double_it(site):
    first, second = Radios(site), Radios(site)
    batch = first.make(6, [PLACE])
    first.send(batch.part(0, 20))
    lossy = batch.recording.rss.copy()
    lossy[:, :, 3] = NOT_HEARD
    copy = replace(batch.recording, times=batch.recording.times + 0.4, rss=lossy)
    receipt = second.send(Batch(uuid4(), 0, copy))
    assert (receipt.accepted, receipt.overheard) == (10, 20)


def test_gateways_that_hear_different_receivers_both_count(site):
    gateways = Radios(site), Radios(site)
    batch = gateways[0].make(2)
    for radios, deaf in zip(gateways, (slice(0, 14), slice(14, 28)), strict=True):
        rss = batch.recording.rss.copy()
        rss[:, :, deaf] = NOT_HEARD
        assert (
            radios.send(replace(batch, recording=replace(batch.recording, rss=rss))).accepted == 10
        )


def test_a_broken_dictionary_shows_and_loses_no_frames(site):
    Dictionary.objects.update(model=b"broken")
    radios = Radios(site, start=time.time() - 2)
    radios.play(1)
    radios.play(1)
    assert (state(site)["status"], state(site)["count"]) == ("error", None)
    assert len(stored(site)) == 10


def test_a_rotated_token_is_refused_by_a_process_that_knew_it(site):
    radios = Radios(site)
    radios.play(1)
    rotate_token(radios.gateway, actor="test")
    with pytest.raises(Refusal) as refusal:
        radios.play(1)
    assert refusal.value.status == 401


@pytest.mark.parametrize(("offset", "cause"), [(3600, "ahead"), (-1.7e9, "Unix seconds")])
def test_frames_from_a_wrong_clock_are_refused(site, offset, cause):
    with pytest.raises(InputError, match=cause):
        Radios(site, start=time.time() + offset).play(1)
