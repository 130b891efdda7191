import numpy as np
import pytest

from locator.calibration import checks, services, settling
from locator.calibration.direction import directed_people
from locator.engine.simulator import Simulator, along, preset, route, wander
from locator.live.state import live_state
from sites.errors import Conflict
from sites.layouts.services import save_layout
from tests.support.sites import SCENE, make_site, run_jobs

PLACE = [2.0, 3.0]
CAPTURES = "/api/v1/sites/yard/captures/"


def move_a_node(site):
    first, *others = site.layout.nodes
    save_layout(site, actor="bob", nodes=[first | {"x": first["x"] - 0.5}, *others])


def test_the_site_locates_after_a_vacant_capture(new_room):
    capture = new_room.start("vacant")
    new_room.play(2.6, [PLACE])  # Still leaving.
    assert new_room.settled(capture).phase(new_room.radios.time) == "countdown"
    new_room.play(7)
    assert new_room.settled(capture).state == "done"
    assert capture.trial.frame_count in (29, 30, 31)
    run_jobs()
    new_room.play(1)
    new_room.play(3, [PLACE])
    [person] = live_state(new_room.site).latest["targets"]
    assert [person["x"], person["y"]] == pytest.approx(PLACE, abs=0.5)


def test_a_walker_spoils_the_first_vacant_capture(new_room):
    walker = along(wander(SCENE, 20, start=new_room.radios.time))
    capture = new_room.capture("vacant", people=walker)
    assert (capture.state, capture.problem) == ("failed", "somebody")
    assert not new_room.site.trials.exists()


@pytest.mark.parametrize("name", ["room", "living-room", "corridor"])
def test_the_vacant_check_holds_in_sparse_meshes(name):
    scene, nobody = preset(name), np.empty(0)
    walked = Simulator(scene).record(100, along(wander(scene, 30)))
    assert checks.check_vacant(walked, scene.positions, nobody).problem == "somebody"
    assert checks.check_vacant(Simulator(scene).record(100), scene.positions, nobody) is None


def test_somebody_standing_still_is_seen_by_the_calibration_in_use(room):
    assert room.capture("vacant", people=[PLACE]).problem == "somebody"


def test_a_silent_node_is_named_and_can_be_accepted(new_room):
    new_room.radios.simulator.fail("7")
    capture = new_room.capture("vacant")
    assert capture.problem == "silent_node"
    assert "Node 7 " in capture.reason
    settling.keep_anyway(capture, actor="ann")
    run_jobs()
    with pytest.raises(Conflict):
        settling.keep_anyway(capture, actor="ann")
    assert new_room.capture("standing", [PLACE], [PLACE]).state == "done"


def test_a_capture_waits_for_a_backlog_however_long_the_server_was_down(new_room):
    capture = new_room.start("vacant")
    spooled = new_room.radios.make(12)
    new_room.wait(300)
    assert new_room.settled(capture).state == "running"
    new_room.play(1)  # The newest frames come first.
    assert new_room.settled(capture).state == "running"
    new_room.radios.send(spooled)
    assert new_room.settled(capture).state == "done"


def test_a_capture_without_frames_times_out(new_room):
    capture = new_room.start("vacant")
    new_room.wait(10)
    new_room.settled(capture)
    new_room.wait(settling.PATIENCE + 1)
    assert new_room.settled(capture).problem == "few_frames"
    assert not capture.can_be_kept


def test_a_standing_capture_needs_one_person_and_replaces_the_cells_trial(room):
    assert room.capture("standing", [PLACE]).problem == "nobody"
    first, second = (room.capture("standing", [PLACE], [PLACE]).trial for _ in range(2))
    assert list(room.site.trials.filter(x=PLACE[0], y=PLACE[1], enabled=True)) == [second]
    assert first != second
    assert room.capture("standing", [PLACE], [PLACE, [5, 1]]).problem == "company"


def test_recording_again_retires_what_it_replaces(room):
    original = list(room.site.trials.all())
    room.capture("vacant")
    newest = room.capture("vacant").trial
    assert list(room.site.trials.filter(enabled=True)) == [*original, newest]
    move_a_node(room.site)
    after_moving = room.capture("vacant").trial
    assert list(room.site.trials.filter(enabled=True)) == [after_moving]


def test_editing_the_nodes_spoils_a_running_capture(room):
    capture = room.start("vacant")
    move_a_node(room.site)
    room.play(10)
    assert room.settled(capture).problem == "nodes_changed"


def test_a_walk_by_rest_follows_its_taps(room, api):
    client, points = api(), [[1, 1], [5, 1], [5, 5], [1, 5]]
    url = f"{CAPTURES}{client.post(CAPTURES, {'kind': 'walk', 'points': points}).data['id']}/"
    assert client.post(f"{url}tap/", {"waypoint": 1}).status_code == 409
    walker = along(route(points, speed=0.8, start=room.radios.time))
    for waypoint in range(3):
        for _ in range(2):  # A phone may send it twice.
            taps = client.post(f"{url}tap/", {"waypoint": waypoint}).data["taps"]
        assert client.post(f"{url}tap/", {"waypoint": waypoint + 1}).status_code == 409  # A slip.
        room.play(5, walker)
    assert np.diff(taps) == pytest.approx([5, 5])
    assert client.post(f"{url}finish/").status_code == 200
    settling.settle_due()
    trial = room.site.trials.get(pk=client.get(url).data["trial"])
    assert trial.path == [[time, *point] for time, point in zip(taps, points, strict=False)]


def test_an_abandoned_walk_times_out(room):
    capture = room.start("walk", [[1, 1], [5, 1]])
    services.tap(capture, 0)
    room.wait(services.TAP_TIMEOUT + 1)
    assert room.settled(capture).problem == "no_taps"


def test_one_capture_at_a_time_and_a_cancelled_one_keeps_nothing(room, api):
    client, trials = api(), room.site.trials.count()
    started = client.post(CAPTURES, {"kind": "vacant", "countdown": 0, "duration": 4})
    assert client.post(CAPTURES, {"kind": "vacant"}).status_code == 409
    assert client.post(f"{CAPTURES}{started.data['id']}/cancel/").data["state"] == "cancelled"
    room.play(5)
    settling.settle_due()
    assert room.site.trials.count() == trials


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"kind": "standing"}, 400, "one point"),
        ({"kind": "walk", "points": [PLACE, PLACE]}, 400, "two different"),
        ({"kind": "vacant", "duration": 1e9}, 400, "duration"),
        ({"kind": "vacant"}, 409, "no frames"),
    ],
)
def test_a_capture_that_cannot_work_is_refused_at_once(api, body, status, words):
    answer = api().post(CAPTURES, body)
    assert answer.status_code == status
    assert words in answer.data["detail"]


def test_only_the_sites_admins_capture(room, api):
    assert api("operator").post(CAPTURES, {"kind": "vacant"}).status_code == 403
    capture, other = room.start("vacant"), make_site("other", calibrated=False)
    assert api().get(f"/api/v1/sites/{other.slug}/captures/{capture.pk}/").status_code == 404


def test_a_simulated_visitor_obeys(room):
    type(room.site).objects.update(simulated=True)
    assert directed_people(room.site) is None
    for kind, points in (("vacant", []), ("standing", [PLACE])):
        capture = room.start(kind, points)
        assert directed_people(room.site).tolist() == points
        services.cancel_capture(capture, actor="ann")
    walk = room.start("walk", [[1, 1], [5, 1]])
    room.wait((walk.start + walk.end) / 2 - room.radios.time)
    assert directed_people(room.site)[0] == pytest.approx([3, 1], abs=0.5)
