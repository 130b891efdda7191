import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path

from locator.alarms import arming
from locator.engine.results import Health, Result, Target
from locator.live.moments import Moment
from sites.zones import geometry
from sites.zones.services import delete_zone, update_zone
from tests.support.sites import api_as, member

SQUARE = [[0, 0], [2, 0], [2, 2], [0, 2]]
ZONES = "/api/v1/sites/yard/zones/"


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 12))
def test_points_in_polygons_agree_with_matplotlib(seed, corners):
    random = np.random.default_rng(seed)
    polygon, points = random.uniform(0, 5, (corners, 2)), random.uniform(0, 5, (200, 2))
    expected = Path(polygon).contains_points(points).tolist()
    assert geometry.contains(polygon.tolist(), *points.T).tolist() == expected
    assert [geometry.contains(polygon.tolist(), x, y) for x, y in points.tolist()] == expected


def test_somebody_counts_only_after_the_dwell_time(script):
    script.zone("Safe", 0, 2, dwell=3)
    arming.arm(script.site, actor="ann")
    script.see(2, 1)
    script.see(3, 5)
    script.see(3, 1)
    assert (script.people, script.incidents()) == ({"Safe": 0}, [])
    script.see(0.2, 1, first_id=9)  # A track that changes its id does not start again.
    assert script.people == {"Safe": 1}
    assert script.incidents()[0].summary == "Somebody entered Safe"


def test_a_zone_keeps_somebody_who_wavers_on_its_border_but_does_not_reach_out(script):
    script.zone("Safe", 0, 2)
    script.see(5, 2.2)
    assert script.people == {"Safe": 0}
    script.see(1, 1.9)
    script.see(5, 2.2)
    script.see(1)
    assert script.people == {"Safe": 1}
    script.see(3, 2.4)
    assert script.people == {"Safe": 0}


def test_an_ignored_zone_wins_over_an_alarm_zone(script):
    script.zone("Hall", 0, 6)
    script.zone("Fan", 0, 2, kind="ignore")
    arming.arm(script.site, actor="ann")
    script.see(5, 1)
    assert (script.alarm["ignored"], script.alarm["people"], script.incidents()) == ([1], 0, [])
    script.see(1, 1, 4)
    assert (script.alarm["people"], script.incidents()[0].people) == (1, 1)


@pytest.mark.parametrize(("kind", "incidents"), [("occupancy", 1), ("ignore", 1), ("alarm", 0)])
def test_without_an_alarm_zone_the_whole_site_is_guarded(script, kind, incidents):
    script.zone("Corner", 0, 2, kind=kind)
    arming.arm(script.site, actor="ann")
    script.see(2, 5)
    assert len(script.incidents()) == incidents


def test_a_deaf_site_has_no_empty_zones(script):
    script.zone("Safe", 0, 2)
    script.see(1, deaf=True)
    assert (script.people, script.alarm["people"]) == ({"Safe": None}, None)


def test_a_site_that_comes_back_occupied_is_not_empty_for_a_moment(script, clock):
    script.zone("Safe", 0, 2, dwell=5)
    script.see(6, 1)
    clock.wait(600)
    script.see(0.2, 1)
    assert (script.people, script.alarm["people"]) == ({"Safe": 1}, 1)


def test_the_state_follows_the_zones_without_waiting_for_a_frame(script):
    safe, hall = script.zone("Safe", 0, 2), script.zone("Hall", 2, 4)
    assert script.people == {"Hall": None, "Safe": None}
    script.see(1, 1)
    update_zone(safe, actor="ann", name="Vault")
    delete_zone(hall, actor="ann")
    assert script.people == {"Vault": 1}


@pytest.mark.parametrize(
    ("pace", "incidents"), [(lambda n: 7, 1), (lambda n: -n, 1), (lambda n: n * 0.05, 0)]
)
def test_dwell_runs_on_the_pipelines_clock_even_if_that_stalls(script, clock, pace, incidents):
    script.zone("Safe", 0, 2, dwell=0.5 if incidents else 10)
    arming.arm(script.site, actor="ann")
    person = (Target(1, 1, 2, 0.2, 1),)
    script.observe([Moment(clock.now + n, Result(pace(n), person, 1, Health())) for n in range(59)])
    assert len(script.incidents()) == incidents


def test_zones_by_rest(script):
    admin, operator = (api_as(member(script.site, role)) for role in ("admin", "operator"))
    zone = {"name": "Safe", "polygon": SQUARE}
    assert operator.post(ZONES, zone).status_code == 403
    made = admin.post(ZONES, zone).json()
    assert made == {"id": made["id"], "kind": "alarm", "dwell": 0.5, **zone}
    assert admin.post(ZONES, zone).status_code == 409
    assert admin.patch(f"{ZONES}{made['id']}/", {"dwell": 2}).json()["dwell"] == 2
    assert operator.get(ZONES).json()["results"] == [made | {"dwell": 2}]
    for polygon, complaint in [
        (SQUARE[:2], "at least 3"),
        ([[0, 0], [2, 2], [2, 0], [0, 3]], "sides cross"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([[0, 0], [1, "nan"], [2, 0]], "valid number"),
    ]:
        refusal = admin.post(ZONES, {"name": "Bad", "polygon": polygon})
        assert (refusal.status_code, complaint in refusal.json()["detail"]) == (400, True)
    assert admin.delete(f"{ZONES}{made['id']}/").status_code == 204
    assert not script.site.zones.exists()
