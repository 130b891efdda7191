import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session

from dflweb.ops import retention
from dflweb.ops.retention import DAY
from ingest.gateways.services import create_gateway
from ingest.models import Stream
from locator.history.blocks import detections_between, frames_between
from locator.models import Block, Job
from locator.models.alarms import ArmingChange, Incident
from locator.models.notifications import Channel, Delivery
from sites.models import AuditEntry, Invitation, SignInLink, Site
from tests.support.sites import Radios, make_site, member

NOW = time.time()


@pytest.fixture
def bare(db):
    return make_site(calibrated=False)


def ago(days):
    return datetime.fromtimestamp(NOW - days * DAY, UTC)


def add_blocks(site, *starts):
    counts = {"source": 1, "number": 0, "count": 1, "seeing": 1, "occupied": 0, "peak": 0}
    Block.objects.bulk_create(
        Block(site=site, start=start, end=start + 59, compacted=n % 2, frames=b"x", **counts)
        for n, start in enumerate(starts)
    )


def left(site):
    """Whether each block still has its frames, by its start."""
    return {block.start: block.frames is not None for block in site.blocks.all()}


def test_frames_go_first_and_detections_later_but_trials_stay(site):
    Radios(site).play(4, [(2, 3)])
    retention.expire(NOW + 6 * DAY, 60)
    assert len(frames_between(site.pk, 0, NOW)) == 20
    retention.expire(NOW + 8 * DAY, 60)
    assert frames_between(site.pk, 0, NOW) is None
    assert len(detections_between(site.pk, 0, NOW).frames) == 20
    retention.expire(NOW + 91 * DAY, 60)
    assert not site.blocks.exists()
    assert len(site.trials.first().recording()) == 60
    assert Radios(site, start=NOW - 60).play(2).accepted == 10


def test_each_site_has_its_own_days(bare):
    hoarder = make_site("hoarder", calibrated=False)
    Site.objects.filter(pk=hoarder.pk).update(keep_frames_days=200)
    for site in (bare, hoarder):
        add_blocks(site, NOW - 100 * DAY)
    retention.expire(NOW, 60)
    assert left(bare) == {}
    assert left(hoarder) == {NOW - 100 * DAY: True}


@pytest.mark.parametrize("days", [10, 400])
def test_incidents_keep_their_blocks(bare, days):
    then = NOW - days * DAY
    add_blocks(bare, *(then + 60 * minute for minute in range(20)))
    Incident.objects.create(site=bare, kind="intrusion", start=then + 125, end=then + 200)
    Incident.objects.create(site=bare, kind="tamper", start=then + 130, end=then + 131)
    Incident.objects.create(site=bare, kind="fault", start=then + 620, end=None)
    retention.expire(NOW, 60)
    whole = [round((start - then) / 60) for start, frames in left(bare).items() if frames]
    assert sorted(whole) == [1, 2, 3, 10, 11, 12, 13, 14, 15]
    assert len(left(bare)) == (20 if days == 10 else 9)


def test_steps_are_bounded_and_get_past_kept_blocks(bare, monkeypatch):
    monkeypatch.setattr(retention, "STEP_ROWS", 5)
    then = NOW - 100 * DAY
    add_blocks(bare, *[then] * 12, *[then + 600] * 23)
    Incident.objects.create(site=bare, kind="intrusion", start=then, end=then + 1)
    assert retention.expire(NOW, seconds=0) == 0
    steps = list(retention.steps(NOW))
    assert (max(steps), sum(steps), bare.blocks.count()) == (5, 23, 12)


def test_old_logs_and_spent_secrets_go(bare):
    user, gateway = member(bare, "admin"), create_gateway(bare, "g", actor="test")[0]
    channel = Channel.objects.create(site=bare, name="c")
    AuditEntry.objects.all().delete()
    for days in (400, -1):
        when = ago(days)
        AuditEntry.objects.create(site=bare, time=when)
        AuditEntry.objects.create(site=None, time=when)
        Job.objects.create(site=bare, state="done", finished=when)
        sent = Delivery.objects.create(site=bare, channel=channel, payload={}, state="failed")
        Delivery.objects.filter(pk=sent.pk).update(created=when)
        attempt = AccessAttempt.objects.create(username=str(days), failures_since_start=1)
        AccessAttempt.objects.filter(pk=attempt.pk).update(attempt_time=when)
        Session.objects.create(session_key=str(days), expire_date=when)
        SignInLink(user=user, expires=when).issue_token()
        Invitation(site=bare, invited_by=user, expires=when).issue_token()
        Stream.objects.create(key=uuid4(), gateway=gateway, updated=when.timestamp())
    retention.expire(NOW, 60)
    once = (Job, Delivery, AccessAttempt, Session, SignInLink, Invitation, Stream)
    assert [model.objects.count() for model in once] == [1] * len(once)
    assert [entry.time for entry in AuditEntry.objects.all()] == [ago(-1)] * 2
    assert Session.objects.get().expire_date == Job.objects.get().finished == ago(-1)


def test_what_is_still_in_force_stays_however_old(bare):
    channel = Channel.objects.create(site=bare, name="c")
    Delivery.objects.create(site=bare, channel=channel, payload={})
    Job.objects.create(site=bare)
    Job.objects.create(site=bare, kind="benchmark", state="done", finished=ago(0))
    ArmingChange.objects.create(site=bare, time=NOW - 2, state="disarmed")
    ArmingChange.objects.create(site=bare, time=NOW - 1, state="armed")
    retention.expire(NOW + 1000 * DAY, 60)
    assert (Delivery.objects.count(), Job.objects.count()) == (1, 2)
    assert ArmingChange.objects.get().state == "armed"


def test_a_reruns_detections_go_with_the_others(bare):
    for days in (89, 91):
        Job.objects.create(site=bare, kind="locate", state="done", finished=ago(days))
    retention.expire(NOW, 60)
    assert Job.objects.get().finished == ago(89)
