"""Sites, members and frames, in the test's own process and database."""

import time
from functools import cache
from uuid import uuid4

import pytest
from rest_framework.test import APIClient

from ingest.formats.batch import MAX_FRAMES, Batch
from ingest.gateways.services import create_gateway
from ingest.intake.delivery import Delivery, Refusal, Sender
from ingest.intake.recorder import Recorder
from locator.dictionaries.services import build_now
from locator.engine.simulator import Simulator, preset, survey
from locator.jobs import running
from sites.accounts.services import create_token, user_named
from sites.layouts.services import save_survey_layout
from sites.members.services import grant
from sites.models import Role
from sites.services import create_site
from sites.trials.services import add_trial

SCENE = preset("outdoor")


@cache
def small_survey():
    return survey(SCENE, cells=SCENE.cells[[7, 10, 25, 28]], frames=16, vacant_frames=60)


def make_site(slug="yard", calibrated=True):
    """The simulator's 28-node square, with a vacant trial and four standing ones."""
    site = create_site(actor="test", name=slug.title(), slug=slug)
    save_survey_layout(site, small_survey(), actor="test")
    if calibrated:
        for trial in small_survey().trials:
            add_trial(site, trial, actor="test")
        build_now(site, actor="test")
    site.refresh_from_db()
    return site


def member(site, role, name=None):
    user = user_named(name or f"{site.slug}-{role}")
    grant(site, user, Role(role), actor="test")
    return user


def api_as(user):
    token = create_token(user, "test", actor="test")[1]
    return APIClient(headers={"Authorization": f"Bearer {token}"})


def run_jobs():
    """Do what the jobs worker would."""
    while running.run_next():
        pass


class Radios:
    """Simulated radios and a gateway, feeding a site through the real intake transaction."""

    def __init__(self, site, start=None, seed=1):
        self.gateway, self.token = create_gateway(site, "test", actor="test")
        self.sender = Sender(self.gateway.pk, site.pk, self.gateway.digest)
        self.simulator, self.recorder = Simulator(SCENE, seed=seed), Recorder()
        self.stream, self.number = uuid4(), 0
        # Frames cannot be stamped in the future, so by default they start ten minutes ago.
        self.time = time.time() - 600 if start is None else start

    def make(self, seconds, people=()):
        """The next frames as a batch, without sending them."""
        count = min(MAX_FRAMES, max(1, round(seconds * SCENE.rate)))
        batch = Batch(self.stream, self.number, self.simulator.record(count, people, self.time))
        self.number += count
        self.time += count / SCENE.rate
        return batch

    def send(self, batch, most=MAX_FRAMES):
        delivery = Delivery(self.sender, batch)
        while delivery.remaining:
            outcome = self.recorder.record([(delivery, most)])[delivery]
            if isinstance(outcome, Refusal):
                raise outcome
            delivery.receipt = outcome
        return delivery.receipt

    def play(self, seconds, people=()):
        return self.send(self.make(seconds, people))


@pytest.fixture
def site(db):
    return make_site()


@pytest.fixture
def api(site):
    """``api(role)``: a REST client for a member of ``site``."""
    return lambda role="admin": api_as(member(site, role))


@pytest.fixture
def signed_in(site, client):
    """``signed_in(role)``: Django's test client, signed in as a member of ``site``."""

    def sign_in(role="admin"):
        client.force_login(member(site, role), "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in
