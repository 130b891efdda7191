import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from locator.alarms import arming
from locator.models.alarms import Incident, Panel
from tests.support.sites import api_as, make_site, member

PERIOD = {"form-0-days": ["0", "4"], "form-0-arm": "18:00", "form-0-disarm": "07:00"}
SETTINGS = {"exit_delay": 30, "entry_delay": 0, "form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 0}


@pytest.fixture
def site(script):
    return script.site


def test_each_role_gets_its_part_of_the_arming_page(site, signed_in):
    url = "/sites/yard/arming/"
    assert 'value="arm"' not in signed_in("viewer").get(url).text
    assert signed_in("viewer").post(url, {"action": "arm"}).status_code == 403
    assert signed_in("operator").post(url, SETTINGS | PERIOD).status_code == 403
    signed_in("operator").post(url, {"action": "hold"})
    assert (Panel.objects.get().state, Panel.objects.get().hold) == ("armed", True)


def test_the_schedule_form_saves_explains_and_removes(site, signed_in):
    url, admin = "/sites/yard/arming/", signed_in("admin")
    refused = admin.post(url, SETTINGS | PERIOD | {"form-0-days": []}).text
    assert "Choose at least one day" in refused
    assert 'value="18:00"' in refused
    admin.post(url, SETTINGS | PERIOD)
    assert Panel.objects.get().schedule == [{"days": [0, 4], "arm": "18:00", "disarm": "07:00"}]
    admin.post(url, SETTINGS | PERIOD | {"form-INITIAL_FORMS": 1, "exit_delay": 5})
    assert (len(Panel.objects.get().schedule), Panel.objects.get().exit_delay) == (1, 5)
    admin.post(url, SETTINGS | PERIOD | {"form-INITIAL_FORMS": 1, "form-0-DELETE": "on"})
    assert Panel.objects.get().schedule == []


def test_an_incident_is_handled_on_its_page_and_text_stays_text(script, signed_in):
    script.zone("<b>Safe</b>", 0, 6)
    arming.arm(script.site, actor="ann")
    script.see(2, 3, simulated=True)
    url, operator = f"/sites/yard/incidents/{script.incidents()[0].pk}/", signed_in("operator")
    page = operator.post(url, {"status": "false", "note": "<i>Cat</i>"}, follow=True).text
    assert "&lt;i&gt;Cat" in page
    assert "<b>Safe" not in page
    assert script.incidents()[0].closed_by == "yard-operator"
    page = operator.post(url, {"status": "acknowledged", "note": "Typed"}).text
    assert "has closed the incident already" in page
    assert "Typed" in page


def test_the_inbox_shows_and_handles_only_what_the_user_may(site, signed_in):
    watched, foreign = (make_site(slug, calibrated=False) for slug in ("watched", "foreign"))
    member(watched, "viewer", "yard-operator")
    ids = [
        Incident.objects.create(site=owner, kind="tamper", cause="links_lost", start=1e9).pk
        for owner in (site, watched, foreign)
    ]
    operator = signed_in("operator")
    page = operator.get("/incidents/").text
    assert ("at Watched" in page, "Foreign" in page) == (True, False)
    assert "2 incidents" in operator.get("/incidents/?first=2001-09-09&last=2001-09-09").text
    assert "No incident matches" in operator.get("/incidents/?first=2001-09-10").text
    assert operator.get("/incidents/?first=x&kind=%00&page=x&last=9999-12-31").status_code == 200
    operator.post("/incidents/", {"status": "resolved", "chosen": [*ids, "x"]})
    assert [Incident.objects.get(pk=pk).status for pk in ids] == ["resolved", "open", "open"]


@pytest.mark.parametrize("url", ["/incidents/", "/sites/yard/incidents/", "/api/v1/incidents/"])
def test_lists_take_a_fixed_number_of_queries(site, signed_in, url):
    client = api_as(member(site, "admin")) if "api" in url else signed_in("admin")

    def queries_with(owners):
        Incident.objects.bulk_create(
            Incident(site=owner, kind="fault", cause="deaf", start=1e9) for owner in owners
        )
        client.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    few = queries_with([site])
    others = [make_site(slug, calibrated=False) for slug in "abc"]
    for other in others:
        member(other, "viewer", "yard-admin")
    assert queries_with([site, *others] * 30) == few
