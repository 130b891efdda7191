"""A small installation with something of everything, all simulated, and ways to read one back.

These run inside the installation: ``ask(stack, "populate")``.
"""

import hashlib
import json
import time
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from ingest.gateways.services import create_gateway
from locator.alarms.arming import arm, disarm
from locator.dictionaries.services import start_build
from locator.history.blocks import detections_between, frames_between
from locator.history.compaction import compact_all
from locator.live.state import live_state
from locator.models.alarms import ArmingChange, Incident, Panel, as_datetime
from locator.models.notifications import Channel
from sites.accounts.services import create_token
from sites.management.base import migrate
from sites.models import Site, User
from sites.zones.services import create_zone
from tests.support.sites import Radios, make_site, member

SPOT = (2.0, 3.0)


def ask(stack, function, *arguments):
    code = (
        f"from tests.ops import sample; print(sample.json.dumps(sample.{function}(*{arguments})))"
    )
    return json.loads(stack.python(code))


def populate():
    """Returns an owner's API token."""
    migrate()
    site = make_site()
    Site.objects.update(name="Gård «nord» \U0001f4e1", simulated=True)
    create_zone(site, actor="test", name="All", polygon=[[-1, -1], [8, -1], [8, 8], [-1, 8.25]])
    Channel.objects.create(site=site, name="Hook", kind="webhook", url="http://127.0.0.1:9/")
    start_build(site, actor="test", method="rti")
    radios = Radios(site)
    arm(site, actor="test", immediate=True)
    ArmingChange.objects.update(time=radios.time)
    Panel.objects.update(since=radios.time)
    site.lock()
    for seconds, people in [(8, ()), (24, [SPOT]), (2, [SPOT])]:
        radios.play(seconds, people)
    compact_all(10)
    disarm(site, actor="test")
    create_gateway(site, "removed", actor="test")[0].delete()
    owner = member(site, "admin", "ada")
    User.objects.update(is_superuser=True)
    Client().force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return create_token(owner, "test", actor="test")[1]


def _reads(client):
    """Each GET operation's answer: for every path with an id, that of its list's first row."""
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    answers = {}
    for template in sorted(path for path, operations in paths.items() if "get" in operations):
        path = template.replace("{site}", "yard")
        if "{" in path:
            listing, key = path.split("{")[0], path.split("{")[1].split("}")[0]
            if not (rows := answers.get(listing, [0, {}])[1].get("results")):
                continue
            path = path.format(**{key: rows[0][key]})
        answer = client.get(path)
        body = b"".join(answer) if answer.streaming else answer.content
        is_json = answer.get("Content-Type") == "application/json"
        answers[path] = answer.status_code, json.loads(body) if is_json else len(body)
    return answers


def contents(token, now):
    """The API's answers at a fixed time, a digest of every table, and the secret key."""
    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    with (
        mock.patch("time.time", return_value=now),
        mock.patch("django.utils.timezone.now", return_value=as_datetime(now)),
        transaction.atomic(),
    ):
        answers = _reads(client)
        transaction.set_rollback(True)  # Reading leaves traces, such as an export's audit entry.
    digests = {}
    for model in apps.get_models(include_auto_created=True):
        rows = sorted(
            json.dumps(row, default=repr, sort_keys=True) for row in model.objects.values()
        )
        digests[model._meta.db_table] = len(rows), hashlib.sha256(str(rows).encode()).hexdigest()
    return {"answers": answers, "tables": digests, "key": settings.SECRET_KEY}


def next_gateway_id():
    return create_gateway(Site.objects.get(), "next", actor="test")[0].pk


def table_names():
    return connection.introspection.table_names()


def carry_on():
    """What the sample site holds, and whom it then finds in new frames."""
    migrate()
    site, now = Site.objects.get(), time.time()
    stored = frames_between(site.pk, 0, now)
    facts = {
        "name": site.name,
        "trials": [len(trial.recording()) for trial in site.trials.all()],
        "zones": [zone.name for zone in site.zones.all()],
        "frames": len(stored) if stored else 0,
        "occupied": int((detections_between(site.pk, 0, now).frames["people"] > 0).sum()),
        "intrusions": Incident.objects.filter(kind="intrusion").count(),
    }
    radios = Radios(site, start=now - 30)
    radios.play(8)
    radios.play(8, [SPOT])
    return facts | {"targets": [[t["x"], t["y"]] for t in live_state(site).latest["targets"]]}
