import pytest

from locator.alarms import arming, deadlines
from locator.alarms.incidents import handle
from locator.models.alarms import Incident
from sites.errors import Conflict
from sites.models import AuditEntry
from tests.support.sites import api_as, make_site, member


@pytest.fixture
def armed(script):
    arming.arm(script.site, actor="ann")
    return script


def test_a_disarmed_site_only_counts(script):
    script.see(5, 1, 3)
    assert (script.alarm["people"], script.site.incidents.count()) == (2, 0)


def test_one_visit_is_one_incident(armed, clock):
    armed.zone("Door", 0, 2)
    armed.zone("Safe", 4, 6)
    for visit in range(5):
        armed.see(2, 1, first_id=visit)
        armed.see(20)
    armed.see(2, 1, 5)
    left = clock.now
    [incident] = armed.incidents()
    assert (incident.zones, incident.people, incident.end) == (["Door", "Safe"], 2, None)
    assert (armed.alarm["state"], armed.alarm["incident"]["id"]) == ("triggered", incident.pk)
    armed.see(31)
    armed.see(2, 5)
    assert [incident.end for incident in armed.incidents()] == [left, None]
    assert armed.alarm["open"] == {"intrusion": 2, "tamper": 0, "fault": 0}


def test_a_single_stray_frame_is_no_intrusion(armed):
    armed.see(0.2, 3)
    armed.see(5)
    assert armed.incidents() == []


def test_acknowledging_silences_the_alarm_and_leaves_the_site_armed(armed):
    armed.see(2, 3)
    incident = handle(armed.incidents()[0], "acknowledged", actor="bob", note="On my way")
    armed.see(5, 3)
    assert (armed.alarm["state"], armed.incidents()) == ("armed", [incident])
    assert (incident.acknowledged_by, incident.note) == ("bob", "bob: On my way")
    handle(incident, "resolved", actor="cy")
    assert (incident.closed_by, armed.alarm["incident"]) == ("cy", None)
    with pytest.raises(Conflict):
        handle(incident, "acknowledged", actor="bob")


def test_a_dismissed_target_raises_nothing_more_but_hides_nobody(armed):
    armed.see(2, 3)
    handle(armed.incidents()[0], "false", actor="bob")
    armed.see(60, 3)
    assert len(armed.incidents()) == 1
    armed.see(1, 3, 5)
    assert [incident.status for incident in armed.incidents()] == ["false", "open"]


def test_disarming_ends_the_visit_and_leaves_its_incident_open(armed, clock):
    armed.see(2, 3)
    clock.wait(0.1)
    arming.disarm(armed.site, actor="ann")
    armed.see(2, 3)
    arming.arm(armed.site, actor="ann")
    armed.see(1, 3)
    first, second = armed.incidents()
    assert (first.status, first.end is None, second.end) == ("open", False, None)


def test_a_simulated_visit_does_not_hide_a_real_one(armed):
    armed.see(2, 3, simulated=True)
    armed.see(2, 3)
    assert [incident.simulated for incident in armed.incidents()] == [True, False]


@pytest.mark.parametrize("late", [True, False])
def test_old_frames_are_judged_by_the_arming_of_their_time(script, clock, late):
    start = clock.now
    clock.now += 100
    arming.arm(script.site, actor="ann")
    clock.now += 100
    arming.disarm(script.site, actor="ann")
    clock.now += 100
    for offset in (20, 120, 220):
        script.see(4, at=start + offset - 4, late=late)
        script.see(4, 3, at=start + offset, late=late)
        script.see(4, 3, at=start + offset + 4, late=late)
    [incident] = script.incidents()
    assert (incident.start, incident.end) == pytest.approx((start + 120.6, start + 128), abs=0.01)
    assert (incident.late, script.alarm["state"]) == (True, "disarmed")


def test_a_backlog_raises_the_alarm_and_leaves_the_present_alone(armed, clock):
    start = clock.now
    clock.now += 300
    armed.see(1)
    armed.see(5, 3, at=start + 50, late=True)
    assert (armed.alarm["state"], armed.alarm["people"]) == ("triggered", 0)


