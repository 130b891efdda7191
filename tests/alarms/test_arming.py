from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from locator.alarms import arming, schedule
from locator.alarms.watch import tick
from sites.services import update_site
from tests.support.sites import api_as, make_site, member

OSLO = ZoneInfo("Europe/Oslo")
NIGHTS = [{"days": [0, 1, 2, 3, 4, 5, 6], "arm": "18:00", "disarm": "07:00"}]


def oslo(text):
    return datetime.fromisoformat(text).replace(tzinfo=OSLO).timestamp()


def edges(periods, start, count):
    found, after = [], oslo(start)
    for _ in range(count):
        after, arms = schedule.next_edge(periods, OSLO, after)
        found.append(
            f"{'arm' if arms else 'disarm'} {datetime.fromtimestamp(after, OSLO):%d %H:%M%z}"
        )
    return found


@pytest.fixture
def scheduled(script, clock):
    clock.now = oslo("2030-06-03 12:00")
    update_site(script.site, actor="ann", time_zone="Europe/Oslo")
    arming.configure(script.site, actor="ann", schedule=NIGHTS)
    return script


def test_the_exit_delay_lets_people_leave(script, clock):
    arming.configure(script.site, actor="ann", exit_delay=30)
    arming.arm(script.site, actor="ann")
    assert (script.alarm["state"], script.alarm["deadline"]) == ("arming", clock.now + 30)
    script.see(25, 3)
    script.see(4)
    clock.wait(1.1)
    assert (script.alarm["state"], script.alarm["by"], script.incidents()) == ("armed", "ann", [])


def test_frames_do_not_wait_for_a_tick_to_end_the_exit_delay(script, clock):
    arming.configure(script.site, actor="ann", exit_delay=5)
    deadline = arming.arm(script.site, actor="ann").deadline
    script.see(8, 3)
    assert script.incidents()[0].start == pytest.approx(deadline, abs=0.21)


def test_disarming_within_the_entry_delay_raises_nothing(script, clock):
    arming.configure(script.site, actor="ann", entry_delay=20)
    arming.arm(script.site, actor="ann")
    script.see(10, 3)
    assert script.alarm["state"] == "pending"
    arming.disarm(script.site, actor="ann")
    script.see(20, 3)
    clock.wait(1)
    assert (script.alarm["state"], script.incidents()) == ("disarmed", [])


@pytest.mark.parametrize("frames_go_on", [True, False])
def test_the_entry_delay_ends_in_an_alarm_though_the_intruder_is_gone(script, clock, frames_go_on):
    arming.configure(script.site, actor="ann", entry_delay=90)
    arming.arm(script.site, actor="ann")
    entered = clock.now
    script.see(2, 3)
    script.see(60) if frames_go_on else clock.wait(60)
    assert (script.alarm["state"], script.incidents()) == ("pending", [])
    clock.wait(29)
    script.see(1)
    [incident] = script.incidents()
    assert script.alarm["state"] == "triggered"
    assert (incident.start, incident.end) == pytest.approx((entered + 0.6, entered + 2), abs=0.01)
    assert not incident.late


def test_the_schedule_follows_the_wall_clock_through_summer_time():
    assert edges(NIGHTS, "2030-03-30 12:00", 2) == ["arm 30 18:00+0100", "disarm 31 07:00+0200"]
    assert edges(NIGHTS, "2030-10-26 12:00", 2) == ["arm 26 18:00+0200", "disarm 27 07:00+0100"]
    sundays = [{"days": [6], "arm": "02:30", "disarm": "05:00"}]
    assert edges(sundays, "2030-03-30 12:00", 1) == ["arm 31 03:00+0200"]
    assert edges(sundays, "2030-10-26 12:00", 2) == ["arm 27 02:30+0200", "disarm 27 05:00+0100"]


def test_periods_that_meet_leave_no_gap():
    weekend = [*NIGHTS, {"days": [5, 6], "arm": "07:00", "disarm": "18:00"}]
    found = edges(weekend, "2030-06-07 12:00", 6)
    assert [edge for edge in found if edge.startswith("disarm")] == ["disarm 10 07:00+0200"]


def test_periods_that_overlap_leave_no_gap_when_summer_time_begins():
    periods = [
        {"days": [5], "arm": "22:00", "disarm": "03:00"},
        {"days": [6], "arm": "02:30", "disarm": "07:00"},
    ]
    assert edges(periods, "2030-03-30 23:00", 2) == ["arm 31 03:00+0200", "disarm 31 07:00+0200"]


