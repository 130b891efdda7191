"""Logs and metrics."""

import json
import logging
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dflweb.ops import logs
from locator.models import Job
from sites.models import User
from tests.support.sites import Radios, api_as

TOKEN = "0123456789abcdef" * 4


def record(message, *arguments, error=None):
    return logging.LogRecord("test", logging.ERROR, "", 0, message, arguments, error)


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"Internal Server Error: /welcome/{TOKEN[:30]}/", TOKEN[:30]),
        (f"Forbidden (CSRF cookie not set.): /invitation/{TOKEN}/", TOKEN),
        ("GET /reset/MQ/c5xyz1-abc123/", "abc123"),
        (f"token dflg_{TOKEN} is unknown", TOKEN[-20:]),
        ("cannot reach redis://:hun@ter2@127.0.0.1:6379/0", "ter2"),
        ("Authorization: Bearer abc.def", "abc.def"),
        ("the key is s3cret-key", "s3cret-key"),
    ],
)
def test_secrets_stay_out_of_messages_and_tracebacks(as_json, text, secret):
    try:
        raise ValueError(text)
    except ValueError:
        line = logs.Formatter(as_json, ["s3cret-key", ""]).format(
            record("%s", text, error=sys.exc_info())
        )
    assert secret not in line and line.count(logs.HIDDEN) == 2


def test_a_record_is_one_line_whatever_it_quotes():
    forged = record("GET %s", "/x\n2030-01-01 ERROR forged\x1b[2J")
    forged.fields = {"status": 404}
    assert logs.Formatter(False, []).format(forged).isprintable()
    line = json.loads(logs.Formatter(True, []).format(forged))
    assert (line["level"], line["status"], line["message"][:6]) == ("ERROR", 404, "GET /x")


def test_a_repeated_complaint_is_counted_not_repeated(monkeypatch):
    repeats, now = logs.Repeats(), logs.time.monotonic()
    assert [repeats.filter(record(text)) for text in "aaba"] == [True, False, True, False]
    monkeypatch.setattr(logs.time, "monotonic", lambda: now + 2 * logs.REPEAT_AFTER)
    assert repeats.filter(later := record("a")) and later.fields == {"repeats": 2}


def test_metrics_need_their_token_or_an_owner_s(site, client, api, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = TOKEN
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer å"}).status_code == 401
    assert api("admin").get("/metrics").status_code == 403
    owner = User.objects.create_superuser("owner")
    assert api_as(owner).get("/metrics").status_code == 200

    Radios(site).play(2)
    Job.objects.create(site=site)
    text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    found = {s.name: s for family in text_string_to_metric_families(text) for s in family.samples}
    assert found["dflweb_frames_total"][1:3] == ({"site": "yard"}, 10)
    assert found["dflweb_jobs"][1:3] == ({"state": "queued"}, 1)
    assert (found["dflweb_site_live"].value, found["dflweb_database_up"].value) == (0, 1)
    assert found["dflweb_frame_age_seconds"].value > 500
    assert "process" in found["dflweb_sockets"].labels
