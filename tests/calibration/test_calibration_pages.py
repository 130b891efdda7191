import pytest

from locator.engine.methods import METHODS
from locator.live.state import live_state
from sites.layouts.services import save_layout
from tests.support.sites import run_jobs

PAGES = "/sites/yard/calibration/"
DICTIONARIES = f"{PAGES}dictionaries/"


def test_build_compare_activate_and_roll_back(site, signed_in):
    client, first = signed_in(), live_state(site).dictionary
    client.post(DICTIONARIES, {"method": "iscpo"})
    assert "<job-progress" in client.get(DICTIONARIES).text
    run_jobs()
    page = client.get(DICTIONARIES)
    built = page.context["shown"]["dictionary"]
    assert (built.method, live_state(site).dictionary) == ("iscpo", first)
    assert [cell["active"] is not None for cell in page.context["cells"]] == [True] * 4
    client.post(f"{DICTIONARIES}{built.pk}/activate/")
    assert "is active" in client.post(f"{DICTIONARIES}{built.pk}/delete/", follow=True).text
    client.post(f"{DICTIONARIES}roll-back/")
    assert live_state(site).dictionary == first


def test_every_methods_form_posts_back_as_its_defaults(site, signed_in):
    client = signed_in()
    for method in METHODS:
        form = client.get(DICTIONARIES, {"method": method}).context["form"]
        values = {field.name: field.value() for field in form if field.value() is not None}
        assert client.post(DICTIONARIES, values).status_code == 302
        params = site.jobs.first().params
        assert (params["method"], params["options"]) == (method, {})


def test_a_wrong_option_is_marked_and_kept(site, signed_in):
    name = next(iter(METHODS["knn"].options))
    page = signed_in().post(DICTIONARIES, {"method": "knn", name: "-77"})
    assert list(page.context["form"].errors) == [name]
    assert 'value="-77"' in page.text
    assert not site.jobs.exists()


def test_moving_a_node_shows_on_dictionaries_and_trials(site, signed_in):
    client = signed_in("viewer")
    assert "Stale" not in client.get(DICTIONARIES).text
    save_layout(site, actor="bob", nodes=site.layout.nodes[1:])
    assert "Stale" in client.get(DICTIONARIES).text
    assert "Nodes changed since" in client.get(f"{PAGES}trials/").text


def test_deleting_a_trial_says_what_goes_with_it(site, signed_in):
    client, url = signed_in(), f"{PAGES}trials/{site.trials.first().pk}/delete/"
    assert "only recording of the empty area" in client.get(url).text
    client.post(url)
    assert "no vacant trial" in client.post(DICTIONARIES, {"method": "auto"}).text


def test_the_survey_leads_to_the_nearest_cell_that_is_left(room, signed_in):
    cells = [{"x": x, "y": 3.0} for x in (1.0, 5.0, 4.0)]
    save_layout(room.site, actor="ann", nodes=room.site.layout.nodes, cells=cells)
    room.capture("standing", [[5.0, 3.0]], [[5.0, 3.0]])
    guide = signed_in().get(f"{PAGES}stand/").context["guide"]
    assert [cell["state"] for cell in guide["cells"]] == ["todo", "done", "todo"]
    assert guide["next"] == 3


@pytest.mark.parametrize("path", ["dictionaries/", "dictionaries/roll-back/", "trials/1/delete/"])
def test_an_operator_changes_nothing(signed_in, path):
    assert signed_in("operator").post(PAGES + path, {"method": "auto"}).status_code == 403