def test_edges_missed_in_an_outage_take_effect_at_their_own_times(scheduled, clock):
    clock.wait(oslo("2030-06-04 20:00") - clock.now)
    changes = [(change.state, change.time) for change in scheduled.site.arming_changes.reverse()]
    assert changes == [
        ("armed", oslo("2030-06-03 18:00")),
        ("disarmed", oslo("2030-06-04 07:00")),
        ("armed", oslo("2030-06-04 18:00")),
    ]
    assert scheduled.alarm["next"] == {"time": oslo("2030-06-05 07:00"), "action": "disarm"}


def test_a_person_overrides_the_schedule_until_its_next_edge(scheduled, clock):
    clock.wait(7 * 3600)
    arming.disarm(scheduled.site, actor="ann")
    clock.wait(3600)
    assert scheduled.alarm["state"] == "disarmed"
    clock.wait(24 * 3600)
    assert (scheduled.alarm["state"], scheduled.alarm["by"]) == ("armed", "schedule")


def test_a_held_site_stays_armed_over_the_holidays(scheduled, clock):
    arming.arm(scheduled.site, actor="ann", hold=True)
    clock.wait(3 * 86400)
    assert (scheduled.alarm["state"], scheduled.site.arming_changes.count()) == ("armed", 1)
    assert scheduled.alarm["next"] is None
    assert not arming.disarm(scheduled.site, actor="ann").hold


def test_an_arming_event_has_the_state_that_follows_it(scheduled, clock):
    scheduled.site.channels.create(kind="webhook", topics=["arming"])
    clock.wait(20 * 3600)
    arming.arm(scheduled.site, actor="ann", hold=True)
    told = [delivery.payload["data"] for delivery in scheduled.site.deliveries.reverse()]
    assert [(data["state"], data["next"], data["hold"]) for data in told] == [
        ("armed", {"time": oslo("2030-06-04 07:00"), "action": "disarm"}, False),
        ("disarmed", {"time": oslo("2030-06-04 18:00"), "action": "arm"}, False),
        ("armed", None, True),
    ]


def test_changing_settings_may_arm_but_never_disarms(scheduled):
    days = [{"days": [0], "arm": "9:00", "disarm": "17:00"}]
    assert arming.configure(scheduled.site, actor="ann", schedule=days).state == "armed"
    assert arming.configure(scheduled.site, actor="ann", schedule=[]).state == "armed"


def test_the_schedule_moves_with_the_time_zone(scheduled, clock):
    update_site(scheduled.site, actor="ann", time_zone="Europe/London")
    clock.wait(1)
    assert scheduled.alarm["next"]["time"] == oslo("2030-06-03 19:00")


def test_a_time_zone_in_which_it_is_already_night_arms_and_none_disarms(scheduled, clock):
    for zone in ("Asia/Tokyo", "Europe/Oslo"):
        update_site(scheduled.site, actor="ann", time_zone=zone)
        clock.wait(1)
        assert (scheduled.alarm["state"], scheduled.alarm["by"]) == ("armed", "schedule")


def test_an_idle_tick_takes_three_queries(scheduled, clock, django_assert_num_queries):
    for slug in "abc":
        arming.configure(make_site(slug, calibrated=False), actor="ann", schedule=NIGHTS)
    with django_assert_num_queries(3):
        tick(clock.now)


def test_arming_by_rest(script):
    url = "/api/v1/sites/yard/"
    viewer, operator, admin = (
        api_as(member(script.site, role)) for role in ("viewer", "operator", "admin")
    )
    assert viewer.get(f"{url}arming/").json()["state"] == "disarmed"
    assert viewer.post(f"{url}arm/").status_code == 403
    assert operator.patch(f"{url}arming/", {"exit_delay": 9}).status_code == 403
    assert admin.patch(f"{url}arming/", {"exit_delay": 9}).json()["exit_delay"] == 9
    bad = {"schedule": [{"days": [0], "arm": "25:00", "disarm": "07:00"}]}
    refusal = admin.patch(f"{url}arming/", bad).json()["detail"]
    assert refusal == "schedule.0.arm: Give a time from 00:00 to 23:59."
    assert operator.post(f"{url}arm/").json()["state"] == "arming"
    assert operator.post(f"{url}arm/", {"immediate": True}).json()["state"] == "armed"
    assert viewer.get(f"{url}state/").json()["alarm"]["by"] == "yard-operator"
    assert operator.post(f"{url}disarm/").json()["state"] == "disarmed"
