"""What all REST calls share: the shape of errors, and the checks on a body."""

import pytest

from sites.models import Site


@pytest.mark.parametrize(
    ("method", "path", "status", "words"),
    [
        ("get", "nothing/", 404, "No such URL"),
        ("get", "sites/yard/jobs/first/", 404, "No such URL"),
        ("post", "sites/yard/arm", 404, "slash"),
    ],
)
def test_a_wrong_url_is_answered_in_json(api, method, path, status, words):
    answer = getattr(api(), method)(f"/api/v1/{path}")
    assert answer.status_code == status and words in answer.json()["detail"]


def test_an_unknown_host_is_answered_in_json(client):
    answer = client.get("/api/v1/sites/", headers={"Host": "dfl.example.org"})
    assert answer.status_code == 400 and "DFLWEB_ALLOWED_HOSTS" in answer.json()["detail"]


def test_a_client_may_ask_for_the_type_that_the_schema_names(api):
    url = "/api/v1/sites/yard/detections.csv"
    assert api().get(url, {"start": 0}, headers={"Accept": "text/csv"}).status_code == 200


def test_a_misspelt_field_is_refused_but_what_was_read_can_be_sent_back(api):
    client, url = api(), "/api/v1/sites/yard/"
    refused = client.patch(url, {"name": "Dock", "keep_frame_days": 1})
    assert refused.status_code == 400 and "keep_frames_days" in refused.json()["detail"]
    assert client.post(url + "arm/", {"imediate": True}).status_code == 400
    assert client.put(url, client.get(url).json() | {"keep_frames_days": 1}).status_code == 200
    assert Site.objects.values_list("name", "keep_frames_days").get() == ("Yard", 1)


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"])
def test_a_time_beyond_the_calendar_is_bad_input(api, time):
    assert api().get("/api/v1/sites/yard/audit/", {"after": time}).status_code == 400


def test_a_long_list_is_refused_for_its_length_alone(api):
    zone = {"name": "Door", "polygon": [[0, 0], ["x"] * 5000, [1, 1]]}
    refused = api().post("/api/v1/sites/yard/zones/", zone).json()
    assert refused["fields"] == {
        "polygon": {"1": ["Ensure this field has no more than 2 elements."]}
    }


def test_the_schema_names_and_describes_each_operation_for_a_generator(client):
    paths = client.get("/api/v1/schema/").json()["paths"]
    assert paths["/api/v1/sites/{site}/"]["get"]["operationId"] == "sites_retrieve"
    assert "queryset" not in str(paths)