@pytest.mark.parametrize(("disarmed_after", "incidents"), [(15, 0), (25, 1)])
def test_the_entry_delay_holds_for_a_backlog_too(armed, clock, disarmed_after, incidents):
    arming.configure(armed.site, actor="ann", entry_delay=20)
    start = clock.now
    clock.now += disarmed_after
    arming.disarm(armed.site, actor="ann")
    clock.now += 100
    armed.see(40, 3, at=start, late=True)
    assert len(armed.incidents()) == incidents


def test_a_visit_that_a_short_outage_interrupts_is_still_one(armed, clock):
    armed.see(2, 3)
    cut = clock.now
    clock.wait(25)
    armed.see(1, 3)
    armed.see(25, 3, at=cut, late=True)
    assert [(incident.end, incident.late) for incident in armed.incidents()] == [(None, False)]


@pytest.mark.parametrize("deaf", [True, False])
def test_an_intrusion_does_not_end_while_the_site_cannot_see(armed, clock, deaf):
    armed.see(2, 3)
    last_seen = clock.now
    armed.see(45, deaf=True) if deaf else clock.wait(45)
    assert armed.incidents()[0].end is None
    armed.see(0.2)
    assert [incident.end for incident in armed.incidents()] == [last_seen]


def test_somebody_found_after_long_deafness_is_a_new_alarm(armed):
    armed.see(2, 3)
    handle(armed.incidents()[0], "acknowledged", actor="bob")
    armed.see(90, deaf=True)
    armed.see(1, 3)
    assert (len(armed.incidents()), armed.alarm["state"]) == (2, "triggered")


def test_a_visit_ends_when_its_backlog_last_saw_somebody(armed, clock):
    armed.see(2, 3)
    cut = clock.now
    clock.wait(18)
    armed.see(1)
    armed.see(15, 3, at=cut, late=True)
    armed.see(40)
    assert [incident.end for incident in armed.incidents()] == [cut + 15]


def test_a_flapping_node_is_one_fault_that_resolves_itself(script, clock):
    for _ in range(3):
        script.see(10, silent=("7",))
        script.see(10)
    [fault] = script.incidents("fault")
    assert (fault.summary, fault.status) == ("Not heard: node 7", "open")
    clock.wait(400)
    fault.refresh_from_db()
    assert (fault.status, fault.closed_by) == ("resolved", "system")


@pytest.mark.parametrize("health", [{"silent": ("7",)}, {"tamper": True}])
def test_trouble_that_comes_and_goes_is_one_message_and_never_an_all_clear(script, health):
    script.site.channels.create(kind="webhook", topics=["fault", "tamper", "updates"])
    for _ in range(3):
        script.see(45)
        script.see(10, **health)
    assert [delivery.event for delivery in script.site.deliveries.all()] == ["incident.opened"]
    assert script.site.incidents.get().end is None


@pytest.mark.parametrize("cause", ["deaf", "offline"])
def test_arming_a_blind_site_raises_its_fault_again_if_that_was_closed(armed, clock, cause):
    def stay_blind():
        armed.see(25, deaf=True) if cause == "deaf" else clock.wait(25)

    armed.see(1)
    stay_blind()
    handle(armed.site.incidents.get(), "resolved", actor="bob")
    for _ in range(2):
        arming.disarm(armed.site, actor="ann")
        arming.arm(armed.site, actor="ann")
        stay_blind()
    faults = [(fault.cause, fault.status, fault.end is None) for fault in armed.incidents("fault")]
    assert faults == [(cause, "resolved", False), (cause, "open", True)]


def test_a_note_alone_is_in_the_audit_log(armed):
    armed.see(2, 3)
    handle(armed.incidents()[0], "acknowledged", actor="bob")
    incident = handle(armed.incidents()[0], "acknowledged", actor="cy", note="A fox")
    entry = AuditEntry.objects.get(action="incident.noted")
    assert (incident.acknowledged_by, incident.note, entry.actor) == ("bob", "cy: A fox", "cy")


def test_nodes_share_a_fault_only_if_they_fail_together(script):
    script.see(5, silent=("1",))
    script.see(70, silent=("1", "2"))
    script.see(5, silent=("1", "2", "3"))
    script.see(5, silent=("2",))
    faults = [(fault.nodes, fault.end is None) for fault in script.incidents("fault")]
    assert faults == [(["1", "2"], True), (["3"], False)]


def test_tampering_is_neither_a_storm_of_faults_nor_an_intrusion(armed, clock):
    armed.see(10, silent=tuple("123456"), tamper=True, deaf=True)
    assert armed.alarm["open"] == {"intrusion": 0, "tamper": 1, "fault": 0}
    armed.see(10, silent=tuple("123456"), deaf=True)
    assert [fault.cause for fault in armed.incidents("fault")] == ["deaf"]
    clock.wait(1000)
    assert armed.incidents("tamper")[0].status == "open"


def test_a_backlog_reports_tampering_but_no_fault_twice(script, clock):
    start = clock.now
    clock.now += 1000
    script.see(1, silent=("7",))
    script.see(5, at=start, late=True, silent=("7",))
    script.see(5, at=start + 5, late=True, silent=("7",), tamper=True)
    [tamper] = script.incidents("tamper")
    assert (tamper.late, tamper.end, len(script.incidents("fault"))) == (True, start + 10, 1)


def test_no_frames_is_a_fault_until_fresh_ones_come(armed, clock):
    armed.see(1)
    last = clock.now
    clock.wait(15)
    assert armed.incidents("fault") == []
    clock.wait(100)
    clock.wait(1)
    armed.see(5, at=last)
    assert [(f.cause, f.start, f.end) for f in armed.incidents("fault")] == [
        ("offline", last, None)
    ]
    armed.see(1)
    assert armed.incidents("fault")[0].end == clock.now


def test_the_servers_own_outage_is_not_blamed_on_gateways(armed, clock, monkeypatch):
    armed.see(1)
    monkeypatch.setattr(deadlines, "_listening_since", clock.now + 600)
    clock.wait(620)
    assert armed.incidents("fault") == []
    clock.wait(20)
    assert len(armed.incidents("fault")) == 1


def test_an_armed_site_that_never_had_a_frame_is_a_fault(db, clock):
    armed, idle = make_site("armed", calibrated=False), make_site("idle", calibrated=False)
    arming.arm(armed, actor="ann")
    clock.wait(30)
    assert (armed.incidents.get().cause, idle.incidents.count()) == ("offline", 0)


def test_incidents_by_rest(armed, clock):
    armed.see(2, 3, silent=("7",))
    other = make_site("other", calibrated=False)
    foreign = Incident.objects.create(site=other, kind="tamper", cause="links_lost", start=1)
    viewer, operator = (api_as(member(armed.site, role)) for role in ("viewer", "operator"))
    url = "/api/v1/sites/yard/incidents/"

    def kinds(path):
        return [incident["kind"] for incident in viewer.get(path).json()["results"]]

    assert kinds(url) == kinds("/api/v1/incidents/") == ["intrusion", "fault"]
    assert kinds(f"{url}?after={clock.now}") == kinds("/api/v1/incidents/?site=other") == []
    assert kinds(f"{url}?simulated=1") == kinds(f"{url}?late=true") == []
    assert viewer.get(f"{url}?kind=ghost").status_code == 400
    one = f"{url}{armed.incidents()[0].pk}/"
    assert viewer.post(f"{one}acknowledge/").status_code == 403
    assert operator.post(f"{url}{foreign.pk}/resolve/").status_code == 404
    closed = operator.post(f"{one}mark-false/", {"note": "The cat"}).json()
    assert (closed["status"], closed["closed_by"]) == ("false", "yard-operator")
    assert operator.post(f"{one}acknowledge/").status_code == 409
    assert kinds(f"{url}?status=unresolved") == ["fault"]
    assert kinds(f"{url}?lasting_to={clock.now + 1}") == ["fault"]
